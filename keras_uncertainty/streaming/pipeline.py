"""Labelling and rendering blocks, in order, on several cores, with a bounded number in flight."""

import os
import signal
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple

from keras_uncertainty.cores import most_workers, use_one_thread
from keras_uncertainty.data.reader import in_parts
from keras_uncertainty.data.records import Block
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.streaming.formats import Format
from keras_uncertainty.streaming.labelling import Labelled, Labeller
from keras_uncertainty.streaming.models import ModelChoice, load_once
from keras_uncertainty.streaming.rows import Row

#: Starting workers takes longer than a few batches do.
_BATCHES_ALONE = 4
#: The most bytes of repeated columns that are rendered at once.
_REPEATED_BYTES = 4_000_000


class Done(NamedTuple):
    """A batch's parts of the output, and what it held."""

    parts: Iterable[Any]
    sentences: int
    empty: int
    errors: list[KuzError]


@dataclass(frozen=True)
class _Unrendered:
    """Rows whose output is far larger than they are. They are rendered as they are written."""

    format: Format
    rows: list[Row]

    def __iter__(self) -> Iterator[Any]:
        parts = in_parts(self.rows, lambda row: row.repeated / _REPEATED_BYTES)
        return (self.format.render(rows) for rows, _ in parts)


@dataclass(frozen=True)
class Pipeline:
    """All that a worker needs to do a batch: one full block, or the blocks of several small files.

    Attributes:
        only: Keep the rows with this label.
    """

    model: ModelChoice
    labeller: Labeller
    format: Format
    only: int | None = None

    def run(
        self, blocks: Iterable[Block], detector: Detector, jobs: int
    ) -> Generator[Done, None, None]:
        """Yield the result of each batch, with `detector` here or in `jobs` worker processes."""
        batches = (batch for batch, _ in in_parts(blocks, attrgetter("fullness")))
        for batch in batches:
            for block in batch:
                self.format.survey(block, self.labeller)
            labelled = self.labeller(batch, detector)
            yield self._render(labelled)
            if labelled.rows:  # The columns are settled.
                break
        ahead = list(islice(batches, _BATCHES_ALONE)) if jobs > 1 else []
        if len(ahead) == _BATCHES_ALONE:
            yield from self._in_workers(chain(ahead, batches), most_workers(jobs))
        else:
            yield from (self._render(self.labeller(b, detector)) for b in chain(ahead, batches))

    def _render(self, labelled: Labelled) -> Done:
        rows = labelled.rows
        kept = rows if self.only is None else [row for row in rows if row.found.label == self.only]
        parts: Iterable[Any] = []
        if sum([row.repeated for row in kept]) > _REPEATED_BYTES:
            parts = _Unrendered(self.format, kept)
        elif rows:
            parts = [self.format.render(kept)]
        return Done(parts, len(rows), sum([not row.text.strip() for row in rows]), labelled.errors)

    def _in_workers(self, batches: Iterable[list[Block]], jobs: int) -> Iterator[Done]:
        import multiprocessing
        from concurrent.futures import Future, ProcessPoolExecutor
        from concurrent.futures.process import BrokenProcessPool

        use_one_thread()
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
        pending: deque[Future[Done]] = deque()
        try:
            for batch in batches:
                pending.append(pool.submit(self._in_worker, batch))
                if len(pending) > 2 * jobs:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool as error:
            raise KuzError("A worker was killed, perhaps for memory. Try fewer --jobs.") from error
        finally:
            pool.shutdown(cancel_futures=True)

    def _in_worker(self, batch: list[Block]) -> Done:
        return self._render(self.labeller(batch, load_once(self.model)))


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end with it however it ends."""
    import multiprocessing
    import threading

    def follow() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
