"""The server's routes."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from keras_uncertainty import __version__
from keras_uncertainty.documents.files import DEFAULT_ENCODING
from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference import Detector
from keras_uncertainty.server import openapi, tf_serving
from keras_uncertainty.server.bodies import Admission
from keras_uncertainty.server.documents import file_records, text_records
from keras_uncertainty.server.limits import Refusal
from keras_uncertainty.server.page import Page
from keras_uncertainty.server.signatures import DEFAULT_SIGNATURE, Signatures
from keras_uncertainty.server.tf_serving import PredictRequest
from keras_uncertainty.server.worker import Worker
from keras_uncertainty.streaming.fields import fields_of
from keras_uncertainty.streaming.json_text import to_json

MODEL_PATH = f"/v1/models/{tf_serving.MODEL_NAME}"
_VERSION_PATH = f"{MODEL_PATH}/versions/{tf_serving.VERSION}"


def create_app(detector: Detector, name: str | None = None) -> FastAPI:
    """Return the ASGI application that serves a detector, which must not change afterwards.

    Args:
        name: What the page calls the model. By default, the name in its manifest.
    """
    # The interactive docs come from this server too, and not from a content delivery network.
    app = FastAPIOffline(
        title="kuz serve", version=__version__, description=openapi.overview(), redoc_url=None
    )
    for kind in (KuzError, HTTPException, Exception):
        app.add_exception_handler(kind, _error_response)
    signatures, admission = Signatures(detector), Admission()
    worker = Worker(signatures.by_name[DEFAULT_SIGNATURE])
    _add_model_routes(app, detector, signatures, admission, worker)
    _add_document_routes(app, detector, admission, worker)
    _add_page(app, Page(detector, name or detector.manifest.model), admission, worker)

    @app.get("/health", tags=["Server"])
    async def health() -> dict[str, str]:
        """Answer at once, even while the model is busy."""
        return {"status": "ok"}

    return app


def _add_model_routes(
    app: FastAPI, detector: Detector, signatures: Signatures, admission: Admission, worker: Worker
) -> None:
    # Running each signature once also warms the model up before the first request.
    samples = {name: run(["It may rain."]) for name, run in signatures.by_name.items()}
    outputs = detector.manifest.outputs
    described = tf_serving.metadata(samples, [k for k in outputs if outputs[k].level == "sentence"])
    route = openapi.predict_route(samples, fields_of(detector))

    @app.post(f"{_VERSION_PATH}:predict", include_in_schema=False)
    @app.post(f"{MODEL_PATH}:predict", tags=["TF Serving"], **route)
    async def predict(request: Request) -> Response:
        """Score sentences. The signatures `cues` and `explain` add more outputs."""
        async with admission.body_of(request) as body:
            asked = PredictRequest.parse(body, signatures.by_name)
            if asked.signature == DEFAULT_SIGNATURE:
                return _json(asked.answer(await worker.score(asked.texts)))
            run = signatures.by_name[asked.signature]
            return await worker.run(lambda: _json(asked.answer(run(asked.texts))))

    @app.get(_VERSION_PATH, include_in_schema=False)
    @app.get(MODEL_PATH, tags=["TF Serving"])
    async def status() -> Response:
        """Say that the model is available."""
        return _json(tf_serving.STATUS)

    @app.get(f"{_VERSION_PATH}/metadata", include_in_schema=False)
    @app.get(f"{MODEL_PATH}/metadata", tags=["TF Serving"])
    async def metadata() -> Response:
        """List the signatures, with the type and the shape of each output."""
        return _json(described)


def _add_document_routes(
    app: FastAPI, detector: Detector, admission: Admission, worker: Worker
) -> None:
    verdict = fields_of(detector)

    @app.post("/v1/documents", tags=["Documents"], **openapi.text_route(verdict))
    async def score_text(request: Request) -> Response:
        """Split plain text into sentences, and return a record for each."""
        async with admission.body_of(request) as body:
            return await worker.run(lambda: _json({"records": text_records(detector, body)}))

    @app.post("/v1/files/{name}", tags=["Documents"], **openapi.file_route(verdict))
    async def score_file(request: Request, name: str, encoding: str = DEFAULT_ENCODING) -> Response:
        """Return a record for each sentence of a file's prose. The body is the file itself.

        The suffix of `name` tells the format: text, Markdown, HTML, PDF, DOCX, JATS or PubMed XML.
        """
        if request.headers.get("content-type", "").lower().startswith("multipart/"):
            raise Refusal(
                "The body is a form. Send the file itself, as `curl --data-binary @FILE` does.",
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
            )
        async with admission.body_of(request) as body:
            return await worker.run(
                lambda: _json({"records": file_records(detector, body, name, encoding)})
            )


def _add_page(app: FastAPI, page: Page, admission: Admission, worker: Worker) -> None:
    @app.get("/", include_in_schema=False)
    async def show_form() -> Response:
        return page.empty()

    @app.post("/", include_in_schema=False)
    async def mark_text(request: Request) -> Response:
        try:
            async with admission.body_of(request) as form:
                return await worker.run(page.marked, form)
        except Refusal as refusal:
            return page.refused(refusal)


async def _error_response(request: Request, error: Exception) -> Response:
    """Answer as TF Serving does, with an object that has one field, `error`."""
    if isinstance(error, HTTPException):
        message = (
            f"{error.detail}: {request.method} {request.url.path}. Post sentences to "
            f"{MODEL_PATH}:predict, or see /docs."
        )
        return _json({"error": message}, error.status_code, error.headers)
    status = error.status if isinstance(error, Refusal) else HTTPStatus.INTERNAL_SERVER_ERROR
    message = str(error) if isinstance(error, KuzError) else "The server failed. Read its log."
    return _json({"error": message}, status)


def _json(content: Any, status: int = HTTPStatus.OK, headers: Any = None) -> Response:
    return Response(to_json(content), status, headers, "application/json")
