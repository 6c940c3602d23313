"""The names under which models, runners and exports pass their results on."""

from typing import NamedTuple


class Output(NamedTuple):
    """What a manifest says of one of a model's outputs.

    Attributes:
        level: `"sentence"` or `"token"`: what it has an entry for.
        labels: The names along an entry's axis; none where an entry is one number. For
            `matched_cue`, whose entries are indices, they are the cues' phrases.
    """

    level: str
    labels: tuple[str, ...] = ()


PROBABILITY = {"probability": Output("sentence")}
#: The outputs that a tagger of format 1 has besides `probability`.
CUES_WITHOUT_KINDS = {"cue_probability": Output("token"), "cue_start": Output("token")}
