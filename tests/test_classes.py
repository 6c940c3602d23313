"""More than two classes, from a labelled file to every export."""

import json
import runpy
import zipfile
from itertools import product

import numpy as np
import pytest
from sklearn import metrics

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.data import Corpus, Example, ReadOptions, load_corpus, split_dev, treebank
from keras_uncertainty.evaluation import compare, score
from keras_uncertainty.evaluation.calibration import ClassCorrection
from keras_uncertainty.evaluation.report import check_labels
from keras_uncertainty.text import Tokenizer
from keras_uncertainty.text.lexicon import mine_cues
from keras_uncertainty.zoo import fine_tune, list_models, train
from keras_uncertainty.zoo.classifier import ZooClassifier
from keras_uncertainty.zoo.models.registry import get_model
from tests.conftest import some_quick
from tests.export.models import SENTENCES, SIZES, tiny_model
from tests.inference.test_examples import EXAMPLES
from tests.server.conftest import PREDICT, serving

NAMES = ("likely", "possible", "sure")
TEXTS = ["Ana probably is new.", "Ana may be new.", "Ana is new."]
QUICK = {"epochs": 8, "learning_rate": 0.02, "batch_size": 16, "refit": False}
WITH_CLASSES = [name for name in list_models() if "classes" in get_model(name).defaults]


def write_table(path, rows):
    path.write_text("".join(f"{text},{label}\n" for text, label in [("text", "label"), *rows]))
    return path


def numbered(labels):
    return [(f"Sentence {number}", label) for number, label in enumerate(labels)]


@pytest.fixture(scope="module")
def rows(toy_corpus):
    def name(example):
        return "Likely" if "probably" in example.text else "possible" if example.label else "sure"

    return [(example.text, name(example)) for example in toy_corpus.examples]


@pytest.fixture(scope="module")
def table(rows, tmp_path_factory):
    return write_table(tmp_path_factory.mktemp("classes") / "three.csv", rows)


@pytest.fixture(scope="module")
def model(table, toy_vectors):
    settings = {"filters": 12, "attention_units": 5, "hidden_units": 12, "vector_dropout": 0.0}
    return train(
        "cnn_ext_word", table, out=table.with_name("cnn"), vectors=toy_vectors, **settings | QUICK
    )


@pytest.fixture(scope="module")
def svm(table):
    return train("svm_cues", table, out=table.with_name("svm"))


@pytest.mark.parametrize(
    ("labels", "names", "numbers"),
    [
        (["b", "A", "c", "a"], ("a", "b", "c"), [1, 0, 2, 0]),
        (["10", "2.0", "-1", "2"], ("-1", "2", "10"), [2, 1, 0, 1]),
        (["0", "1", *"22222"], ("0", "1", "2"), [0, 1, 2, 2, 2, 2, 2]),
        (["0", "true", "certain", "1.0"], ("certain", "uncertain"), [0, 1, 0, 1]),
    ],
)
def test_a_file_shows_its_classes(labels, names, numbers, tmp_path):
    corpus = load_corpus(write_table(tmp_path / "a.csv", numbered(labels)))
    assert (corpus.labels, [example.label for example in corpus.examples]) == (names, numbers)
    assert corpus.metric == ("macro_f1" if len(names) > 2 else "f1")


def test_named_classes_keep_their_order_and_take_their_numbers(tmp_path):
    path = write_table(tmp_path / "a.csv", numbered(["HIGH", "low", "1"]))
    corpus = load_corpus(path, options=ReadOptions(classes="Low, mid,high"))
    assert corpus.labels == ("Low", "mid", "high")
    assert [example.label for example in corpus.examples] == [2, 0, 1]
    with pytest.raises(KuzError, match=r"line 2.*'high' is none of the classes \(low, mid, top\)"):
        load_corpus(path, options=ReadOptions(classes=["low", "mid", "top"]))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["certain", "uncertain"] * 9 + ["uncertian"], "line 20.*'uncertian' is not 0/1"),
        (["0", "1", "NA"] * 9, "line 4.*'na' is not 0/1"),
        (["a", "b", "c", "N/A"] * 9, "line 5.*'n/a' is none of the classes"),
        (["a", "b", "c"] * 9 + ["cc"], "the class 'cc' has 1 "),
        ([n / 1000 for n in range(300)], "300 different labels"),
    ],
)
def test_a_slip_or_a_wrong_column_is_no_class(labels, message, tmp_path):
    with pytest.raises(KuzError, match=message):
        split_dev(load_corpus(write_table(tmp_path / "a.csv", numbered(labels))))


