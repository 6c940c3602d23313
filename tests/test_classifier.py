import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.zoo.classifier import ZooClassifier


@pytest.fixture(scope="module")
def data(toy_corpus):
    labels = np.array(["fact", "hedge"])[[example.label for example in toy_corpus.examples]]
    return [example.text for example in toy_corpus.examples], labels


def test_cross_validation_and_search(data):
    assert cross_val_score(ZooClassifier("svm_cues"), *data, cv=3, scoring="roc_auc").min() > 0.99
    grid = {"settings": [{"smoothing": 1000.0}, {"smoothing": 0.01}]}
    search = GridSearchCV(ZooClassifier("hmm_cues"), grid, cv=2, scoring="neg_log_loss").fit(*data)
    assert search.best_params_ == {"settings": {"smoothing": 0.01}}


def test_a_keras_model_in_a_pipeline_pickles_and_saves(data, toy_vectors, tmp_path):
    settings = {"epochs": 5, "batch_size": 8, "learning_rate": 0.01, "units": 8}
    classifier = ZooClassifier(settings=settings, vectors=toy_vectors, refit=False)
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), classifier).fit(*data)
    texts = ["It may be new.", "It is new."]
    assert pipeline.predict(texts).tolist() == ["hedge", "fact"]
    probabilities = pickle.loads(pickle.dumps(pipeline)).predict_proba(texts)
    classifier.save(tmp_path / "m")
    np.testing.assert_allclose(
        Detector.load(tmp_path / "m").predict_proba(texts), probabilities[:, 1]
    )


def test_mistakes_are_named(data):
    with pytest.raises(NotFittedError):
        ZooClassifier().predict(["a"])
    with pytest.raises(KuzError, match="at least two classes, not 1"):
        ZooClassifier().fit(["a", "b", "c"], [1, 1, 1])
    with pytest.raises(KuzError, match="as strings"):
        ZooClassifier().fit(np.zeros(2), [0, 1])
