import os
import shutil
import sys
from dataclasses import asdict

import pytest

from keras_uncertainty import Detector, KuzError
from keras_uncertainty.spark import add_predictions
from keras_uncertainty.streaming.pipeline import load_once


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "10",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        }
        with sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as s:
            yield s


def test_two_workers_give_what_one_process_does_and_load_once(spark, toy_corpus):
    texts = [example.text for example in toy_corpus.examples]
    rows = [(index, text, "gold") for index, text in enumerate([*texts, None])]
    frame = spark.createDataFrame(rows, "id int, body string, label string").repartition(6)
    labelled = add_predictions(frame, "fast", text_column="body", threshold=0.6)

    def note_worker(batches):
        for batch in batches:
            note = f"{os.getpid()} {load_once.cache_info().misses}"
            yield batch.append_column("worker", [note] * len(batch))

    from pyspark.sql.types import StructType

    noted = labelled.mapInArrow(note_worker, StructType([*labelled.schema]).add("worker", "string"))
    *found, null = sorted((row.asDict(True) for row in noted.collect()), key=lambda r: r["id"])
    detector = Detector.load("fast")
    detector.threshold = 0.6
    for row, expected in zip(found, map(asdict, detector.predict(texts)), strict=True):
        assert row["probability"] == pytest.approx(expected["probability"], abs=1e-6)
        assert (row["label"], row["cues"]) == (expected["label"], list(expected["cues"]))
        assert (row["body"], row["input_label"]) == (expected["text"], "gold")
    assert (null["probability"], null["cues"]) == (None, None)
    workers = {tuple(row["worker"].split()) for row in found}
    assert len(workers) >= 2
    assert {loads for _, loads in workers} <= {"0", "1"}


def test_mistakes_are_named_before_any_job_runs(spark):
    frame = spark.createDataFrame([(1, "a")], "id int, text string")
    with pytest.raises(KuzError, match="no column of strings named 'id'"):
        add_predictions(frame, text_column="id")
    with pytest.raises(KuzError, match="No model at absent"):
        add_predictions(frame, "absent")
