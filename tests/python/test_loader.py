"""The loader's epochs, batches, state and errors."""

import itertools
import json
import operator
import pickle
import random
import re
import time
from pathlib import Path

import headrace
import numpy as np
import pytest

SHUFFLED = """
    numbers: {type: range, stop: 23}
    mixed: {type: shuffle, input: numbers, buffer_size: 8}
    noisy: {type: map, input: mixed, fn: 'lambda x: x * 1000 + random_int(0, 1000)'}
    odd: {type: filter, input: noisy, fn: 'lambda x: x % 7 != 0'}
    batches: {type: batch, input: odd, batch_size: 3}
    ahead: {type: prefetch, input: batches}
    train: {type: consumer, input: ahead, step_ms: 60000, epochs: 3}"""


def values(batches):
    return [batch["value"].tolist() for batch in batches]


@pytest.fixture
def shuffled(pipeline):
    return pipeline(SHUFFLED)


@pytest.fixture
def epochs(shuffled):
    loader = headrace.load(shuffled)
    return [values(loader) for _ in range(4)]


def test_each_loop_is_the_command_lines_next_epoch(shuffled, epochs, printed):
    assert epochs[0] != epochs[1]
    assert sum(epochs[:3], []) == [element["value"] for element in printed(shuffled, "--set=train.step_ms=0")]


def test_a_break_ends_the_epoch_but_an_unused_iterator_does_not(shuffled, epochs):
    loader = headrace.load(shuffled)
    iter(loader)
    for batch in loader:
        assert (loader.epoch, batch["value"].tolist()) == (0, epochs[0][0])
        break
    assert loader.epoch == 1
    assert values(loader) == epochs[1]


def test_set_epoch_chooses_the_next_loop(shuffled, epochs):
    loader = headrace.load(shuffled)
    for epoch in (2, 2, 0):
        loader.set_epoch(epoch)
        next(iter(loader))
        loader.set_epoch(epoch)
        assert values(loader) == epochs[epoch]
    assert values(loader) == epochs[1]


def test_a_newer_loop_ends_an_older_one_loudly(shuffled, epochs):
    loader = headrace.load(shuffled)
    older, newer = iter(loader), iter(loader)
    next(older)
    first = next(newer)
    with pytest.raises(headrace.Error, match="another loop"):
        next(older)
    del older
    assert values([first, *newer]) == epochs[1]
    assert next(newer, None) is None


def test_it_resumes_after_any_batch_and_at_an_epochs_end(shuffled, epochs):
    loader = headrace.load(shuffled)
    stops = [(loader.state_dict(), 0, 0)]
    for epoch in range(2):
        stops += [(loader.state_dict(), epoch, taken) for taken, _ in enumerate(loader, 1)]
        stops.append((loader.state_dict(), epoch + 1, 0))
    for state, epoch, taken in stops:
        resumed = headrace.load(shuffled, threads=1)
        resumed.load_state_dict(json.loads(json.dumps(state, sort_keys=True)))
        assert resumed.state_dict() == state
        is_last = taken == len(epochs[epoch])
        assert resumed.epoch == epoch + is_last
        if taken % 2 or is_last:
            resumed.set_epoch(epoch)
        assert [values(resumed), values(resumed)] == [epochs[epoch][taken:], epochs[epoch + 1]]


def test_the_state_after_a_break_stands_at_the_last_batch(shuffled, epochs, printed, tmp_path):
    loader = headrace.load(shuffled)
    values(itertools.islice(loader, 2))
    state = loader.state_dict()
    loader.load_state_dict(state)
    assert values(loader) == epochs[0][2:]
    (tmp_path / "saved").write_text(state["checkpoint"])
    rest = printed(shuffled, "--resume", tmp_path / "saved", "--epochs=1", "--set=train.step_ms=0")
    assert [element["value"] for element in rest] == epochs[0][2:]


def test_a_state_of_version_1_still_loads(shuffled, epochs):
    stored = json.loads((Path(__file__).parent / "version_1/state.json").read_text())
    loader = headrace.load(shuffled)
    loader.load_state_dict(stored)
    loader.load_state_dict(loader.state_dict())
    assert [values(loader), values(loader)] == [epochs[1][2:], epochs[2]]


def test_a_state_from_something_else_is_refused(shuffled):
    state = headrace.load(shuffled).state_dict()
    with pytest.raises(headrace.PipelineError, match="drop_remainder of batches was not set, and is now true"):
        headrace.load(shuffled, set={"batches.drop_remainder": True}).load_state_dict(state)
    for wrong, message in [
        ({}, "did not come from"),
        (state | {"version": 3}, "later Headrace"),
        (state | {"checkpoint": state["checkpoint"][:-9]}, "damaged"),
    ]:
        with pytest.raises(headrace.PipelineError, match=message):
            headrace.load(shuffled).load_state_dict(wrong)


