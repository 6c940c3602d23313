"""Reading whole files into memory, as labelled examples or as sentences."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from keras_uncertainty.data.annotating import MarkedSentence, to_classified, to_examples
from keras_uncertainty.data.brat import read_brat
from keras_uncertainty.data.classes import USUAL_LABELS, Classes, find_classes
from keras_uncertainty.data.conll import CONLL_SUFFIXES, looks_like_conll, read_conll
from keras_uncertainty.data.cue_fields import TAG_FIELDS, BadCues, as_list, cue_items, read_cues
from keras_uncertainty.data.cue_types import CueTypes
from keras_uncertainty.data.example import Example
from keras_uncertainty.data.reader import read_blocks
from keras_uncertainty.data.records import Block, Fault, ReadOptions, as_text, find_column, fold
from keras_uncertainty.data.sources import format_of, list_files, suffix_of
from keras_uncertainty.data.token_tags import BadToken, find_tokens, join_tokens, tagged_spans
from keras_uncertainty.errors import KuzError
from keras_uncertainty.spans import NEGATION, Cue


class _Row(NamedTuple):
    """A record, and where it is."""

    block: Block
    number: int
    fields: dict[str, Any]

    def get(self, *names: str) -> Any:
        return self.fields.get(find_column(self.fields, names) or "")

    def error(self, cause: str) -> KuzError:
        return self.block.error(self.number, cause)

    def text(self, options: ReadOptions) -> str:
        if not isinstance(text := self.get(*self.block.text_names(options)), str):
            raise self.error(options.no_text)
        return text


class _Sentence(NamedTuple):
    """A record's sentence and cues, and its label as it is written."""

    row: _Row
    text: str
    cues: tuple[Cue, ...] | None
    spelling: str


def _format(path: Path, options: ReadOptions) -> str | None:
    """Return the format of a labelled file. CoNLL columns often come as `.txt` or `.tsv`."""
    if options.input_format:
        return options.input_format
    suffix, form = suffix_of(path.name), format_of(path)
    if suffix == ".ann":
        return "brat"
    could_be_conll = form in (None, "text", "tsv", "csv")
    if suffix in CONLL_SUFFIXES or (could_be_conll and looks_like_conll(path, options)):
        return "conll"
    return form


def read_examples(
    source: Path, files: list[Path], options: ReadOptions, cue_types: CueTypes
) -> tuple[list[Example], tuple[str, ...]]:
    """Return the examples of a file or a folder, and the names of the classes.

    Args:
        files: `source` itself, or the labelled files in it.
    """
    if (options.positive_label or options.classes) and cue_types.are_given:
        flag = "--classes" if options.classes else "--positive-label"
        raise KuzError(f"With --cue-types, the cues give the labels. Leave out {flag}.")
    sentences: list[MarkedSentence] = []
    records: list[_Sentence] = []
    by_brat = []
    for path in files:
        form = _format(path, options)
        if form == "brat":
            by_brat.append(path.with_suffix(".ann") if path.suffix == ".txt" else path)
        elif form == "conll":
            sentences += read_conll(path, options, cue_types)
        else:
            rows = _xml_rows(path) if form == "xml" else _rows(path, options, prose=False)
            records += (_sentence(row, options, cue_types) for row in rows)
    sentences += read_brat(
        by_brat, source if source.is_dir() else source.parent, options, cue_types
    )
    # A few empty sentences are normal: bio's test split has some.
    texts = [sentence.text for sentence in sentences] + [record.text for record in records]
    if not any(map(str.strip, texts)):
        raise KuzError(f"{source} holds no sentences. Check that it is the right file.")
    classes = find_classes(source, [record.spelling for record in records], options)
    if len(classes.names) > 2:
        if sentences:
            raise KuzError(f"{source} mixes several classes with annotated files. Give one sort.")
        return [to_classified(_marked(record, classes)) for record in records], classes.names
    sentences += (_marked(record, classes) for record in records)
    kinds = (cue_types.counted, cue_types.others) if cue_types.are_given else None
    return to_examples(sentences, source, kinds), classes.names


def read_sentences(paths: Iterable[Path], options: ReadOptions) -> Iterator[str]:
    """Yield the sentences of files and folders, without any labels. Plain text is prose."""
    rows = (row for path in list_files(paths) for row in _rows(path, options, prose=True))
    return (row.text(options) for row in rows)


def read_columns(path: Path, first: str, second: str) -> Iterator[tuple[str, str]]:
    """Yield the text in two named columns of each row of a table."""
    options = ReadOptions(text_column=first, label_column=second)
    for row in _rows(path, options, prose=False):
        cells = row.get(first), row.get(second)
        if not all(isinstance(cell, str) and cell.strip() for cell in cells):
            raise row.error(f"no {first} or no {second}. Give a table with these two columns.")
        yield cells


def _rows(path: Path, options: ReadOptions, prose: bool) -> Iterator[_Row]:
    for block in read_blocks(path, options, prose=prose):
        for number, fields in block.records():
            if isinstance(fields, Fault):
                raise block.error(number, fields.cause)
            yield _Row(block, number, fields)


