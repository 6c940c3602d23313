"""Calls TF Serving or `kuz serve` over REST."""

import json
import re
import urllib.error
import urllib.request
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from keras_uncertainty.errors import KuzError
from keras_uncertainty.inference.runner import TextRunner
from keras_uncertainty.manifest import MANIFEST_FILE, VOCABULARY_FILE, Manifest

_MODEL_URL = re.compile(r"https?://[^\s@?#]+/v1/models/[^\s/:?#]+(/(versions|labels)/[^\s/:?#]+)?")


class RestRunner(TextRunner):
    """Asks the server for the model's manifest and vocabulary once, and then for predictions."""

    #: A server that batches refuses a request with more sentences than its `max_batch_size`.
    most_sentences = 32

    def __init__(self, url: str, timeout: float) -> None:
        self._url = url.removesuffix(":predict").rstrip("/")
        self._timeout = timeout
        if not _MODEL_URL.fullmatch(self._url):
            raise KuzError("That is not a model's URL. Give http://HOST:8501/v1/models/NAME.")
        if not timeout > 0:
            raise KuzError(f"The timeout is {timeout}. Give a positive number of seconds.")
        files = {"manifest": MANIFEST_FILE, "vocabulary": VOCABULARY_FILE}
        outputs = self._request("describe", [""], *files)
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            for key, name in files.items():
                (folder / name).write_text(str(outputs[key][0]), encoding="utf-8")
            try:
                self.manifest = Manifest.load(folder)
                self.vocabulary = self.manifest.load_vocabulary(folder)
            except KuzError as error:
                raise KuzError(str(error).replace(scratch, self._url)) from error

    def run_signature(self, name: str, texts: list[str]) -> dict[str, Any]:
        outputs = self._request(name, texts, "probability", "label", "truncated")
        if self.manifest.is_multiclass:
            expected = len(texts), len(self.manifest.labels)
            if np.shape(outputs.get("probabilities", ())) != expected:
                raise KuzError(f"{self._url} now serves a model with other classes. Load it again.")
            return outputs
        # The server moves to a new version by itself, whose labels the old threshold would miss.
        margin = np.array(outputs["probability"], float) - self.manifest.threshold
        if ((margin >= 0) != outputs["label"])[abs(margin) > 1e-5].any():
            raise KuzError(f"{self._url} now serves a model with another threshold. Load it again.")
        return outputs

    def _request(self, signature: str, texts: list[str], *needed: str) -> dict[str, Any]:
        """Return a signature's outputs, of which the `needed` ones have a row for each text."""
        answer = self._post({"signature_name": signature, "inputs": {"text": texts}})
        try:
            outputs = json.loads(answer)["outputs"]
            if all(len(outputs[name]) == len(texts) for name in needed):
                return outputs
        except (ValueError, KeyError, TypeError):
            pass
        raise KuzError(f"{self._url} does not answer as a kuz export does. Check the URL.")

    def _post(self, body: dict[str, Any]) -> bytes:
        request = urllib.request.Request(
            f"{self._url}:predict", json.dumps(body).encode(), {"Content-Type": "application/json"}
        )
        try:
            with urllib.request.urlopen(request, timeout=self._timeout) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            answer = f"{self._url} answered {error.code} ({_reason(error)})."
            if error.code in (HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.SERVICE_UNAVAILABLE):
                raise KuzError(answer) from error  # The server is there, and names its limit.
            raise KuzError(
                f"{answer} Check that the server has a kuz model of that name, and read its log."
            ) from error
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            if isinstance(cause, TimeoutError):
                raise KuzError(
                    f"{self._url} did not answer within {self._timeout:g} s. Check the server, "
                    "or give a longer timeout."
                ) from error
            raise KuzError(
                f"Cannot reach {self._url} ({_one_line(cause)}). Check that the server is "
                "running, and that this is its REST port."
            ) from error


def _reason(error: urllib.error.HTTPError) -> str:
    """Return TF Serving's own message, or else the name of the status."""
    try:
        with error:
            return _one_line(json.load(error)["error"])
    except (OSError, HTTPException, ValueError, KeyError, TypeError):
        return error.reason


def _one_line(message: object) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in str(message)[:300]).split())
