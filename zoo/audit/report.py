"""An audit as one HTML page."""

from html import escape

from keras_uncertainty.explain.document import html_document
from keras_uncertainty.zoo.audit.findings import Audit, Finding

_STYLE = """
.plot { display: grid; grid-template-columns: minmax(8rem, 15rem) 1fr 4rem; gap: .3rem .8rem; }
.track { background: var(--faint); border-radius: 3px; overflow: hidden; }
.bar { height: 100%; background: rgb(var(--heat)); }
.negative { background: steelblue; }
"""


def render_report(audit: Audit) -> str:
    """Return a self-contained page with the verdict, and a plot for each check."""
    head = (
        f"<p><b>{escape(audit.verdict)}</b><small>Measured on {audit.sentences:,} sentences of "
        f"{escape(audit.corpus)}. Bars run from 0 to 1; a blue one is negative.</small></p>"
    )
    body = "\n".join([head, *map(_section, audit.findings.values())])
    return html_document(f"Attention audit of {audit.model}", body, _STYLE)


def _section(finding: Finding) -> str:
    bars = "".join(
        f'<span>{escape(name)}</span><div class="track">'
        f'<div class="{"bar negative" if value < 0 else "bar"}" style="width: {abs(value):.1%}">'
        f"</div></div><span>{value:.3f}</span>"
        for name, value in finding.figures.items()
    )
    return (
        f"<section><h2>{escape(finding.question)}</h2><p>{escape(finding.answer)}</p>"
        f'<div class="plot">{bars}</div></section>'
    )
