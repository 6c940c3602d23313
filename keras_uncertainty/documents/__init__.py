"""From a file of any format to the sentences of its prose, with the way back to the source.

Importing this package imports no format's library.
"""

from keras_uncertainty.documents.binary import refuse_binary
from keras_uncertainty.documents.formats import DOCUMENT_FORMATS, DOCUMENT_SUFFIXES, document_format
from keras_uncertainty.documents.reading import read_document
from keras_uncertainty.documents.sentence import Sentence

__all__ = [
    "DOCUMENT_FORMATS",
    "DOCUMENT_SUFFIXES",
    "Sentence",
    "document_format",
    "read_document",
    "refuse_binary",
]
