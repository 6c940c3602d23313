import pytest

from tests.export.conftest import detector, model_folder, savedmodel, tflite  # noqa: F401
from tests.inference.servers import answer_like_tf_serving, http_server


@pytest.fixture(scope="session")
def endpoint(savedmodel):  # noqa: F811
    with http_server(answer_like_tf_serving(savedmodel)) as url:
        yield url
