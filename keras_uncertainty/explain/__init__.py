"""Word heat maps: what each model made of each word, as a page or an image."""

from keras_uncertainty.explain.heat import HeatMap, HeatRow, heat_maps
from keras_uncertainty.explain.image import save_image
from keras_uncertainty.explain.matches import CueMatch, cue_matches
from keras_uncertainty.explain.page import render_page

__all__ = [
    "CueMatch",
    "HeatMap",
    "HeatRow",
    "cue_matches",
    "heat_maps",
    "render_page",
    "save_image",
]
