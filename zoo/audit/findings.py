"""What the audit's figures mean, in plain words."""

from dataclasses import dataclass

#: A difference of F1 or of probability mass below this counts as none.
_NOTICEABLE = 0.02


@dataclass(frozen=True)
class Finding:
    """One check's result.

    Attributes:
        favourable: Whether it speaks for attention as an explanation; `None` if it could not run.
        figures: The measured values, each at most 1 in size.
    """

    question: str
    favourable: bool | None
    answer: str
    figures: dict[str, float]


@dataclass(frozen=True)
class Audit:
    """The findings, under the keys reliance, importance, context_free, adversary and cues."""

    model: str
    corpus: str
    sentences: int
    findings: dict[str, Finding]

    @property
    def verdict(self) -> str:
        if not self.findings["reliance"].favourable:
            warning = (
                "Do not read this attention as an explanation: the model decides about as well "
                "without it."
            )
            if self.findings["cues"].favourable:
                return f"{warning} It does point at the cues, so it can serve to highlight them."
            return warning
        if any(finding.favourable is False for finding in self.findings.values()):
            return (
                "The decision depends on this attention, but not every check backs it: read it as "
                "one plausible explanation, not the only one."
            )
        return "This attention carries the decision, and every check that could run backs it."


def reliance(f1: dict[str, float]) -> Finding:
    loss = f1["learned weights"] - max(v for name, v in f1.items() if name != "learned weights")
    relies = loss >= _NOTICEABLE
    answer = (
        f"{_yes(relies)} The least harmful replacement changes F1 by {-100 * loss:+.1f} points."
    )
    return Finding("Does the decision depend on the weights?", relies, answer, f1)


def importance(taus: dict[str, float], sentences: int) -> Finding:
    question = "Do the weights rank words as gradients and leave-one-out do?"
    if len(taus) < 3:
        return Finding(question, None, "Not measured: the rankings are all ties.", {})
    gradient, leave_one_out, reference = taus.values()
    agrees = min(gradient, leave_one_out) >= 0.5
    answer = (
        f"{_yes(agrees)} Over {sentences} sentences, Kendall's τ averages {gradient:.2f} with "
        f"gradients and {leave_one_out:.2f} with leave-one-out, where 0.5 counts as agreement. "
        f"Those two reach {reference:.2f} with each other."
    )
    return Finding(question, agrees, answer, taus)


def context_free(learned: float, uniform: float) -> Finding:
    helps = learned - uniform >= _NOTICEABLE
    answer = (
        f"{_yes(helps)} A model that sees each word alone reaches an F1 of {100 * learned:.1f} "
        f"with these weights, and {100 * uniform:.1f} with uniform ones."
    )
    figures = {"learned weights": learned, "uniform weights": uniform}
    return Finding("Do the weights tell another model which words matter?", helps, answer, figures)


def adversary(figures: dict[str, float]) -> Finding:
    """The adversary wins if it keeps the decisions and moves the attention of flagged sentences."""
    kept, divergence = figures["F1 against the model's labels"], figures["divergence of attention"]
    unique = kept < 0.9 or divergence < 0.5
    answer = (
        f"{'No others were found.' if unique else 'No.'} An adversary's labels match the model's "
        f"with an F1 of {100 * kept:.1f}, and on flagged sentences its attention differs by "
        f"{divergence:.2f} bits of at most 1. It succeeds at 90 and 0.5."
    )
    question = "Are these the only weights that give these predictions?"
    return Finding(question, unique, answer, figures)


def cues(figures: dict[str, float], sentences: int) -> Finding:
    question = "Do the weights point at the annotated cues?"
    if not sentences:
        return Finding(question, None, "Not measured: the data marks no cue spans.", {})
    top, mass, chance = figures.values()
    points = top >= 0.5 and mass - chance >= _NOTICEABLE
    answer = (
        f"{_yes(points)} The heaviest word is in a cue in {top:.0%} of {sentences} sentences with "
        f"cues. The cues get {mass:.0%} of the weight, against {chance:.0%} if it were uniform."
    )
    return Finding(question, points, answer, figures)


def _yes(true: bool) -> str:
    return "Yes." if true else "No."