def _xml_rows(path: Path) -> Iterator[_Row]:
    """Yield the sentences with their cues of every kind, which `read_blocks` leaves out."""
    from keras_uncertainty.data.corpus_xml import read_xml_sentences

    block = Block(str(path), (), unit="sentence")
    for number, found in enumerate(read_xml_sentences(path), 1):
        fields = {
            "text": found.text,
            "label": found.label,
            "cues": found.cues,
            "doc": found.doc(path),
        }
        yield _Row(block, number, fields)


def _sentence(row: _Row, options: ReadOptions, cue_types: CueTypes) -> _Sentence:
    label = as_list(row.get(*options.label_names))
    has_tags_for_label = isinstance(label, list)
    # A record with a sentence and a label is complete, and any tags in it may be of another task.
    is_complete = label is not None and isinstance(row.get(*options.text_names), str)
    wants_tags = cue_types.are_given or has_tags_for_label or not is_complete
    cues: tuple[Cue, ...] | None
    try:
        if tagged := _tagged_tokens(row, options) if wants_tags else None:
            text, cues = tagged[0], cue_types.choose(tagged[1])
        else:
            text = row.text(options)
            cues = _cues(row, text, options, cue_types)
    except (BadCues, BadToken) as error:
        raise row.error(str(error)) from error
    # With --cue-types the cues give the label, as the file's own may count other types too.
    if cues is not None and (cue_types.are_given or (tagged and has_tags_for_label)):
        return _Sentence(row, text, cues, str(cue_types.label(cues)))
    return _Sentence(row, text, cues, _spelling(row, cues, options))


def _first_list(row: _Row, *names: str) -> list[Any] | None:
    values = (as_list(row.get(name)) for name in names)
    return next((value for value in values if isinstance(value, list)), None)


def _tagged_tokens(row: _Row, options: ReadOptions) -> tuple[str, list[Cue]] | None:
    """Return the sentence and the spans of a record that has a list of tokens and one of tags."""
    tokens = _first_list(row, "tokens", "words", *options.text_names)
    if tokens is None:
        return None
    tags, text = _first_list(row, *options.label_names, *TAG_FIELDS), row.get(*options.text_names)
    if tags is None:
        if isinstance(text, str):
            return None
        raise row.error(
            "tokens, but no list of tags in a field named 'tags'. Name it with --label-column."
        )
    if len(tags) != len(tokens):
        raise row.error(f"{len(tokens)} tokens, but {len(tags)} tags. Give each token one tag.")
    if not all(isinstance(token, str | int | float) for token in tokens):
        raise row.error("a token that is not a string. Give a list of strings.")
    words = list(map(str, tokens))
    has_text = isinstance(text, str) and text.strip() and as_list(text) != tokens
    placed = find_tokens(words, text) if has_text else join_tokens(words)
    spelled = ["" if tag is None else str(tag).strip() for tag in tags]
    return placed.text, list(tagged_spans(placed, spelled))


def _cues(row: _Row, text: str, options: ReadOptions, types: CueTypes) -> tuple[Cue, ...] | None:
    """Return the cues of the fields `cues` and `other_cues`, or `None` if they are unknown."""
    items = cue_items(row.get("cues"))
    if items is None:
        # In a table that has no labels, only an empty cell can say that a sentence has no cues.
        is_blank = isinstance(row.get("cues"), str) and not row.get("cues").strip()
        return () if is_blank and not _has_label_field(row, options) else None
    cues = read_cues([*items, *(cue_items(row.get("other_cues")) or ())], text)
    if types.are_given:
        return types.choose(cues)
    return tuple(replace(cue, kind=fold(cue.kind)) if cue.kind else cue for cue in cues)


def _has_label_field(row: _Row, options: ReadOptions) -> bool:
    return bool(options.label_column or find_column(row.fields, options.label_names))


def _spelling(row: _Row, cues: tuple[Cue, ...] | None, options: ReadOptions) -> str:
    """Return the label as it is written. A record that lists its cues needs no field for it."""
    label = row.get(*options.label_names)
    if cues is not None and not _has_label_field(row, options):
        label = any(cue.kind != NEGATION for cue in cues)
    if not str(as_text(label)).strip():  # Null and NaN are missing labels, not classes.
        raise row.error(
            f"no label in a field named {options.label_names[0]!r}. Fill it in, or name its field "
            "with --label-column. In a text file, write `label :: sentence`."
        )
    return str(label).strip().lower()


def _marked(record: _Sentence, classes: Classes) -> MarkedSentence:
    row, text, cues, spelling = record
    if spelling not in classes.numbers:
        raise row.error(f"the label {spelling!r} {classes.remedy}")
    doc, domain = (None if v in (None, "") else str(v) for v in map(row.get, ("doc", "domain")))
    by_model = USUAL_LABELS.get(str(row.get("model_labelled")).strip().lower()) == 1
    return MarkedSentence(text, classes.numbers[spelling], cues, doc, domain, by_model)
