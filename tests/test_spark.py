import os
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.spark import add_predictions
from keras_uncertainty.streaming.fields import verdict_fields

pytestmark = pytest.mark.slow

#: Starts Spark's workers. It notes each load of a model, and each use of one.
SPY = """
import os
from keras_uncertainty import Detector
from pyspark import daemon

def noting(name, function):
    def noted(*arguments, **options):
        with open(os.environ["SPY_NOTES"], "a") as file:
            file.write(f"{name} {os.getpid()}\\n")
        return function(*arguments, **options)
    return noted

Detector.load = noting("load", Detector.load)
Detector.predict = noting("predict", Detector.predict)
daemon.manager()
"""


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return tmp_path_factory.mktemp("spy") / "notes"


@pytest.fixture(scope="module")
def spark(tmp_path_factory, notes):
    sql = pytest.importorskip("pyspark.sql")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPY_NOTES", str(notes))
        patch.setenv("PYTHONPATH", str(notes.parent), prepend=os.pathsep)
        notes.with_name("spy.py").write_text(SPY)
        settings = {
            "spark.python.daemon.module": "spy",
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "10",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        with sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as s:
            yield s


def test_workers_give_what_one_process_does(spark, toy_corpus):
    texts = [example.text for example in toy_corpus.examples] + ["It may not rain if it is cold."]
    rows = [(index, text, "gold") for index, text in enumerate([*texts, None])]
    frame = spark.createDataFrame(rows, "id int, body string, label string").repartition(6)
    labelled = add_predictions(frame, "fast", text_column="body", threshold=0.6)
    assert labelled.columns[2:] == ["input_label", *verdict_fields()]

    *found, null = sorted((row.asDict(True) for row in labelled.collect()), key=lambda r: r["id"])
    detector = Detector.load("fast")
    detector.threshold = 0.6
    for row, expected in zip(found, detector.predict(texts), strict=True):
        assert row["probability"] == pytest.approx(expected.probability, abs=1e-5)
        assert (row["body"], row["input_label"]) == (expected.text, "gold")
        assert row["label"] == expected.label
        for name in ("cues", "other_cues"):
            for given, cue in zip(row[name], getattr(expected, name) or (), strict=True):
                assert given == asdict(cue) | {
                    "probability": pytest.approx(cue.probability, abs=1e-4)
                }
    assert [null[name] for name in verdict_fields()] == [None] * 5


def test_each_worker_loads_the_model_once(spark, notes):
    frame = spark.createDataFrame([("It may rain.",)] * 300, "text string").repartition(6)
    notes.write_text("")
    # No other test has this threshold, and so no worker has this detector yet.
    assert add_predictions(frame, "fast", threshold=0.25).where("label = 1").count() == 300
    events = [line.split() for line in notes.read_text().splitlines()]
    loads, batches = ([pid for name, pid in events if name == n] for n in ("load", "predict"))
    assert sorted(loads) == sorted(set(batches))
    assert 2 <= len(loads) < len(batches) / 2


def test_other_columns_pass_through_whatever_their_names_and_types(spark):
    left = spark.sql(
        "select 1 as id, 'It may rain.' as `a.b`, cast(x'ff' as string) as broken, "
        "interval 3 months as gap, named_struct('x', 1, 'x', 2) as twice, 2 as Label"
    )
    right = spark.sql("select 1 as id, 'b' as `c``d`")
    joined = left.join(right, left.id == right.id)
    labelled = add_predictions(joined, "fast", text_column="a.b")
    assert labelled.columns[:8] == [name.replace("L", "input_L") for name in joined.columns]
    assert labelled.schema.fields[:5] == joined.schema.fields[:5]
    row = labelled.selectExpr("hex(broken)", "cast(gap as string)", "label").first()
    assert tuple(row) == ("FF", "INTERVAL '3' MONTH", 1)

    kept = add_predictions(joined.drop("Label"), "fast", text_column="a.b").select(
        right.id, "label"
    )
    assert tuple(kept.first()) == (1, 1)


def test_the_text_may_be_nested_or_not_utf8(spark):
    frame = spark.sql("select named_struct('b', concat('It may rain. ', cast(x'ff' as string))) a")
    assert add_predictions(frame, "fast", text_column="a.b").select("label").first()[0] == 1


def test_rules_come_from_a_dict_or_from_a_file_that_changes(spark, tmp_path):
    frame = spark.createDataFrame([("The bridge opened.",)] * 4, "text string").repartition(2)

    def cues(rules):
        rows = add_predictions(frame, "fast", rules=rules).collect()
        return {cue.text for row in rows for cue in row.cues}

    assert cues({"bridge": "possibility"}) == {"bridge"}
    for phrase in ("opened", "bridge"):
        (tmp_path / "rules.csv").write_text(f"phrase,kind\n{phrase},possibility\n")
        assert cues(tmp_path / "rules.csv") == {phrase}


def test_mistakes_are_named_before_any_job_runs(spark):
    frame = spark.createDataFrame([(1, "a")], "id int, text string")
    with pytest.raises(KuzError, match="no column of strings named 'id'"):
        add_predictions(frame, text_column="id")
    with pytest.raises(KuzError, match="No model at absent"):
        add_predictions(frame, "absent")
    with pytest.raises(KuzError, match="no column of strings named 'absent'"):
        add_predictions(frame, text_column="absent")
    with pytest.raises(KuzError, match="two columns named 'text'"):
        add_predictions(frame.select("text", "text"))
    with pytest.raises(KuzError, match="kind"):
        add_predictions(frame, kinds=["absent"])


def test_more_than_two_classes(spark):
    model, texts = Path(__file__).with_name("stored") / "2" / "three_classes_svm", ["Ana is away."]
    frame = spark.createDataFrame([(texts[0],), (None,)], "text string")
    found, null = add_predictions(frame, model).collect()
    [expected] = Detector.load(model).predict(texts)
    assert (found.label, found.label_name) == (expected.label, expected.label_name)
    assert found.probabilities == pytest.approx(expected.probabilities)
    assert null.probabilities is None
