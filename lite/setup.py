"""The light distribution: the full one's files, with only the libraries that predicting needs.

The packages, their data and the libraries' least versions all come from ../setup.cfg.
"""

import re
from pathlib import Path

from setuptools import setup
from setuptools.config.setupcfg import read_configuration

NAME = "keras-uncertainty-zoo-lite"
REQUIRED = (
    "click",
    "defusedxml",
    "jinja2",
    "markdown-it-py",
    "mdit-py-plugins",
    "numpy",
    "orjson",
    "pooch",
    "rich",
    "sentencex",
    "threadpoolctl",
)
#: Extras that only this distribution has, or that are smaller here.
OWN_EXTRAS = {
    "documents": ("lxml", "pypdfium2", "python-calamine", "python-docx"),
    "hub": ("huggingface_hub",),
    "onnx": ("onnxruntime",),
    "tflite": ("ai-edge-litert",),
}
SHARED_EXTRAS = ("parquet", "plot", "serve", "spacy", "spark")

HERE = Path(__file__).resolve().parent
full = read_configuration(HERE.parent / "setup.cfg")
metadata, options = full["metadata"], full["options"]

requirement_of = {
    re.split(r"[^\w-]", requirement)[0]: requirement
    for requirement in (*options["install_requires"], *options["extras_require"]["onnx"])
}
extras = {extra: [requirement_of[name] for name in names] for extra, names in OWN_EXTRAS.items()}
extras |= {extra: options["extras_require"][extra] for extra in SHARED_EXTRAS}
extras["all"] = [f"{NAME}[{','.join(extras)}]"]

setup(
    name=NAME,
    version=metadata["version"],
    description="Tells hedged sentences from factual ones, without TensorFlow or Keras",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license=metadata["license"],
    classifiers=metadata["classifiers"],
    python_requires=str(options["python_requires"]),
    package_dir={package: f"../{folder}" for package, folder in options["package_dir"].items()},
    packages=options["packages"],
    package_data=options["package_data"],
    # Only TensorFlow can load a SavedModel.
    exclude_package_data={"keras_uncertainty.exported_models": ["*/savedmodel/*"]},
    entry_points=options["entry_points"],
    install_requires=[requirement_of[name] for name in REQUIRED],
    extras_require=extras,
)
