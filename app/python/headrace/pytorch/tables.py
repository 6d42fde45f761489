"""Columns in memory as a source."""

import contextlib
import hashlib
import os
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from headrace import sources
from headrace.pipeline import Pipeline

_DAYS_KEPT = 30


def table(columns: Mapping[str, Any], name: str) -> Pipeline:
    """They go into a file in the user's cache. It is named by its contents and has no time of its own, so a checkpoint
    finds it unchanged in a later run and on every rank."""
    arrays: dict[str, Any] = {key: np.ascontiguousarray(values) for key, values in columns.items()}
    digest = hashlib.sha256()
    for key, values in arrays.items():
        digest.update(f"{key} {values.dtype} {values.shape}".encode())
        digest.update(values.view(np.uint8))
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "headrace/tables"
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    path = folder / f"{digest.hexdigest()[:32]}.npz"
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
            np.savez(draft, **arrays)
        os.utime(draft.name, (0, 0))
        os.replace(draft.name, path)
    os.utime(path, (0, 0))  # which sets its time of change
    for old in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if old.stat().st_ctime < time.time() - _DAYS_KEPT * 86400:
                old.unlink()
    return sources.npy(path, name=name)
