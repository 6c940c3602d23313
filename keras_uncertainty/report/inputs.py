"""The sentences of any file that `kuz predict` reads."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from keras_uncertainty.data.reader import read_blocks
from keras_uncertainty.data.records import Block, Fault, ReadOptions, find_column
from keras_uncertainty.data.sources import STDIN
from keras_uncertainty.documents import DOCUMENT_FORMATS, Sentence, document_format, read_document
from keras_uncertainty.documents.splitting import SentenceTooLong, split_sentences
from keras_uncertainty.errors import KuzError


def file_sentences(path: Path, options: ReadOptions) -> Iterator[Sentence | KuzError]:
    """Yield a file's sentences, and an error for each bad record. A bad file raises one."""
    form = options.input_format or document_format(path)
    if form in DOCUMENT_FORMATS:
        yield from read_document(path, form, options.encoding, options.language)
        return
    blocks = read_blocks(path, options, prose=True)
    first = next(blocks, None)
    if first and first.unit == "character" and path != STDIN:
        # It is prose, and neither a table nor labelled lines. This reader knows its paragraphs.
        yield from read_document(path, "text", options.encoding, options.language)
    elif first:
        for block in chain([first], blocks):
            yield from _block_sentences(block, options)


def _block_sentences(block: Block, options: ReadOptions) -> Iterator[Sentence | KuzError]:
    """Each record is a paragraph, and its place in the file is its section."""
    for number, fields in block.records():
        if isinstance(fields, Fault):
            yield block.error(number, fields.cause)
            continue
        text = fields.get(find_column(fields, block.text_names(options)) or "")
        if not isinstance(text, str):
            yield block.error(number, options.no_text)
            continue
        try:
            sentences = list(split_sentences([text], options.language))
        except SentenceTooLong as error:
            yield block.error(number, str(error))
            continue
        place = ", ".join(filter(None, [block.sheet, f"{block.unit} {number}"]))
        for start, sentence in sentences:
            yield Sentence(sentence, start, start + len(sentence), None, place, number, "row")
