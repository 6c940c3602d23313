"""The one thread that runs the model, so that the server answers other requests meanwhile."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from keras_uncertainty.server.signatures import Outputs

_Result = TypeVar("_Result")
#: No further request joins a batch that has this many sentences.
_FULL_BATCH = 2048


class Worker:
    """Runs one job at a time, which PDFium and some of the runtimes need.

    Args:
        score: From sentences to outputs in which each row depends on its own sentence alone.
    """

    def __init__(self, score: Callable[[list[str]], Outputs]) -> None:
        self._score = score
        self._thread = ThreadPoolExecutor(1, "kuz-model")
        self._waiting: deque[tuple[list[str], asyncio.Future[Outputs]]] = deque()
        self._scoring: asyncio.Task[None] | None = None

    async def run(self, job: Callable[..., _Result], *arguments: Any) -> _Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, job, *arguments)

    async def score(self, texts: list[str]) -> Outputs:
        """Score these sentences in one batch with any that are queued. No batch waits to fill."""
        answer: asyncio.Future[Outputs] = asyncio.get_running_loop().create_future()
        self._waiting.append((texts, answer))
        if self._scoring is None or self._scoring.done():
            self._scoring = asyncio.create_task(self._score_all())
        return await answer

    async def _score_all(self) -> None:
        while self._waiting:
            batch: list[str] = []
            answers = {}
            while self._waiting and len(batch) < _FULL_BATCH:
                texts, answer = self._waiting.popleft()
                answers[answer] = slice(len(batch), len(batch) + len(texts))
                batch += texts
            job = asyncio.get_running_loop().run_in_executor(self._thread, self._score, batch)
            await asyncio.wait([job])
            for answer, rows in answers.items():
                if answer.cancelled():
                    continue
                if error := job.exception():
                    answer.set_exception(error)
                else:
                    answer.set_result({name: array[rows] for name, array in job.result().items()})
