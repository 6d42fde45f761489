"""What releases stored. The files in version_1 and version_2 are never to be made again."""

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


def values(elements):
    return [element["value"] for element in elements]


def test_an_endless_take_finishes_its_epoch_as_it_began_and_then_goes_on(printed, stored):
    """windows.json is the pass that the third epoch took its three from."""
    file, place = stored / "windows.yaml", stored / "windows.checkpoint"
    before = json.loads((stored / "windows.json").read_text())
    assert (
        values(printed(file, "--resume", place, "--limit", 3, "--epochs", 9, "--checkpoint", stored / "next"))
        == before[1:4]
    )
    assert values(printed(file, "--resume", stored / "next", "--limit", 3, "--epochs", 9)) == before[4:7]


def test_a_shard_that_padded_finishes_its_epoch_so(printed, stored):
    before = json.loads((stored / "padded.json").read_text())
    after = values(
        printed(stored / "padded.yaml", "--rank=1/2", "--resume", stored / "padded.checkpoint", "--epochs", 2)
    )
    assert after[:2] == before[1:]
    assert sorted(sum(after[2:], [])) == list(range(1, 13, 2))


def test_a_version_2_checkpoint_resumes_behind_an_interleave(printed):
    folder = Path(__file__).with_name("version_2")
    after = printed(folder / "woven.yaml", "--resume", folder / "woven.checkpoint")
    assert values(after) == json.loads((folder / "woven.json").read_text())


def test_a_half_written_folder_of_shards_is_finished(cli, printed, pipeline, tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("version_2"), tmp_path / "stored")
    first = (folder / "half/shard-00000.tfrecord").stat().st_ino
    cli("write", folder / "slow.yaml", "--to", "tfrecord", "-o", folder / "half", "--shard-size", 100)
    assert (folder / "half/shard-00000.tfrecord").stat().st_ino == first
    records = pipeline('rows: {type: tfrecord, path: "stored/half/*.tfrecord", features: {value: int64}}')
    assert values(printed(records)) == list(range(12))


def keys_of(value, path=""):
    if isinstance(value, list):
        return keys_of(value[0], path) if value else set()
    if not isinstance(value, dict):
        return {path}
    return set().union(*(keys_of(member, f"{path}/{key}") for key, member in value.items()))


def test_a_report_keeps_its_keys(cli, stored):
    report = json.loads(cli("run", stored / "pipeline.yaml", "--report", "-").stdout)
    assert keys_of(json.loads((stored / "report.json").read_text())) <= keys_of(report)
