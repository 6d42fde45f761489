"""Ranks, as launchers start them."""

import os

import pytest

LAUNCHERS = [
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
]


@pytest.mark.parametrize(("index", "count"), LAUNCHERS)
def test_shard_needs_no_configuration(pipeline, printed, index, count):
    file = pipeline("""
        numbers: {type: range, stop: 5}
        mine: {type: shard, input: numbers}""")
    shares = [printed(file, env=os.environ | {index: str(rank), count: "2"}) for rank in range(2)]
    assert [[element["value"] for element in share] for share in shares] == [[0, 2, 4], [1, 3, 0]]
