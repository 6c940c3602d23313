"""The report's table of documents, as JSON or CSV."""

import csv
import io
import json

from keras_uncertainty.escaping import printable, spreadsheet_safe
from keras_uncertainty.report.contents import Report

#: How many of a document's most frequent cues are listed.
TOP_CUES = 5


def render_json(report: Report) -> str:
    """Return a list with an object for each document."""
    records = [
        {
            "source": document.source,
            "sentences": document.sentences,
            "uncertain": document.uncertain,
            "share": round(document.share, 4),
            "truncated": document.truncated,
            "cues": dict(document.cues.most_common(TOP_CUES)),
            "kinds": dict(document.kinds.most_common()),
        }
        for document in report.documents
    ]
    return json.dumps(records, indent=2) + "\n"


def render_csv(report: Report) -> str:
    """Return a row for each document, with a column for each kind of cue that was found."""
    kinds = sorted({kind for document in report.documents for kind in document.kinds})
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    header = ["source", "sentences", "uncertain", "share", "truncated", "cues"]
    writer.writerow([*header, *(printable(f"kind_{kind}") for kind in kinds)])
    for document in report.documents:
        cues = "; ".join(f"{cue} ({count})" for cue, count in document.cues.most_common(TOP_CUES))
        writer.writerow(
            [
                spreadsheet_safe(printable(document.source)),
                document.sentences,
                document.uncertain,
                round(document.share, 4),
                document.truncated,
                spreadsheet_safe(printable(cues)),
                *(document.kinds[kind] for kind in kinds),
            ]
        )
    return file.getvalue()
