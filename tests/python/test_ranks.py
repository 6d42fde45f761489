"""Ranks, as launchers start them."""

import functools
import http.server
import itertools
import json
import os
import random
import runpy
import threading
import warnings

import headrace
import numpy as np
import pytest

LAUNCHERS = [
    ("RANK", "WORLD_SIZE"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("LOCAL_RANK", "WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
]


@pytest.mark.parametrize(("index", "count"), LAUNCHERS)
def test_shard_needs_no_configuration(pipeline, printed, index, count):
    file = pipeline("""
        numbers: {type: range, stop: 5}
        mine: {type: shard, input: numbers}""")
    shares = [printed(file, env=os.environ | {index: str(rank), count: "2"}) for rank in range(2)]
    assert [[element["value"] for element in share] for share in shares] == [[0, 2, 4], [1, 3, 0]]


SLURM = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "8", "SLURM_PROCID": "0"}
SHELLS = {
    "sbatch": SLURM,
    "salloc": SLURM | {"SLURM_STEP_ID": "4294967290", "SLURM_STEP_NUM_TASKS": "1"},
    "srun --pty": SLURM
    | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "8", "SLURM_PTY_PORT": "4242", "PMI_RANK": "0", "PMI_SIZE": "8"},
    "srun -n 1": SLURM | {"SLURM_STEP_ID": "3", "SLURM_STEP_NUM_TASKS": "1"},
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_slurm_shell_is_one_rank(pipeline, printed, shell):
    file = pipeline("numbers: {type: range, stop: 16}\nmine: {type: shard, input: numbers}")
    assert len(printed(file, env=os.environ | SHELLS[shell])) == 16
    mpiexec = {"PMI_RANK": "1", "PMI_SIZE": "4", "MPI_LOCALNRANKS": "4"}
    assert len(printed(file, env=os.environ | SHELLS[shell] | mpiexec)) == 4


@pytest.mark.frameworks
def test_the_tf_data_export_agrees_about_slurm_and_the_other_launchers(root, monkeypatch):
    launched = runpy.run_path(str(root / "engine/export/templates/tf_stages.py"))["launched"]
    step = SLURM | {"SLURM_STEP_ID": "0", "SLURM_PROCID": "5"}
    launches = [({index: "1", count: "2"}, (1, 2)) for index, count in LAUNCHERS if index != "LOCAL_RANK"]
    for variables, expected in [*((shell, (0, 1)) for shell in SHELLS.values()), (step, (5, 8)), *launches]:
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            assert launched() == headrace.lib._engine.launched_rank() == expected


@pytest.mark.parametrize(
    "variables",
    [
        {"LOCAL_WORLD_SIZE": "4"},
        {"MASTER_ADDR": "127.0.0.1", "WORLD_SIZE": "4", "LOCAL_RANK": "0"},
        {"OMPI_COMM_WORLD_LOCAL_SIZE": "4"},
        {"MPI_LOCALNRANKS": "4"},
        {"SLURM_STEP_ID": "0", "SLURM_STEP_TASKS_PER_NODE": "8(x2),4,3", "SLURM_NODEID": "2"},
    ],
)
def test_ranks_share_the_machine(pipeline, cli, tmp_path, variables):
    file = pipeline("a: {type: range, stop: 9}\nb: {type: map, input: a, fn: 'lambda x: x', num_parallel_calls: 1024}")

    def taken(extra):
        cli("run", file, "--trace", tmp_path / "trace", env=os.environ | extra)
        report = json.loads((tmp_path / "trace").read_text())["headrace"]["report"]
        return [report["nodes"][1]["parallelism"], report["memory_budget"]]

    threads, memory = taken({})
    assert taken(variables) == [-(-threads // 4), memory // 4]


@pytest.fixture
def as_rank(monkeypatch):
    """as_rank(1, 4, file) is the loader of rank 1 of 4, and the warnings of loading it."""

    def load(rank, ranks, file, **options):
        monkeypatch.setenv("RANK", str(rank))
        monkeypatch.setenv("WORLD_SIZE", str(ranks))
        with warnings.catch_warnings(record=True) as given:
            warnings.simplefilter("always")
            return headrace.load(file, **options), "\n".join(str(each.message) for each in given)

    return load


@pytest.fixture
def served(tmp_path):
    """The address of tmp_path on loopback, and the set of names that have been fetched from it."""
    fetched = set()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            fetched.add(self.path.lstrip("/"))
            super().do_GET()

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", fetched
        server.shutdown()


def write_arrays(folder, lengths):
    """The numbers from 0, over several .npy files."""
    for old in folder.glob("*.npy"):
        old.unlink()
    for number, part in enumerate(np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])):
        np.save(folder / f"{number}.npy", part)


def values(loader):
    return [int(element["value"]) for element in loader]


def test_a_loader_keeps_the_launchers_rank_that_it_was_loaded_with(pipeline, as_rank):
    file = pipeline("numbers: {type: range, stop: 4}\nmine: {type: shard, input: numbers}")
    loaders = [as_rank(rank, 2, file)[0] for rank in range(2)]
    assert [values(loader) for loader in loaders] == [[0, 2], [1, 3]]


def test_on_lightnings_later_machines_the_rank_has_to_come_from_torch(pipeline, monkeypatch):
    for name, value in {"WORLD_SIZE": "4", "NODE_RANK": "1", "LOCAL_RANK": "0"}.items():
        monkeypatch.setenv(name, value)
    loader = headrace.load(pipeline("numbers: {type: range, stop: 4}\nmine: {type: shard, input: numbers}"))
    with pytest.raises(headrace.PipelineError, match="start torch.distributed first") as raised:
        values(loader)
    assert raised.value.code == "unknown-rank"


def test_several_files_are_still_dealt_by_element_with_a_hint(pipeline, tmp_path, as_rank):
    write_arrays(tmp_path, [3, 4])
    file = pipeline("rows: {type: npy, path: '*.npy'}\nmine: {type: shard, input: rows}")
    loader, hint = as_rank(1, 2, file)
    assert values(loader) == [1, 3, 5, 0]
    assert "every rank reads all 2 files of rows. Set by: files" in hint
    stated, hint = as_rank(1, 2, file, set={"mine.by": "elements"})
    stated.load_state_dict(as_rank(1, 2, file)[0].state_dict())
    assert (values(stated), hint) == ([1, 3, 5, 0], "")
    with pytest.raises(headrace.PipelineError, match="was 1 of 2, and is now 1 of 2 by files"):
        as_rank(1, 2, file, set={"mine.by": "files"})[0].load_state_dict(loader.state_dict())


@pytest.mark.parametrize("shuffled", [False, True])
def test_counted_files_are_cut_into_even_stretches(pipeline, tmp_path, as_rank, shuffled):
    dice = random.Random(1)
    file = pipeline("""
        rows: {type: npy, path: '*.npy'}
        mine: {type: shard, input: rows, by: files}
        mixed: {type: shuffle, input: mine, buffer_size: all}""")
    for _ in range(25):
        ranks, even = dice.randint(2, 5), dice.choice(["off", "drop", "pad"])
        lengths = [ranks] + [dice.randrange(6) for _ in range(dice.randrange(4))]
        dice.shuffle(lengths)
        write_arrays(tmp_path, lengths)
        total = sum(lengths)
        for rank, own in enumerate(np.array_split(np.arange(total), ranks)):
            size = {"off": len(own), "drop": total // ranks, "pad": -(-total // ranks)}[even]
            loader, _ = as_rank(rank, ranks, file, node="mixed" if shuffled else "mine", set={"mine.even": even})
            expected, whole = np.resize(own, size).tolist(), values(loader)
            assert len(loader) == size
            assert sorted(whole) == sorted(expected) if shuffled else whole == expected
            loader.set_epoch(0)
            taken = values(itertools.islice(loader, dice.randint(1, size)))
            loader.load_state_dict(loader.state_dict())
            loader.set_epoch(0)
            assert taken + values(loader) == whole


@pytest.mark.parametrize(
    "nodes",
    [
        """
        lines: {type: text_lines, path: '${site}/{0..4}.txt'}
        mine: {type: shard, input: lines, by: files}""",
        """
        names: {type: values, fields: {name: [0.txt, 1.txt, 2.txt, 3.txt, 4.txt]}}
        mine: {type: shard, input: names, even: off}
        lines: {type: text_lines, path: '${site}/${item.name}'}
        mixed: {type: interleave, input: mine, each: lines, cycle_length: 1}""",
    ],
)
@pytest.mark.filterwarnings("ignore:.*different numbers of steps")
def test_a_rank_fetches_only_its_own_files(pipeline, tmp_path, as_rank, served, nodes):
    site, fetched = served
    for number in range(5):
        (tmp_path / f"{number}.txt").write_text(f"{number}\n" * (number + 1))
    loader, _ = as_rank(1, 2, pipeline(nodes, top=f"variables: {{site: '{site}'}}"))
    assert [int(element["line"]) for element in loader] == [1, 1, 3, 3, 3, 3]
    assert fetched - {"0.txt"} == {"1.txt", "3.txt"}  # the check reads the start of a source's first file


def test_whole_files_resume_and_warn_unless_the_count_is_fixed(pipeline, tmp_path, as_rank):
    for number in range(4):
        (tmp_path / f"{number}.txt").write_text("".join(f"{number}{line}\n" for line in range(3)))
    file = pipeline("""
        lines: {type: text_lines, path: '*.txt'}
        mine: {type: shard, input: lines, by: files}
        again: {type: repeat, input: mine}
        fixed: {type: take, input: again, count: 8}""")
    with pytest.warns(headrace.PipelineWarning, match="whole files.*different numbers of steps"):
        assert len(list(as_rank(1, 2, file, node="mine")[0])) == 6
    loader, hint = as_rank(1, 2, file)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        lines = [(int(element["line"]), loader.state_dict()) for element in loader]
    assert (hint, [line for line, _ in lines]) == ("", [10, 11, 12, 30, 31, 32, 10, 11])
    for taken, (_, state) in enumerate(lines, 1):
        loader.load_state_dict(state)
        loader.set_epoch(0)
        assert [int(element["line"]) for element in loader] == [line for line, _ in lines[taken:]]


def test_fewer_files_than_ranks(pipeline, tmp_path, as_rank):
    (tmp_path / "a.txt").write_text("0\n1\n2\n")
    (tmp_path / "b.txt").write_text("3\n4\n")
    file = pipeline("""
        lines: {type: text_lines, path: '*.txt'}
        mine: {type: shard, input: lines, by: files}
        names: {type: list_files, pattern: '*.txt'}
        my_names: {type: shard, input: names}""")
    for rank, lines in enumerate([[0, 3], [1, 4], [2, 0]]):
        loader, hint = as_rank(rank, 3, file, node="mine")
        assert [int(element["line"]) for element in loader] == lines
        assert "lines has only 2 files for 3 ranks" in hint
    loader, hint = as_rank(2, 3, file, node="my_names")
    assert [element["path"] for element in loader] == [b"a.txt"]
    assert "several ranks get the same one. If they are files, shard their records" in hint


def test_by_files_says_where_it_cannot_work(pipeline, tmp_path, as_rank):
    write_arrays(tmp_path, [3, 4])
    late = pipeline("""
        rows: {type: npy, path: '*.npy'}
        mixed: {type: shuffle, input: rows, buffer_size: 4}
        mine: {type: shard, input: mixed, by: files}""")
    assert "unless this shard comes straight after rows" in as_rank(0, 2, late)[1]
    zipped = pipeline("""
        rows: {type: npy, path: '*.npy'}
        numbers: {type: range, stop: 7, field: number}
        my_rows: {type: shard, input: rows, by: files}
        my_numbers: {type: shard, input: numbers}
        pairs: {type: zip, inputs: [my_rows, my_numbers]}""")
    with pytest.raises(headrace.PipelineError, match="my_rows has by: files, so these inputs may not line up"):
        headrace.load(zipped)


@pytest.mark.frameworks
def test_parquet_stretches_start_and_end_within_row_groups(pipeline, tmp_path, as_rank):
    import pyarrow.parquet

    for name, rows in {"a": range(10), "b": range(0), "c": range(10, 23)}.items():
        table = pyarrow.table({"value": pyarrow.array(rows, "int64")})
        pyarrow.parquet.write_table(table, tmp_path / f"{name}.parquet", row_group_size=4)
    file = pipeline("rows: {type: parquet, path: '*.parquet'}\nmine: {type: shard, input: rows, by: files, even: off}")
    for ranks in range(1, 9):
        shares = [values(as_rank(rank, ranks, file)[0]) for rank in range(ranks)]
        assert shares == [part.tolist() for part in np.array_split(np.arange(23), ranks)]
