"""`kuz predict` on a large file and from a cold start, for docs/performance.md. Linux only."""

import json
import os
import subprocess
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from publishing import save_results, update_page

from keras_uncertainty.data import load_corpus
from keras_uncertainty.zoo.experiments.tables import markdown_table

KUZ = str(Path(sys.executable).with_name("kuz"))
SMALL, LARGE = 100_000, 1_000_000
IN_MEMORY = """
import json, sys, time
from keras_uncertainty import Detector
detector, texts = Detector.load("fast"), [json.loads(line)["text"] for line in open(sys.argv[1])]
start = time.perf_counter()
getattr(detector, sys.argv[2])(texts)
print(time.perf_counter() - start)
"""


def start(cores: list[int], *command: object) -> subprocess.Popen[bytes]:
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)]
    return subprocess.Popen(pinned, stdout=subprocess.PIPE)


def run(cores: list[int], *arguments: object) -> dict[str, float]:
    """Return the seconds of `kuz predict`, and the peak memory of its largest process."""
    began = time.perf_counter()
    _, status, usage = os.wait4(start(cores, KUZ, "predict", *arguments).pid, 0)
    if status:
        raise SystemExit(f"kuz predict {arguments} failed.")
    return {"seconds": time.perf_counter() - began, "megabytes": usage.ru_maxrss / 1024}


def in_memory(cores: list[int], path: Path, method: str) -> float:
    """Return the sentences a second of a method of `Detector`, in one process for each core."""
    processes = [start([core], sys.executable, "-c", IN_MEMORY, path, method) for core in cores]
    return sum(SMALL / float(process.communicate()[0]) for process in processes)


def measure(scratch: Path) -> dict:
    texts = [e.text for corpus in ("bio", "wiki") for e in load_corpus(corpus, "test").examples]
    small, large = scratch / "small.jsonl", scratch / "large.jsonl"
    for path, count in ((small, SMALL), (large, LARGE)):
        with path.open("w") as file:
            rows = enumerate(islice(cycle(texts), count))
            file.writelines(json.dumps({"id": n, "text": text}) + "\n" for n, text in rows)
    two = sorted(os.sched_getaffinity(0))[:2]
    if len(two) < 2:
        raise SystemExit("This benchmark needs two cores.")
    one, fast = two[:1], ("--model", "fast", "--out", scratch / "out.jsonl")

    memory, runs = [], {}
    for name, cores, path in (("small", one, small), ("large", one, large), ("two", two, large)):
        jobs = (one, "predict_proba"), (one, "predict"), (two, "predict")
        memory.append([in_memory(own, small, method) for own, method in jobs])
        runs[name] = run(cores, path, *fast)
    cold = [run(two, "--text", "X may be Basque.")["seconds"] for _ in range(5)]
    rates = map(median, zip(*memory, strict=True))
    names = ("probabilities_in_memory", "in_memory", "in_memory_twice")
    return runs | dict(zip(names, rates, strict=True)) | {"cold_start": median(cold)}


def markdown(results: dict) -> str:
    alone, together = results["in_memory"], results["in_memory_twice"]
    bare, rate = results["probabilities_in_memory"], LARGE / results["large"]["seconds"]

    def row(title: str, name: str, sentences: int) -> list[str]:
        seconds, megabytes = results[name].values()
        return [title, f"{seconds:.1f}", f"{sentences / seconds:,.0f}", f"{megabytes:.0f}"]

    table = markdown_table(
        ["Run", "Seconds", "Sentences/s", "Peak MB a process"],
        [
            ["`predict_proba` in memory, one core", "", f"{bare:,.0f}", ""],
            ["`predict` in memory, one core", "", f"{alone:,.0f}", ""],
            ["The same in two independent processes", "", f"{together:,.0f}", ""],
            row(f"`kuz predict`, {SMALL:,} sentences, one core", "small", SMALL),
            row(f"`kuz predict`, {LARGE:,} sentences, one core", "large", LARGE),
            row(f"`kuz predict`, {LARGE:,} sentences, two cores", "two", LARGE),
        ],
    )
    small, large, two = (results[name]["seconds"] for name in ("small", "large", "two"))
    return (
        f"{table}\n- The command runs at {rate / alone:.2f} of the speed of `predict` in memory, "
        f"which finds the same cues and scopes. That is {rate / bare:.2f} of the speed of "
        "`predict_proba`, which finds none.\n"
        f"- Two cores are {large / two:.2f} times as fast as one. Two processes that share nothing "
        f"reach {together / alone:.2f} here.\n"
        f"- Ten times the sentences take {large / small:.1f} times as long.\n"
        f"- `kuz predict --text`, with `general`, takes {results['cold_start']:.2f} s from start "
        "to exit (the median of five new processes)."
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        measured = measure(Path(folder))
    save_results("streaming", measured)
    update_page("streaming", "docs/performance.md", markdown(measured))
