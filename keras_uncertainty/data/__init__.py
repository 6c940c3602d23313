"""Labelled sentences: the named corpora, and the readers for users' files."""

from keras_uncertainty.data.corpora import Corpus, load_corpus
from keras_uncertainty.data.example import Annotation, Example
from keras_uncertainty.data.records import ReadOptions
from keras_uncertainty.data.split import split_dev

__all__ = ["Annotation", "Corpus", "Example", "ReadOptions", "load_corpus", "split_dev"]
