import pytest

from keras_uncertainty.documents import read_document


@pytest.fixture
def read(tmp_path):
    """Writes a file, and returns its sentences."""

    def write_and_read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_document(path, **options))

    return write_and_read


def texts(sentences):
    return [sentence.text for sentence in sentences]
