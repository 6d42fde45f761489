"""The example in resources/training."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torchrun

pytestmark = pytest.mark.frameworks


@pytest.fixture
def script(root):
    return root / "resources" / "training" / "fashion_mnist.py"


def output_of(*command):
    result = subprocess.run(command, env=torchrun.environment(), capture_output=True, text=True, timeout=1200)
    assert result.returncode == 0, result.stderr
    assert "PipelineWarning" not in result.stderr
    return result.stdout


def last_epoch(output):
    accuracy, checksums = re.search(r"^epoch 5: test accuracy ([\d.]+)%, checksum (.*)$", output, re.M).groups()
    return float(accuracy), checksums.split()


def test_alone(script):
    assert last_epoch(output_of(sys.executable, script))[0] >= 88


def test_under_torchrun_with_and_without_a_kill(script, tmp_path):
    accuracy, checksums = last_epoch(output_of(*torchrun.COMMAND, script))
    assert accuracy >= 88
    assert len(set(checksums)) == 2

    command = [*torchrun.COMMAND, script, "--checkpoint", tmp_path / "saved.pt"]
    with subprocess.Popen(command, env=torchrun.environment()) as launcher:
        while not (tmp_path / "saved.pt").exists():
            assert launcher.poll() is None
            time.sleep(0.1)
        ranks = Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
    assert launcher.returncode != 0
    resumed = output_of(*command)
    assert "going on from step" in resumed
    assert last_epoch(resumed) == (accuracy, checksums)
