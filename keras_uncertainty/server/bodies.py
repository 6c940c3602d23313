"""Reading requests' bodies, within the limits on their size, time and number."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Any

import orjson
from starlette.requests import ClientDisconnect, Request

from keras_uncertainty.server import limits
from keras_uncertainty.server.limits import Refusal, too_large


class Admission:
    """Counts the requests in progress, each of which may hold a whole body in memory."""

    def __init__(self) -> None:
        self._requests = 0

    @asynccontextmanager
    async def body_of(self, request: Request) -> AsyncIterator[bytes]:
        """Yield a request's body. The request counts until the context ends."""
        # Any page that a browser has open can post to this machine, loopback included.
        if request.headers.get("sec-fetch-site") == "cross-site":
            raise Refusal(
                "A page of another site sent this. Call the server from a program, or from a page "
                "of the same site.",
                HTTPStatus.FORBIDDEN,
            )
        if self._requests >= limits.MAX_REQUESTS:
            raise Refusal(
                f"The server is busy with {limits.MAX_REQUESTS} requests, its limit. Try again.",
                HTTPStatus.SERVICE_UNAVAILABLE,
            )
        self._requests += 1
        try:
            yield await _read(request)
        finally:
            self._requests -= 1


async def _read(request: Request) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)))
    chunks, size = [], 0
    try:
        async with asyncio.timeout(limits.MAX_BODY_SECONDS):
            async for chunk in request.stream():
                chunks.append(chunk)
                _check_size(size := size + len(chunk))
    except TimeoutError:
        raise Refusal(
            f"The body did not arrive within {limits.MAX_BODY_SECONDS} s. Send it again.",
            HTTPStatus.REQUEST_TIMEOUT,
        ) from None
    except ClientDisconnect:
        raise Refusal("The body broke off. Send it again.") from None
    return b"".join(chunks)


def _check_size(size: int) -> None:
    if size > limits.MAX_BODY_BYTES:
        raise too_large("The request", limits.MAX_BODY_BYTES, "bytes")


def json_object(body: bytes, example: str) -> dict[str, Any]:
    """Read a JSON object whatever the content type is, as TF Serving does and `curl -d` needs."""
    try:
        fields = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise Refusal(f"The body is not JSON in UTF-8 ({error}). Send {example}.") from error
    if not isinstance(fields, dict):
        raise Refusal(f"The body is not a JSON object. Send {example}.")
    return fields
