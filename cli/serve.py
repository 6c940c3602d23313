"""`kuz serve`."""

import ipaddress
import logging
from pathlib import Path

import click

from keras_uncertainty import Detector
from keras_uncertainty.cli.options import (
    default_model_option,
    kinds_option,
    rules_option,
    threshold_option,
)
from keras_uncertainty.errors import import_extra
from keras_uncertainty.inference.loading import PRESETS

log = logging.getLogger(__name__)


@click.command()
@default_model_option
@kinds_option
@rules_option
@threshold_option
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. With 0.0.0.0, other machines can connect.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8501, metavar="N", help="0 takes a free one."
)
def serve(
    model: str | None,
    kinds: tuple[str, ...] | None,
    rules: Path | None,
    threshold: float | None,
    host: str,
    port: int,
) -> None:
    """Serve a model over HTTP: TF Serving's REST API, whole documents, and a page to try it on.

    Ctrl-C or SIGTERM stops it, once the requests in flight are answered.
    """
    for module in ("fastapi", "fastapi_offline", "uvicorn"):
        import_extra(module, "serve")
    from keras_uncertainty.server import create_app
    from keras_uncertainty.server.app import MODEL_PATH
    from keras_uncertainty.server.listening import listen, run_until_stopped, url_of

    detector = Detector.load(model, kinds=kinds, rules=rules)
    if threshold is not None:
        detector.threshold = threshold
    # Visitors see the folder's name, and not the rest of its path.
    app = create_app(detector, Path(model or PRESETS[0]).name)
    with listen(host, port) as listener:
        url = url_of(listener)
        log.info("The page is at %s/ and the model at %s%s", url, url, MODEL_PATH)
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            log.warning("Other machines can connect, and the server asks for no password.")
        run_until_stopped(app, listener)