def test_nan_is_a_missing_label_and_no_class(tmp_path):
    labels = [0.0, 1.0, float("nan")] * 9
    path = tmp_path / "a.jsonl"
    path.write_text("\n".join(json.dumps({"text": "It is.", "label": label}) for label in labels))
    with pytest.raises(KuzError, match="line 3: no label"):
        load_corpus(path)


def test_two_classes_in_the_other_order_are_refused_in_any_letter_case():
    detector = Detector.load("fast")
    detector.labels = ("Neg", "Pos")
    with pytest.raises(KuzError, match="Give --positive-label Pos"):
        check_labels("it", detector, ("pos", "neg"))


def test_a_corpus_must_name_each_class():
    with pytest.raises(KuzError, match="has the label 2, but 2 classes"):
        split_dev(Corpus([Example(str(n), n % 3) for n in range(30)]))


def test_the_treebank_gives_five_grades(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "trees.zip", "w") as archive:
        archive.writestr("trees/train.txt", "(0 (2 Not) (3 good))\n(4 (3 good) (2 !))\n")
    assert treebank.graded_sentences(path, "train") == [
        Example("not good", 0),
        Example("good !", 4),
    ]
    assert treebank.graded_phrases(path)[Example("not", 2)] == 1


def test_sst5_has_the_official_sizes_and_trains_on_no_held_out_sentence(real_data):
    corpus, test = load_corpus("sst5"), load_corpus("sst5", "test")
    assert (len(corpus.dev), len(test.examples), len(test.labels)) == (1101, 2210, 5)
    held_out = {example.text for example in (*corpus.dev, *test.examples)}
    assert held_out.isdisjoint(example.text for example in corpus.examples)


def test_cues_are_mined_for_every_class(table):
    assert {"probably", "may", "will"} <= {*mine_cues(load_corpus(table).examples, Tokenizer())}


def test_scores_and_comparisons_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, guesses = random.integers(0, 4, (2, 300))
    better = np.where(random.random(300) < 0.5, truth, guesses)
    scores = score(truth, better, classes=5)
    expected = metrics.precision_recall_fscore_support(truth, better, average="macro")[:3]
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected)

    result = compare(truth, better, guesses, metric="macro_f1", rounds=500)
    assert result.first == pytest.approx(scores.f1)
    assert result.second == pytest.approx(metrics.f1_score(truth, guesses, average="macro"))
    assert result.p_value < 0.01 and 0 < result.interval[0] < result.difference < result.interval[1]


def test_the_randomisation_test_agrees_with_trying_every_swap():
    truth, a, b = np.array([[0, 1, 2, 2, 1, 0, 2], [0, 1, 2, 2, 0, 0, 1], [1, 2, 2, 0, 1, 2, 0]])

    def difference(swap):
        return score(truth, np.where(swap, b, a), 3).f1 - score(truth, np.where(swap, a, b), 3).f1

    swaps = np.abs([difference(swap) for swap in product((0, 1), repeat=len(truth))])
    exact = np.mean(swaps >= swaps[0] - 1e-12)
    assert compare(truth, a, b, metric="macro_f1").p_value == pytest.approx(exact, abs=0.02)


def test_calibration_undoes_a_wrong_prior():
    random = np.random.default_rng(0)
    logits = random.normal(size=(4000, 3))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    skewed = np.exp(2 * logits + [3, 0, 0])
    scale, offsets = ClassCorrection.fit(labels, skewed / skewed.sum(axis=1, keepdims=True))
    assert (scale, offsets[1] - offsets[0]) == pytest.approx((0.5, 1.5), abs=0.15)


