"""Labelling and rendering blocks, in order, on several cores, with a bounded number in flight."""

import os
import signal
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple

from keras_uncertainty.cores import use_one_thread
from keras_uncertainty.data.records import Block
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.streaming.formats import Format
from keras_uncertainty.streaming.labelling import Labelled, Labeller

#: Starting workers takes longer than a few blocks do.
_BLOCKS_ALONE = 4


class Done(NamedTuple):
    """A block's part of the output, or `None` before the first row; and what it held."""

    part: Any
    sentences: int
    empty: int
    errors: list[KuzError]


@dataclass(frozen=True)
class Pipeline:
    """All that a worker needs to do a block.

    Attributes:
        model: What `Detector.load` takes.
        threshold: In place of the model's own.
        only: Keep the rows with this label.
    """

    model: str | None
    threshold: float
    labeller: Labeller
    format: Format
    only: int | None = None

    def run(
        self, blocks: Iterable[Block], detector: Detector, jobs: int
    ) -> Generator[Done, None, None]:
        """Yield the result of each block, with `detector` here or in `jobs` worker processes."""
        blocks = iter(blocks)
        for block in blocks:
            labelled = self.labeller(block, detector)
            if not labelled.rows:
                yield Done(None, 0, 0, labelled.errors)
                continue
            names = self.labeller.output_names(block.schema.names if block.schema else ())
            self.format.begin(
                labelled.rows, {new: block.schema.field(old).type for old, new in names.items()}
            )
            yield self._render(labelled)
            break
        ahead = list(islice(blocks, _BLOCKS_ALONE)) if jobs > 1 else []
        if len(ahead) == _BLOCKS_ALONE:
            yield from self._in_workers(chain(ahead, blocks), jobs)
        else:
            yield from (self._render(self.labeller(b, detector)) for b in chain(ahead, blocks))

    def _render(self, labelled: Labelled) -> Done:
        rows = labelled.rows
        kept = rows if self.only is None else [row for row in rows if row["label"] == self.only]
        empty = sum([not row["text"].strip() for row in rows])
        return Done(self.format.render(kept), len(rows), empty, labelled.errors)

    def _in_workers(self, blocks: Iterable[Block], jobs: int) -> Iterator[Done]:
        import multiprocessing
        from concurrent.futures import Future, ProcessPoolExecutor
        from concurrent.futures.process import BrokenProcessPool

        use_one_thread()
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _start_worker)
        pending: deque[Future[Done]] = deque()
        try:
            for block in blocks:
                pending.append(pool.submit(self._in_worker, block))
                if len(pending) > 2 * jobs:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool as error:
            raise KuzError("A worker was killed, perhaps for memory. Try fewer --jobs.") from error
        finally:
            pool.shutdown(cancel_futures=True)

    def _in_worker(self, block: Block) -> Done:
        return self._render(self.labeller(block, load_once(self.model, self.threshold)))


@cache
def load_once(model: str | None, threshold: float | None) -> Detector:
    """Return this process's detector."""
    detector = Detector.load(model)
    detector.threshold = detector.threshold if threshold is None else threshold
    return detector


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
