"""The registry of named models, and a builder for each family."""

# Importing these registers their models.
from keras_uncertainty.zoo.models import baseline_models, paper_models, tagger_models  # noqa: F401
