"""Headrace's input pipelines, in a training loop.

loader = headrace.load("train.yaml", set={"data": "photos"}, framework="torch")
for epoch in range(90):
    for batch in loader:
        step(batch["image"], batch["label"])
"""

from headrace import keras, ray
from headrace.errors import DataError, Error, PipelineError, PipelineWarning
from headrace.lib._engine import version as __version__
from headrace.loader import Batch, Loader, load

__all__ = [
    "Batch",
    "DataError",
    "Error",
    "Loader",
    "PipelineError",
    "PipelineWarning",
    "__version__",
    "keras",
    "load",
    "ray",
]
