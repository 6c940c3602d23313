"""Compares the attention family on bio's dev split, and rewrites docs/attention-results.md.

Usage: python benchmarks/attention_family.py

It resumes from its results file. Delete that to start again.
"""

import json
from typing import Any

from publishing import results_file, save_results, update_page

from keras_uncertainty.data import load_corpus
from keras_uncertainty.layers.compatibility import COMPATIBILITIES
from keras_uncertainty.layers.distribution import DISTRIBUTIONS
from keras_uncertainty.zoo.experiments.tables import markdown_table, spread
from keras_uncertainty.zoo.training.job import Job
from keras_uncertainty.zoo.training.run import dev_score

NAME = "attention_family"
MODEL, FIXED, SEEDS = "cnn_att_only", {"epochs": 2}, 2
VARIANTS: list[dict[str, Any]] = [
    *({"compatibility": name} for name in COMPATIBILITIES),
    *({"distribution": name} for name in DISTRIBUTIONS if name != "softmax"),
    {"heads": 4},
    {"heads": 4, "disagreement": 0.1},
    {"supervision": 0.3},
    {"attention_pretraining": 1},
]


def title(variant: dict[str, Any]) -> str:
    return " ".join(f"{name}={value}" for name, value in variant.items())


def main() -> None:
    corpus, path = load_corpus("bio"), results_file(NAME)
    scores = json.loads(path.read_bytes()) if path.exists() else {}
    for seed in range(SEEDS):
        for variant in VARIANTS:
            if len(done := scores.setdefault(title(variant), [])) <= seed:
                done.append(dev_score(Job.plan(MODEL, corpus, FIXED | variant, seed=seed)))
                save_results(NAME, scores)
    rows = [[f"`{title(variant)}`", spread(scores[title(variant)])] for variant in VARIANTS]
    update_page(NAME, "docs/attention-results.md", markdown_table(["`--set`", "Dev F1"], rows))


if __name__ == "__main__":
    main()
