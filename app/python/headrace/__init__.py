"""Headrace's input pipelines, in a training loop.

loader = headrace.load("train.yaml", set={"data": "photos"}, framework="torch")
for epoch in range(90):
    for batch in loader:
        step(batch["image"], batch["label"])

A pipeline can also be built here, as in headrace.image_folder("photos").shuffle("all").map(augment).batch(256), or be
taken from a DataLoader by headrace.from_torch().
"""

from typing import TYPE_CHECKING, Any

from headrace import fn, keras, ray
from headrace.errors import DataError, Error, PipelineError, PipelineWarning
from headrace.lib._engine import version as __version__
from headrace.loader import Batch, Loader, load
from headrace.pipeline import Pipeline, from_dataset
from headrace.pipeline import open as open
from headrace.sources import *  # noqa: F403

if TYPE_CHECKING:
    from headrace.pytorch.translation import TorchPipeline


def from_torch(data_loader: Any) -> "TorchPipeline":
    """The pipeline that does what a DataLoader does. Its loader() gives the same batches, and verify() shows it."""
    from headrace.pytorch.translation import TorchPipeline

    return TorchPipeline(data_loader)


# The sources are left out, so that `from headrace import *` hides none of Python's open, range and zip.
__all__ = [
    "Batch",
    "DataError",
    "Error",
    "Loader",
    "Pipeline",
    "PipelineError",
    "PipelineWarning",
    "__version__",
    "fn",
    "from_dataset",
    "from_torch",
    "keras",
    "load",
    "ray",
]
