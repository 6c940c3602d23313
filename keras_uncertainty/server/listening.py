"""Running the application on uvicorn, from the first connection to the last."""

import signal
import socket

import uvicorn
from fastapi import FastAPI

from keras_uncertainty.errors import KuzError

#: After SIGTERM or Ctrl-C, the requests in flight have this long to finish.
SHUTDOWN_SECONDS = 60


def listen(host: str, port: int) -> socket.socket:
    """Return a socket that takes connections. Port 0 stands for any free one."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address[:2], family=family)
    except (OSError, UnicodeError) as error:
        raise KuzError(
            f"Cannot listen on {host!r}, port {port} ({error}). Give another --host or --port."
        ) from error
    # Without this, the body of a small answer waits some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def make_server(app: FastAPI) -> uvicorn.Server:
    """Return a server that logs only its failures, and so none of its users' text or names."""
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, timeout_graceful_shutdown=SHUTDOWN_SECONDS
    )
    return uvicorn.Server(config)


def run_until_stopped(app: FastAPI, listener: socket.socket) -> None:
    """Serve until SIGTERM or Ctrl-C, finish the requests in flight, and return."""
    server = make_server(app)
    # When it has finished, uvicorn raises the signal again, which these handlers make harmless.
    stops = (signal.SIGINT, signal.SIGTERM)
    earlier = {stop: signal.signal(stop, server.handle_exit) for stop in stops}
    try:
        server.run([listener])
    finally:
        for stop, handler in earlier.items():
            signal.signal(stop, handler)
