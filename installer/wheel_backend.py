"""What pip calls to build the Python package: scikit-build-core, and then auditwheel, which copies the system's
libraries into the wheel under names of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build

build_sdist = build.build_sdist
get_requires_for_build_sdist = build.get_requires_for_build_sdist
get_requires_for_build_wheel = build.get_requires_for_build_wheel


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    # These use the system's pip, which an isolated build hides.
    plain = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    plain["PATH"] = f"{os.defpath}:{plain['PATH']}"
    for script in ("arrow.sh", "cuda_wheels.sh", "nanobind.sh"):
        subprocess.run([Path(__file__).with_name(script)], env=plain, check=True)
    os.environ.setdefault("CXX", "c++")  # as CMake alone would choose, so that ccache knows it

    with tempfile.TemporaryDirectory() as bare, tempfile.TemporaryDirectory() as repaired:
        built = Path(bare, build.build_wheel(bare, config_settings))
        subprocess.run([sys.executable, "-m", "auditwheel", "repair", "-w", repaired, built], check=True)
        (wheel,) = Path(repaired).iterdir()
        Path(wheel_directory, wheel.name).write_bytes(wheel.read_bytes())
    return wheel.name