def test_one_run_spans_the_epochs_with_the_loop_as_consumer(pipeline):
    loader = headrace.load(
        pipeline("""
            numbers: {type: range, stop: 4}
            counted:
              type: map
              input: numbers
              fn: |
                def counted(x):
                    count("made")
                    return x
            kept: {type: cache, input: counted}""")
    )
    for _ in range(3):
        for _batch in loader:
            time.sleep(0.005)
    loader.close()
    report = loader.report()
    assert report["counters"] == {"made": 4}
    assert [epoch["elements"] for epoch in report["epochs"]] == [4, 4, 4]
    assert report["nodes"]["consumer"]["self_seconds"] >= 12 * 0.005
    for use in (list, headrace.Loader.state_dict):
        with pytest.raises(headrace.Error, match="closed"):
            use(loader)


def test_types_and_shapes(pipeline):
    types = ["bool", "uint8", "int8", "int16", "uint16", "int32", "int64", "float16", "float32", "float64"]
    casts = ", ".join(f'"{name}": {name}(x)' for name in types)
    file = pipeline(f"""
        numbers: {{type: range, stop: 4}}
        cast: {{type: map, input: numbers, fn: 'lambda x: {{{casts}, "text": f"{{x}}\\0", "none": zeros([0, 3])}}'}}
        batches: {{type: batch, input: cast, batch_size: 2}}""")
    element, batch = list(headrace.load(file, node="cast"))[1], next(iter(headrace.load(file)))
    assert list(batch) == [*types, "text", "none"]
    for name in types:
        assert (element[name].dtype, element[name].shape, element[name]) == (name, (), 1)
        assert (batch[name].dtype, batch[name].tolist()) == (name, [0, 1])
    assert element["text"] == b"1\0"
    assert (batch["text"].dtype, batch["text"].tolist()) == (object, [b"0\0", b"1\0"])
    assert batch["none"].shape == (2, 0, 3)


def test_a_batch_is_not_copied_and_outlives_its_loader(pipeline):
    file = pipeline("""
        numbers: {type: range, stop: 8}
        rows: {type: map, input: numbers, num_parallel_calls: 1, fn: 'lambda x: ones([250000]) * x'}
        batches: {type: batch, input: rows, batch_size: 8}""")
    with headrace.load(file) as loader:
        (batch,) = loader
    assert loader.report()["counted_peak_bytes"] < 1.5 * batch["value"].nbytes
    assert not batch["value"].flags.owndata
    del loader
    assert batch["value"][:, -1].tolist() == list(range(8))


def test_writing_to_a_batch_changes_nothing_else(pipeline, printed, tmp_path):
    np.save(tmp_path / "rows.npy", np.arange(24).reshape(12, 2))
    np.arange(40).tofile(tmp_path / "tokens.bin")
    sources = [
        "type: npy, path: rows.npy",
        "type: binary, path: tokens.bin, dtype: int64, length: 4, stride: 1",
        "type: values, fields: {value: [[1, 2], [3, 4], [5, 6]]}",
    ]
    stages = [
        "type: cache",
        "type: cache, path: cached",
        "type: repeat, count: 2",
        "type: prefetch",
        "type: batch, batch_size: 2",
        "type: shuffle, buffer_size: 3",
        """type: map, fn: 'lambda value: {"value": value, "twin": value, "view": value[1:]}'""",
        """type: map, fn: 'lambda value: {"value": value, "constant": arange(3)}'""",
    ]
    dice = random.Random(1)
    for _ in range(40):
        chain = [dice.choice(sources), *dice.sample(stages, dice.randrange(4))]
        lines = [f"n{place}: {{{node}{f', input: n{place - 1}' if place else ''}}}" for place, node in enumerate(chain)]
        file = pipeline("\n".join(lines))
        seen = []
        with headrace.load(file) as loader:
            for batch in itertools.chain(loader, loader, loader):
                seen.append({})
                for name, array in batch.items():
                    seen[-1][name] = array.tolist()
                    array[...] = -1
        assert seen == printed(file, "--epochs=3"), lines


