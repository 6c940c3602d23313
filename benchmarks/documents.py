"""How reading documents and opening a report grow with their size, for docs/documents.md.

It needs fpdf2, Playwright and Chromium, and an idle machine. Name some of `files`, `pages` and
`report` to run only those; the others keep their results.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import textwrap
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from browser import new_page
from publishing import results_file, save_results, update_page
from timing import seconds

from keras_uncertainty import Detector
from keras_uncertainty.data import ReadOptions, load_corpus
from keras_uncertainty.documents import read_document
from keras_uncertainty.report import Report, collect, render_page
from keras_uncertainty.zoo.experiments.tables import markdown_table

FILES, SENTENCES_A_FILE = 20_000, 5
PAGES, PARAGRAPHS_A_PAGE = 20, 6
REPORT_FILES, REPORT_SENTENCES = 100, 101_000

#: What is compared, and the seconds of the small and of the large case.
Timings = dict[str, list[float]]


def paragraphs(count: int) -> list[str]:
    """Return paragraphs of five sentences of the bundled corpus."""
    sentences = [e.text for e in load_corpus("starter").examples if e.text.isascii()]
    choose = random.Random(0).choices
    return [" ".join(choose(sentences, k=SENTENCES_A_FILE)) for _ in range(count)]


def medians(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """Return each job's median seconds, over rounds in which they take turns."""
    times = [[seconds(job) for job in jobs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def files(folder: Path) -> Timings:
    texts = paragraphs(FILES)
    (folder / "one.txt").write_text("\n\n".join(texts))
    (folder / "many").mkdir()
    for number, text in enumerate(texts):
        (folder / "many" / f"{number}.txt").write_text(text)

    def predict(name: str, model: str) -> None:
        command = [sys.executable, "-m", "keras_uncertainty.cli", "predict", name, "--model", model]
        subprocess.run([*command, "--out", "out.jsonl"], cwd=folder, check=True)

    return {
        f"`kuz predict --model {model}`: one text file, and its text in {FILES:,}": medians(
            partial(predict, "one.txt", model), partial(predict, "many", model), rounds=1
        )
        for model in ("general", "fast")
    }


def write(path: Path, texts: list[str]) -> None:
    if path.suffix == ".pdf":
        from fpdf import FPDF

        pdf = FPDF(unit="pt")
        pdf.set_font("Times", size=11)
        for first in range(0, len(texts), PARAGRAPHS_A_PAGE):
            pdf.add_page()
            page = texts[first : first + PARAGRAPHS_A_PAGE]
            lines = [line for text in page for line in [*textwrap.wrap(text, 100), ""]]
            for number, line in enumerate(lines):
                pdf.text(50, 60 + 13 * number, line)
        pdf.output(path)
    elif path.suffix == ".docx":
        import docx

        document = docx.Document()
        for text in texts:
            document.add_paragraph(text)
        document.save(str(path))
    else:
        path.write_text(
            "".join(f"<p>{t}</p>" if path.suffix == ".html" else f"{t}\n\n" for t in texts)
        )


def pages(folder: Path) -> Timings:
    timings = {}
    for name, suffix in {"PDF": "pdf", "DOCX": "docx", "HTML": "html", "Markdown": "md"}.items():
        jobs = []
        for times in (1, 10):
            path = folder / f"{times}.{suffix}"
            write(path, paragraphs(PAGES * PARAGRAPHS_A_PAGE) * times)
            jobs.append(lambda path=path: deque(read_document(path), maxlen=0))
        jobs[0]()  # Imports the format's library.
        timings[f"Reading {name}: {PAGES} pages, and {10 * PAGES}"] = medians(*jobs)
    return timings


def report(folder: Path) -> Timings:
    detector, times = Detector.load(), []
    texts = paragraphs(REPORT_SENTENCES // SENTENCES_A_FILE)
    paths = [folder / f"{number}.txt" for number in range(REPORT_FILES)]
    for number, path in enumerate(paths):
        path.write_text("\n\n".join(texts[number::REPORT_FILES]))
    with new_page() as page:

        def open_page(path: Path) -> None:
            page.goto(path.as_uri())
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

        for chosen in (paths[: REPORT_FILES // 10], paths):
            found = Report("general", detector.threshold)
            collect(found, chosen, detector, ReadOptions())
            (path := folder / f"{len(chosen)}.html").write_text(render_page(found), "utf-8")
            times += medians(partial(open_page, path))
    total = sum(document.sentences for document in found.documents)
    shown = sum(len(document.shown) for document in found.documents)
    return {f"Opening a report: a tenth, and all of {total:,} sentences ({shown:,} shown)": times}


if __name__ == "__main__":
    saved = results_file("documents")
    results = json.loads(saved.read_text()) if saved.exists() else {}
    for part in (files, pages, report):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as name:
                results[part.__name__] = part(Path(name))
    save_results("documents", results)
    rows = (
        [case, f"{first:.2f} s", f"{second:.2f} s", f"{second / first:.1f}×"]
        for timings in results.values()
        for case, (first, second) in timings.items()
    )
    header = ["Two cases", "First", "Second", "Ratio"]
    update_page("documents", "docs/documents.md", markdown_table(header, rows))
