"""The JSON of TF Serving's REST API: www.tensorflow.org/tfx/serving/api_rest."""

import base64
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from keras_uncertainty.errors import unknown_name
from keras_uncertainty.server.bodies import json_object
from keras_uncertainty.server.limits import Refusal, check_sentences, check_totals
from keras_uncertainty.server.signatures import DEFAULT_SIGNATURE, Outputs

MODEL_NAME = "hedges"
#: This server holds one model for as long as it runs.
VERSION = "1"
STATUS = {
    "model_version_status": [
        {
            "version": VERSION,
            "state": "AVAILABLE",
            "status": {"error_code": "OK", "error_message": ""},
        }
    ]
}
_EXAMPLE = '{"instances": ["X may be Basque."]}'
_TYPE_NAMES = {"f": "DT_FLOAT", "i": "DT_INT32", "b": "DT_BOOL", "O": "DT_STRING"}


class PredictRequest(NamedTuple):
    """`in_rows` tells the row format, `instances`, from the columnar one, `inputs`."""

    signature: str
    texts: list[str]
    in_rows: bool

    @classmethod
    def parse(cls, body: bytes, signatures: Collection[str]) -> "PredictRequest":
        fields = json_object(body, _EXAMPLE)
        signature = str(fields.get("signature_name") or DEFAULT_SIGNATURE)
        if signature not in signatures:
            raise Refusal(str(unknown_name("signature", signature[:100], signatures)))
        if (in_rows := "instances" in fields) == ("inputs" in fields):
            raise Refusal(f'Give either "instances" or "inputs", as in {_EXAMPLE}.')
        texts = fields["instances"] if in_rows else _text_field(fields["inputs"])
        if not isinstance(texts, list) or not texts:
            raise Refusal(f"There is no list of sentences, or an empty one. Send {_EXAMPLE}.")
        check_totals(len(texts), 0)
        if {*map(type, texts)} != {str}:
            texts = [_string(_text_field(text), index) for index, text in enumerate(texts)]
        check_sentences(texts)
        return cls(signature, texts, in_rows)

    def answer(self, outputs: Outputs) -> dict[str, Any]:
        """Return the outputs in the format that the request has."""
        columns = {name: values.tolist() for name, values in outputs.items()}
        if not self.in_rows:
            return {"outputs": columns}
        rows: list[dict[str, Any]] = [{} for _ in self.texts]
        for name, values in columns.items():
            for row, value in zip(rows, values, strict=True):
                row[name] = value
        return {"predictions": rows}


def _text_field(value: Any) -> Any:
    """Return the one input, whose name a client may give or leave out."""
    return value["text"] if isinstance(value, dict) and value.keys() == {"text"} else value


def _string(value: Any, index: int) -> str:
    """Return a string, which may come as base 64. Bytes that are not UTF-8 read as U+FFFD."""
    if isinstance(value, str):
        return value
    try:
        return base64.b64decode(value["b64"], validate=True).decode(errors="replace")
    except (TypeError, KeyError, ValueError):
        raise Refusal(
            f'Sentence {index} is neither a string nor {{"b64": "..."}}. Send {_EXAMPLE}.'
        ) from None


def metadata(samples: Mapping[str, Outputs], by_sentence: Collection[str]) -> dict[str, Any]:
    """Return the model's metadata.

    Args:
        samples: Some outputs of each signature.
        by_sentence: The outputs whose second axis, if any, is not one of tokens or cues.
    """

    def tensor(name: str, values: np.ndarray) -> dict[str, Any]:
        free = 1 if name in by_sentence else 2
        sizes = [-1 if axis < free else size for axis, size in enumerate(values.shape)]
        shape = {"dim": [{"size": str(size), "name": ""} for size in sizes], "unknown_rank": False}
        return {"dtype": _TYPE_NAMES[values.dtype.kind], "tensor_shape": shape, "name": name}

    signatures = {
        signature: {
            "inputs": {"text": tensor("text", np.array([""], object))},
            "outputs": {name: tensor(name, values) for name, values in outputs.items()},
            "method_name": "tensorflow/serving/predict",
        }
        for signature, outputs in samples.items()
    }
    return {
        "model_spec": {"name": MODEL_NAME, "signature_name": "", "version": VERSION},
        "metadata": {"signature_def": {"signature_def": signatures}},
    }
