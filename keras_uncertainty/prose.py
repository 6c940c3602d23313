"""The released import path of sentence splitting, which lives in `documents.splitting`."""

from keras_uncertainty.documents.splitting import (
    MAX_SENTENCE,
    WINDOW,
    SentenceTooLong,
    split_sentences,
)

__all__ = ["MAX_SENTENCE", "WINDOW", "SentenceTooLong", "split_sentences"]