@pytest.mark.parametrize("trained", ["model", "svm"])
def test_a_prediction_names_the_likeliest_class(trained, request):
    detector = Detector.load(request.getfixturevalue(trained))
    probabilities = detector.predict_proba(TEXTS)
    assert detector.labels == NAMES and detector.predict_proba([]).shape == (0, 3)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
    for label, found in enumerate(detector.predict_prose(" ".join(TEXTS))):
        assert (found.label, found.label_name, found.cues) == (label, NAMES[label], None)
        assert found.probabilities == pytest.approx(probabilities[label].tolist(), abs=1e-6)
        assert found.probability == max(found.probabilities)


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in WITH_CLASSES if get_model(name).neural])
def test_every_network_that_takes_classes_scores_each(name, toy_vocabulary, offline_settings):
    network = tiny_model(name, toy_vocabulary, classes=3, **offline_settings(name))
    probabilities = np.asarray(network(toy_vocabulary.encode(TEXTS[:2])))
    assert probabilities.shape == (2, 3)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cnn_ext_match", "rnn_att_only", "transformer"])
def test_each_family_of_networks_learns_the_classes(
    name, table, toy_vectors, offline_settings, tmp_path
):
    settings = {key: 12 for key in SIZES if key in get_model(name).defaults}
    settings |= offline_settings(name) | QUICK
    detector = Detector.load(train(name, table, out=tmp_path, vectors=toy_vectors, **settings))
    assert detector.predict_proba(TEXTS).shape == (3, 3)
    assert detector.manifest.dev["macro_f1"] > 0.6


def test_the_commands(model, svm, rows, kuz, tmp_path):
    line = kuz("predict", "--model", model, "--text", TEXTS[1], "--format", "jsonl").out
    fields = ["text", "probability", "label", "label_name", "probabilities", "truncated"]
    assert list(record := json.loads(line))[:6] == fields and record["label_name"] == "possible"
    kept = kuz("predict", "--model", model, "--text", " ".join(TEXTS), "--only", "Sure").out
    assert TEXTS[2] in kept and TEXTS[1] not in kept
    assert "likely (p =" in kuz("explain", "--model", svm, "--text", TEXTS[0]).out

    # A test set without the first class must not move the others' numbers.
    some = write_table(tmp_path / "some.csv", [row for row in rows if row[1] != "Likely"])
    report = json.loads(kuz("evaluate", "--model", model, "--data", some, "--json").out)
    assert report["macro_f1"] == report["accuracy"] == 1
    assert [scores["positives"] for scores in report["classes"].values()] == [0, 60, 90]
    assert "macro F1 100" in kuz("evaluate", "--model", model, "--data", some).out
    compared = json.loads(kuz("compare", model, svm, "--data", some, "--json").out)
    assert (compared["metric"], compared["first"]) == ("macro_f1", 1)


def test_parquet_has_a_list_of_probabilities(svm, table, kuz):
    parquet = pytest.importorskip("pyarrow.parquet")
    kuz("predict", table, "--model", svm, "--out", "out.parquet")
    for row in parquet.read_table("out.parquet").to_pylist():
        assert row["label_name"] == row["input_label"].lower()
        assert np.argmax(row["probabilities"]) == row["label"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict --model {model} --text x --threshold 0.3", "A threshold is for two classes"),
        ("evaluate --model {model} --data {table} --recall 0.5", "is for two classes"),
        ("evaluate --model {model} --data starter", "but certain, uncertain in the data"),
        ("evaluate --data {table}", "but likely, possible, sure in the data"),
        ("calibrate --model {model} --data {table} --out o", "Calibrating is for two classes"),
        ("audit --model {model} --data {table}", "An audit is for two classes"),
        ("report {table} --model {model} --out r.html", "A report is for two classes"),
        ("train cue_tagger --data {table}", "cue_tagger takes two classes"),
        ("train crf_cues --data {table}", "crf_cues takes two classes"),
        ("train cnn --set classes=3", "starter has 2 classes"),
        ("train --from fast --data {table}", "but likely, possible, sure in the data"),
    ],
)
def test_what_needs_two_classes_says_so(command, message, model, table, kuz):
    arguments = [word.format(model=model, table=table) for word in command.split()]
    assert message in kuz(*arguments, status=1).err


