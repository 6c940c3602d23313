"""Where measured figures go: a results file, and a generated block in a page of the docs."""

import json
import re
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]


def results_file(name: str) -> Path:
    return ROOT / "benchmarks" / "results" / f"{name}.json"


def save_results(name: str, results: Any) -> None:
    results_file(name).write_text(json.dumps(results, indent=1) + "\n")


def update_page(name: str, page: str, markdown: str) -> None:
    """Replace the block of `page` that lies between the markers of benchmarks/`name`.py."""
    path = ROOT / page
    start, end = (f"<!-- benchmarks/{name}.py: {side} -->" for side in ("start", "end"))
    block = re.compile(f"{re.escape(start)}.*{re.escape(end)}", re.DOTALL)
    text, found = block.subn(
        lambda _: f"{start}\n{markdown.strip()}\n{end}", path.read_text("utf-8")
    )
    if not found:
        raise SystemExit(f"{path} has no block that starts with {start}.")
    path.write_text(text, "utf-8")
    print(markdown)
