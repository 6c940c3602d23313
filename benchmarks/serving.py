"""Loads `kuz serve` with many clients, and rewrites the table in docs/serving.md. Linux only.

Usage: python benchmarks/serving.py
"""

import asyncio
import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from itertools import cycle
from pathlib import Path
from typing import Any

import click
import numpy as np
import orjson
from publishing import save_results, update_page
from timing import seconds

from keras_uncertainty import Detector
from keras_uncertainty.data import load_corpus
from keras_uncertainty.zoo.experiments.tables import markdown_table

MODELS = ("general", "fast")
CLIENTS = 32
SENTENCES_A_REQUEST = 64
#: An answer is wrong if a probability is further than this from the one in memory.
TOLERANCE = 1e-4
TIMEOUT_SECONDS = 30
#: The server's memory is read this many times, at even steps.
READINGS = 12

#: A request's bytes, and the probabilities that it should get.
Request = tuple[bytes, np.ndarray]


@dataclass
class Tally:
    errors: int = 0
    wrong: int = 0
    latencies: list[float] = field(default_factory=list)


def make_requests(texts: list[str], probabilities: np.ndarray) -> list[Request]:
    requests = []
    for start in range(0, len(texts), SENTENCES_A_REQUEST):
        part = slice(start, start + SENTENCES_A_REQUEST)
        body = orjson.dumps({"instances": texts[part]})
        head = b"POST /v1/models/hedges:predict HTTP/1.1\r\nHost: localhost\r\n"
        head += b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % len(body)
        requests.append((head + body, probabilities[part]))
    return requests


def is_right(answer: bytes, expected: np.ndarray, threshold: float) -> bool:
    rows = orjson.loads(answer)["predictions"]
    found = np.array([row["probability"] for row in rows])
    return (
        len(rows) == len(expected)
        and abs(found - expected).max() <= TOLERANCE
        and [row["label"] for row in rows] == (found >= threshold).tolist()
    )


async def client(
    port: int, requests: Iterator[Request], threshold: float, end: float, tally: Tally
) -> None:
    """Send one request after another. A library's client would be slower than the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    while (began := time.perf_counter()) < end:
        request, expected = next(requests)
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                writer.write(request)
                head = await reader.readuntil(b"\r\n\r\n")
                [size] = re.findall(rb"(?i)content-length: (\d+)", head)
                answer = await reader.readexactly(int(size))
        except (OSError, EOFError):
            tally.errors += 1
            writer.close()
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            continue
        if head.startswith(b"HTTP/1.1 200"):
            tally.latencies.append(time.perf_counter() - began)
            tally.wrong += not is_right(answer, expected, threshold)
        else:
            tally.errors += 1
    writer.close()


async def load(
    pid: int, port: int, requests: list[Request], threshold: float, duration: float
) -> dict[str, Any]:
    tally, shared, began = Tally(), cycle(requests), time.perf_counter()
    clients = asyncio.gather(
        *(client(port, shared, threshold, began + duration, tally) for _ in range(CLIENTS))
    )
    megabytes = []
    for _ in range(READINGS):
        await asyncio.sleep(duration / READINGS)
        [kilobytes] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        megabytes.append(int(kilobytes) / 1024)
    await clients
    answers = len(tally.latencies)
    return {
        "requests": answers + tally.errors,
        "errors": tally.errors,
        "wrong": tally.wrong,
        "sentences_a_second": answers * SENTENCES_A_REQUEST / (time.perf_counter() - began),
        "median_ms": 1e3 * np.median(tally.latencies),
        "p99_ms": 1e3 * np.percentile(tally.latencies, 99),
        "megabytes": megabytes,
    }


@contextmanager
def serving(model: str) -> Iterator[tuple[int, int]]:
    """Yield the process id and the port of a server that has this process's cores."""
    command = [sys.executable, "-m", "keras_uncertainty.cli", "serve", "--model", model]
    with subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            if not (port := re.search(r"127\.0\.0\.1:(\d+)", line := server.stderr.readline())):
                raise SystemExit(f"kuz serve did not start. {line}")
            yield server.pid, int(port[1])
        finally:
            server.terminate()
            sys.stderr.write(server.stderr.read())


def measure(model: str, texts: list[str], cores: list[int], duration: float) -> dict[str, Any]:
    """The first core runs the model, in memory and in the server. The second runs the clients."""
    os.sched_setaffinity(0, cores[:1])
    detector = Detector.load(model)
    requests = make_requests(texts, detector.predict_proba(texts))
    in_memory = partial(detector.predict_proba, texts)
    times = [seconds(in_memory) for _ in range(3)]
    with serving(model) as (pid, port):
        os.sched_setaffinity(0, cores[1:])
        results = asyncio.run(load(pid, port, requests, detector.threshold, duration))
    os.sched_setaffinity(0, cores[:1])
    times += [seconds(in_memory) for _ in range(3)]
    return results | {"in_memory": len(texts) / np.median(times)}


def markdown(results: dict[str, Any]) -> str:
    duration, runs = results["seconds"], results["models"]
    early = READINGS // 4

    def cells(run: dict[str, Any]) -> dict[str, str]:
        return {
            "Requests": f"{run['requests']:,}",
            "Errors": f"{run['errors']:,}",
            "Wrong answers": f"{run['wrong']:,}",
            "Sentences/s": f"{run['sentences_a_second']:,.0f}",
            "Sentences/s of `predict_proba` in memory": f"{run['in_memory']:,.0f}",
            "Ratio of the two": f"{run['sentences_a_second'] / run['in_memory']:.2f}",
            "Median ms a request": f"{run['median_ms']:.0f}",
            "99th percentile ms": f"{run['p99_ms']:.0f}",
            f"MB after {duration * early / READINGS:g} s": f"{run['megabytes'][early - 1]:.0f}",
            f"MB after {duration:g} s": f"{run['megabytes'][-1]:.0f}",
        }

    columns = list(map(cells, runs.values()))
    table = markdown_table(
        ["", *(f"`{model}`" for model in runs)],
        ([name, *(column[name] for column in columns)] for name in columns[0]),
    )
    return (
        f"{CLIENTS} clients on loopback for {duration:g} s, with {SENTENCES_A_REQUEST} sentences "
        "of the bio and wiki test splits in each `serving_default` request. The server has one "
        f"core, and the clients another.\nMachine: {results['machine']}.\n\n{table}"
    )


@click.command(help=__doc__.partition("\n")[0])
@click.option("--seconds", "duration", default=60.0, help="For each model.")
@click.option("--publish/--no-publish", default=True, help="Write the results and the table.")
def main(duration: float, publish: bool) -> None:
    if len(cores := sorted(os.sched_getaffinity(0))[:2]) < 2:
        raise SystemExit("This benchmark needs two cores.")
    texts = [e.text for corpus in ("bio", "wiki") for e in load_corpus(corpus, "test").examples]
    texts = texts[: len(texts) - len(texts) % SENTENCES_A_REQUEST]
    libraries = (f"{name} {version(name)}" for name in ("fastapi", "uvicorn", "numpy"))
    results = {
        "seconds": duration,
        "machine": f"{os.cpu_count()} {platform.machine()} cores, {', '.join(libraries)}",
        "models": {model: measure(model, texts, cores, duration) for model in MODELS},
    }
    if publish:
        save_results("serving", results)
        update_page("serving", "docs/serving.md", markdown(results))
    else:
        print(markdown(results))


if __name__ == "__main__":
    main()
