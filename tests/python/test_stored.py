"""What earlier releases stored. The files in version_1 are never to be made again."""

import json
import shutil
from pathlib import Path

import pytest


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version_1"), tmp_path / "stored")


def test_a_pipeline_with_its_statistics_gives_the_same_elements(cli, stored):
    assert cli("print", stored / "pipeline.yaml").stdout == (stored / "elements.jsonl").read_text()


def test_half_counted_statistics_go_on(cli, stored):
    command = ["stats", stored / "pipeline.yaml", "--node", "drawn", "-o", "-"]
    assert cli(*command, "--resume", stored / "half.checkpoint").stdout == cli(*command).stdout


def keys_of(value, path=""):
    if isinstance(value, list):
        return keys_of(value[0], path) if value else set()
    if not isinstance(value, dict):
        return {path}
    return set().union(*(keys_of(member, f"{path}/{key}") for key, member in value.items()))


def test_a_report_keeps_its_keys(cli, stored):
    report = json.loads(cli("run", stored / "pipeline.yaml", "--report", "-").stdout)
    assert keys_of(json.loads((stored / "report.json").read_text())) <= keys_of(report)