def test_a_student_learns_its_teachers_classes_and_can_be_fine_tuned(
    svm, rows, table, toy_vectors, tmp_path
):
    few = write_table(tmp_path / "few.csv", rows[:30])
    unlabelled, settings = [text for text, _ in rows], {"filters": 12, "hidden_units": 12} | QUICK
    settings |= {"teachers": [svm], "unlabelled": unlabelled, "vectors": toy_vectors}
    student = train("cnn", few, out=tmp_path / "student", **settings)
    tuned = fine_tune(student, table, out=tmp_path / "tuned", epochs=1)
    for folder in (student, tuned):
        found = Detector.load(folder).predict(["A café probably is new.", "It may be new."])
        assert [prediction.label_name for prediction in found] == ["likely", "possible"]


def test_the_scikit_learn_classifier(rows):
    texts, labels = zip(*rows, strict=True)
    classifier = ZooClassifier("svm_cues").fit(texts, labels)
    assert classifier.predict(TEXTS).tolist() == ["Likely", "possible", "sure"]
    assert classifier.predict_proba(TEXTS).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_model_of_your_own_needs_a_label_for_each_class(toy_vocabulary):
    network = tiny_model("cnn", toy_vocabulary, classes=3)
    with pytest.raises(KuzError, match="has 3 classes, but the labels are certain, uncertain"):
        Detector.from_model(network, toy_vocabulary)


@pytest.mark.parametrize("format", some_quick(["tflite", "savedmodel", "onnx"], "tflite"))
@pytest.mark.parametrize("name", some_quick(["cnn_ext_match", "transformer"], "cnn_ext_match"))
def test_exports_give_every_class(
    name, format, exports, toy_vocabulary, offline_settings, tmp_path
):
    if format == "onnx":
        pytest.importorskip("tf2onnx")
    network = tiny_model(name, toy_vocabulary, classes=3, **offline_settings(name))
    detector = Detector.from_model(network, toy_vocabulary, labels=NAMES)
    exported = Detector.load(getattr(exports, f"export_{format}")(detector, tmp_path / "e").path)
    expected = network.predict_on_batch(toy_vocabulary.encode(SENTENCES))
    np.testing.assert_allclose(exported.predict_proba(SENTENCES), expected, atol=1e-4)
    assert exported.manifest.outputs["probabilities"].labels == exported.labels == NAMES
    if format == "tflite":
        client = runpy.run_path(EXAMPLES / "tflite_client.py")
        labels = [label for _, label, _ in client["predict"](tmp_path / "e", SENTENCES)]
        assert labels == expected.argmax(axis=1).tolist()


def test_the_server_answers_as_the_savedmodel_does(model, exports, tmp_path):
    tf = pytest.importorskip("tensorflow")
    saved = tf.saved_model.load(exports.export_savedmodel(Detector.load(model), tmp_path).path)
    expected = saved.signatures["serving_default"](text=tf.constant(TEXTS))
    assert expected["label_name"].numpy().astype(str).tolist() == list(NAMES)
    with serving(Detector.load(model)) as client:
        outputs = client.ask(PREDICT, {"inputs": {"text": TEXTS}})["outputs"]
        remote = Detector.load(client.url + PREDICT).predict(TEXTS)
        [record] = client.ask("/v1/documents", {"text": TEXTS[0]})["records"]
    assert outputs.keys() == expected.keys()
    assert outputs["label"] == expected["label"].numpy().tolist() == [p.label for p in remote]
    np.testing.assert_allclose(outputs["probabilities"], expected["probabilities"], atol=1e-5)
    assert record["label_name"] == outputs["label_name"][0] == "likely"
