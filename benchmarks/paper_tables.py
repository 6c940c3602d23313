"""Puts the results of `kuz reproduce` into docs/results.md.

Usage: python benchmarks/paper_tables.py [RESULTS.json]

Without an argument, it draws the page again from the stored results.
"""

import json
import sys
from pathlib import Path

from publishing import ROOT, results_file, save_results, update_page

from keras_uncertainty.zoo.experiments.figures import draw_figures
from keras_uncertainty.zoo.experiments.tables import render_tables

NAME = "paper_tables"

if __name__ == "__main__":
    results = json.loads(Path(sys.argv[1] if sys.argv[1:] else results_file(NAME)).read_bytes())
    save_results(NAME, results)
    update_page(NAME, "docs/results.md", render_tables(results))
    draw_figures(results, ROOT / "docs" / "images")
