"""The paper's tables in Markdown, from a results file."""

from collections.abc import Iterable, Sequence
from statistics import mean, stdev

from keras_uncertainty.zoo.experiments.paper import PRECISION_RECALL, ROWS, TABLES, Table
from keras_uncertainty.zoo.experiments.results import Results, pair_key, seeds_of

_STAR = "\\*"


def render_tables(results: Results) -> str:
    """Return a section for each table of which at least one row has been run."""
    sections = [(table.title, _scores_table(results, table)) for table in TABLES]
    sections.append(("Section 5.2: precision and recall on wiki", _precision_recall(results)))
    return "\n".join(f"### {title}\n\n{body}" for title, body in sections if body)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) if len(lines) > 2 else ""


def spread(fractions: Sequence[float]) -> str:
    """Return the mean in percent, with the standard deviation where there are several."""
    if not fractions:
        return "not run"
    deviation = f" ± {100 * stdev(fractions):.2f}" if len(fractions) > 1 else ""
    return f"{100 * mean(fractions):.2f}{deviation}"


def _scores_table(results: Results, table: Table) -> str:
    columns = {corpus: _column(results, table, corpus) for corpus in table.corpora}
    rows = [
        [
            str(ROWS[model].number or ""),
            f"`{model}`",
            *(
                cell
                for corpus, ours in columns.items()
                for cell in (ours.get(model, "not run"), _published(table, model, corpus))
            ),
        ]
        for model in table.models
        if any(model in ours for ours in columns.values())
    ]
    titles = [f"{corpus}, {whose}" for corpus in table.corpora for whose in ("ours", "paper")]
    return markdown_table(["Row", "Model", *titles], rows)


def _column(results: Results, table: Table, corpus: str) -> dict[str, str]:
    """Return our cell for each row that was run: bold if best, starred if significantly worse."""
    scores = {
        model: [run["test"][run["metric"]] for run in runs]
        for model in table.models
        if (runs := seeds_of(results, corpus, model, table.recipe))
    }
    cells = {model: spread(values) for model, values in scores.items()}
    if len(cells) > 1:
        best = max(scores, key=lambda model: mean(scores[model]))
        for model in cells.keys() - {best}:
            p_value = results["p_values"].get(pair_key(corpus, table.recipe, model, best), 1)
            if p_value < 0.05 and scores[model][0] < scores[best][0]:
                cells[model] += _STAR
        cells[best] = f"**{cells[best]}**"
    return cells


def _published(table: Table, model: str, corpus: str) -> str:
    value = getattr(ROWS[model], corpus)
    star = _STAR if model in table.stars.get(corpus, ()) else ""
    return "" if value is None else f"{value:.2f}{star}"


def _precision_recall(results: Results) -> str:
    rows = [
        [
            f"`{model}`",
            *(spread([run["test"]["precision"] for run in runs]), str(precision)),
            *(spread([run["test"]["recall"] for run in runs]), str(recall)),
        ]
        for model, (precision, recall) in PRECISION_RECALL.items()
        if (runs := seeds_of(results, "wiki", model))
    ]
    return markdown_table(["Model", "P, ours", "P, paper", "R, ours", "R, paper"], rows)
