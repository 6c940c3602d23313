"""The files of one run: their blocks, and what happens to those that cannot be read."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from keras_uncertainty.data.reader import choose_format, read_blocks
from keras_uncertainty.data.records import Block, ReadOptions
from keras_uncertainty.data.sources import STDIN
from keras_uncertainty.documents import DOCUMENT_FORMATS
from keras_uncertainty.errors import KuzError
from keras_uncertainty.streaming.rows import place_fields

log = logging.getLogger(__name__)

#: The most bad records, and the most unreadable files, that are named.
MOST_NOTES = 20


@dataclass(frozen=True)
class Inputs:
    """Files to read in order.

    Attributes:
        prose: As in `read_blocks`.
        skip_bad: Go on after a file that cannot be read, if there are others.
    """

    paths: list[Path]
    options: ReadOptions
    prose: bool
    skip_bad: bool = False

    def blocks(self) -> Iterator[Block]:
        skipped = 0
        for path in self.paths:
            begun = False
            try:
                for block in read_blocks(path, self.options, prose=self.prose):
                    begun = True
                    yield block
            except (KuzError, OSError) as error:
                if len(self.paths) == 1:
                    raise
                cause = str(error)
                if isinstance(error, OSError):
                    cause = f"{path} cannot be read ({error.strerror or error})."
                if not self.skip_bad:
                    raise KuzError(f"{cause} To go on without it, use --skip-bad.") from error
                skipped += 1
                if skipped <= MOST_NOTES:
                    log.warning(
                        "Skipped %s: %s", "the rest of a file" if begun else "a file", cause
                    )
        if skipped and skipped == len(self.paths):
            raise KuzError(f"None of the {skipped:,} files can be read. Mend them as noted above.")
        if skipped:
            log.warning("Skipped %s of %s files.", f"{skipped:,}", f"{len(self.paths):,}")

    def place_fields(self) -> set[str]:
        """Return the fields that may say where the files' sentences are, going by their formats."""
        return {name for path in self.paths for name in place_fields(self._outline(path), False)}

    def survey(self, look_at: Callable[[Block], None]) -> None:
        """Call a function with the first block of each table, and an outline of each other file."""
        # Any fault or note comes up again when the files are read in earnest.
        readers = logging.getLogger("keras_uncertainty.data")
        level = readers.level
        readers.setLevel(logging.ERROR)
        try:
            for path in self.paths:
                with suppress(KuzError, OSError):
                    for block in self._first_blocks(path):
                        look_at(block)
        finally:
            readers.setLevel(level)

    def _first_blocks(self, path: Path) -> Iterator[Block]:
        outline = self._outline(path)
        if outline.is_document or path == STDIN or not path.is_file():  # A pipe gives only once.
            yield outline
            return
        blocks = read_blocks(path, self.options, prose=self.prose)
        for sheet, same in groupby(blocks, attrgetter("sheet")):
            yield next(same)
            if sheet is None:
                return

    def _outline(self, path: Path) -> Block:
        """Return a block without records, of the kind that a file's format gives."""
        form = choose_format(path, self.options, prose=self.prose)
        is_document = form in DOCUMENT_FORMATS
        unit = "character" if is_document or (form == "text" and self.prose) else "line"
        sheet = "" if form == "xlsx" else None
        return Block(str(path), [], unit=unit, sheet=sheet, is_document=is_document)