def test_len_is_exact_or_refused(pipeline):
    file = pipeline("""
        numbers: {type: range, stop: 10}
        batches: {type: batch, input: numbers, batch_size: 4}
        some: {type: filter, input: numbers, fn: 'lambda x: x > 3'}
        lenient: {type: map, input: numbers, fn: 'lambda x: 9 // x', on_error: skip}
        endless: {type: repeat, input: lenient}
        fixed: {type: take, input: endless, count: 30}""")
    assert [len(headrace.load(file, node=node)) for node in ("batches", "fixed")] == [3, 30]
    for node in ("some", "lenient", "endless"):
        loader = headrace.load(file, node=node)
        assert loader
        with pytest.raises(TypeError, match="no len"):
            len(loader)
    lenient = headrace.load(file, node="lenient")
    assert operator.length_hint(lenient) == 10
    with pytest.warns(headrace.PipelineWarning, match="lenient: skipped .*by zero"):
        assert len(list(lenient)) == 9


def test_settings_classes_and_a_change_of_folder(pipeline, tmp_path, monkeypatch):
    for name in ("photos/dog/1.png", "photos/cat/2.png"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(name)
    pipeline(
        """
        files: {type: image_folder, path: photos}
        named: {type: map, input: files, fn: 'lambda image: {"image": image, "sum": sum(terms) if add else 0}'}""",
        top="variables: {terms: [0], add: false}",
    )
    monkeypatch.chdir(tmp_path)
    loader = headrace.load("pipeline.yaml", set={"terms": np.array([1, 2]), "add": True}, memory_budget="1.5 GB")
    chosen = headrace.load("pipeline.yaml", set={"files.path": Path("photos"), "files.classes": ["dog"]})
    monkeypatch.chdir("/")
    assert (loader.classes, chosen.classes) == (["cat", "dog"], ["dog"])
    assert [(each["image"], each["sum"]) for each in loader] == [(b"photos/cat/2.png", 3), (b"photos/dog/1.png", 3)]
    assert [each["image"] for each in chosen] == [b"photos/dog/1.png"]


def test_the_seed_is_the_command_lines(shuffled, printed):
    expected = printed(shuffled, "--seed=-5", "--epochs=1", "--set=train.step_ms=0")
    assert values(headrace.load(shuffled, seed=-5)) == [element["value"] for element in expected]


@pytest.mark.parametrize(
    "wrong",
    [{"framework": "mxnet"}, {"threads": 0}, {"seed": 1.5}, {"memory_budget": "lots"}, {"set": {"x": object()}}],
)
def test_a_wrong_argument_is_named(shuffled, wrong):
    with pytest.raises((TypeError, ValueError), match=f"^{next(iter(wrong))} "):
        headrace.load(shuffled, **wrong)


@pytest.mark.parametrize(
    ("nodes", "error", "status"),
    [
        ("a: {type: range, stpo: 3}\nb: {type: bacth, input: a}", headrace.PipelineError, 2),
        ("a: {type: range", headrace.PipelineError, 2),
        ("a: {type: csv, path: absent.csv}", headrace.DataError, 1),
        ("a: {type: range, stop: 3}\nb: {type: map, input: a, fn: 'lambda x: 4 // (2 - x)'}", headrace.DataError, 1),
    ],
)
def test_errors_have_the_command_lines_words(pipeline, cli, nodes, error, status):
    file = pipeline(nodes)
    expected = cli("print", file, status=status)
    delivered = []
    with pytest.raises(error) as raised:
        for element in headrace.load(file):
            delivered.append(element)
    assert str(raised.value) == expected.stderr.strip()
    assert len(delivered) == len(expected.stdout.splitlines())
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(headrace.PipelineError, match=re.escape(str(tmp_path / "absent.yaml"))):
        headrace.load(tmp_path / "absent.yaml")


def test_the_checks_warnings_point_at_the_caller(pipeline):
    file = pipeline("""
        numbers: {type: range, stop: 4}
        mixed: {type: shuffle, input: numbers, buffer_size: all}
        some: {type: take, input: mixed, count: 2}""")
    with pytest.warns(headrace.PipelineWarning, match="keeps other elements") as given:
        headrace.load(file)
    assert [warning.filename for warning in given] == [__file__]


def test_dlpack_copies_only_when_asked(pipeline):
    file = pipeline("a: {type: range, stop: 3}\nb: {type: batch, input: a, batch_size: 3}")
    tensor = next(iter(headrace.load(file, framework="dlpack")))["value"]

    class Copied:
        __dlpack_device__ = tensor.__dlpack_device__

        def __dlpack__(self, **_):
            return tensor.__dlpack__(copy=True)

    shared, copied = np.from_dlpack(tensor), np.from_dlpack(Copied())
    np.asarray(tensor)[0] = 9
    assert (shared.tolist(), copied.tolist()) == ([9, 1, 2], [0, 1, 2])
