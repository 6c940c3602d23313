"""All that a client of a TFLite export has to do, as a pattern for Kotlin or Swift.

It needs ai-edge-litert, and nothing of keras_uncertainty. docs/serving.md states its rules.
It prints a line for each sentence and, below that, one for each cue: its words, kind and scope.

Usage: python tflite_client.py EXPORT "X may be Basque." "X is Basque."
"""

import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter

MAX_TOKENS = 1024
PADDING_ID, UNKNOWN_ID = 0, 1
LIKELY = 0.5
#: Each of these kinds is a layer of its own. All other kinds share one.
OWN_LAYERS = ("hedge", "weasel")


class Token(NamedTuple):
    """A plain form, and its [start, end) code points in the text as it was given."""

    word: str
    start: int
    end: int


class Cue(NamedTuple):
    """A cue and its scope, which are [start, end) code points."""

    span: tuple[int, int]
    kind: str | None
    counts: bool
    probability: float
    scope: tuple[int, int] | None


def tokenize(text, rule):
    replacements, letters = rule["replacements"], rule["word_characters"]
    pieces = [replacements.get(character, character) for character in text]
    origins = [index for index, piece in enumerate(pieces) for _ in piece] + [len(text)]
    names = {key: value for key, value in replacements.items() if len(key) > 1}
    word = f"[{letters}]+"
    if rule.get("cased"):
        word += f"(?:'[a-rt-zA-RT-Z][{letters}]*)*|'[sS](?![A-Za-z0-9_])"
    tokens = []
    for match in re.finditer("|".join([*map(re.escape, names), word, "[^ ]"]), "".join(pieces)):
        # A token reaches up to the next character that survives, so that it keeps its accents.
        end = max(origins[match.end()], origins[match.end() - 1] + 1)
        tokens.append(Token(names.get(match[0], match[0]), origins[match.start()], end))
    return tokens


def word_id(word, word_ids, cased):
    spellings = [word]
    if cased:
        lower = re.sub("[A-Z]", lambda capital: capital[0].lower(), word)
        spellings += [lower, "##" + lower[-3:]]
    return next((word_ids[s] for s in spellings if s in word_ids), UNKNOWN_ID)


def find_cues(outputs, tokens, label, manifest):
    """Return one sentence's cues, from the model's outputs without their batch axis."""
    if "kind_probability" in outputs:
        kinds, counted = manifest["outputs"]["kind_probability"]["labels"], manifest["kinds"]
        inside, starts = outputs["kind_probability"], outputs["kind_start"]
    elif "cue_probability" in outputs:
        kinds = counted = [None]
        inside, starts = outputs["cue_probability"][:, None], outputs["cue_start"][:, None]
    else:
        return []
    tags = [dict(zip(kinds, row, strict=True)) for row in inside[: len(tokens)].tolist()]
    likeliest = max((tag[kind] for tag in tags for kind in counted), default=0)

    def passes(kind, probability):
        if kind in counted:
            return label == 1 and likeliest > 0 and probability >= likeliest / 2
        return kind not in manifest["hidden_kinds"] and probability >= LIKELY

    def winners(tag):
        """Return a token's kinds: in each layer, one that counts, and then the likelier."""
        ranked = sorted(kinds, key=lambda kind: (kind not in counted, -tag[kind]))
        by_layer = {}
        for kind in ranked:
            if passes(kind, tag[kind]):
                by_layer.setdefault(kind if kind in OWN_LAYERS else "", kind)
        return by_layer.values()

    runs, latest = [], {}  # A run is a kind, and the places of one cue's tokens.
    for place, tag in enumerate(tags):
        for kind in sorted(winners(tag), key=kinds.index):
            follows = kind in latest and latest[kind][-1] == place - 1
            if not follows or starts[place, kinds.index(kind)] >= LIKELY:
                latest[kind] = []
                runs.append((kind, latest[kind]))
            latest[kind].append(place)

    cues = []
    for kind, places in runs:
        first, last, scope = places[0], places[-1], None
        if "scope_first" in outputs:
            scope_last = max(outputs["scope_last"][first], last)
            scope = tokens[outputs["scope_first"][first]].start, tokens[scope_last].end
        span = tokens[first].start, tokens[last].end
        probability = max(tags[place][kind] for place in places)
        cues.append(Cue(span, kind, kind in counted, probability, scope))
    return cues


def predict(folder, sentences):
    """Yield each sentence's probability, label and cues."""
    manifest = json.loads((folder / "manifest.json").read_bytes())
    words = json.loads((folder / "vocabulary.json").read_bytes())
    if not isinstance(words, list):
        sys.exit(f"{folder} has word pieces, which this client cannot cut. Serve a SavedModel.")
    rule, word_ids = manifest["tokenizer"], {word: index for index, word in enumerate(words)}
    model = Interpreter(str(folder / "model.tflite")).get_signature_runner("serving_default")
    for sentence in sentences:
        tokens = tokenize(sentence, rule)[:MAX_TOKENS]
        ids = [word_id(token.word, word_ids, rule.get("cased")) for token in tokens]
        batch = model(ids=np.array([ids or [PADDING_ID]], np.int32))
        outputs = {name: values[0] for name, values in batch.items()}
        probability = float(outputs["probability"])
        label = int(probability >= manifest["threshold"])
        if "probabilities" in outputs:  # It has more than two classes.
            label = int(outputs["probabilities"].argmax())
        yield probability, label, find_cues(outputs, tokens, label, manifest)


def main(folder, sentences):
    for text, (probability, label, cues) in zip(sentences, predict(folder, sentences), strict=True):
        print(f"{probability:.6f}", label, text, sep="\t")
        for cue in cues:
            scope = text[slice(*cue.scope)] if cue.scope else "-"
            print("", text[slice(*cue.span)], cue.kind or "-", scope, sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
