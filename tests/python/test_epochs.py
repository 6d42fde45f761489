"""An endless input is one stream, over all epochs."""

import json

import headrace
import pytest

pytestmark = pytest.mark.filterwarnings("error")

WINDOWS = """
    numbers: {type: range, stop: 5}
    endless: {type: repeat, input: numbers}
    some: {type: take, input: endless, count: 3}
"""
# Documents of unequal length, packed: every node on the way has to find its place again.
PACKED = """
    lines: {type: text_lines, path: lines.txt}
    mixed: {type: shuffle, input: lines, buffer_size: 7}
    endless: {type: repeat, input: mixed}
    documents: {type: map, input: endless, fn: 'lambda line: {"value": full(1 + len(line), to_number(line, "int64"))}'}
    tokens: {type: unbatch, input: documents}
    sequences: {type: batch, input: tokens, batch_size: 4}
    some: {type: take, input: sequences, count: 9}
    ahead: {type: prefetch, input: some}
"""


def epochs(loader, count):
    return [[element["value"].tolist() for element in loader] for _ in range(count)]


def test_a_take_goes_on_unless_it_restarts(pipeline, printed):
    file = pipeline(WINDOWS)
    assert epochs(headrace.load(file), 3) == [[0, 1, 2], [3, 4, 0], [1, 2, 3]]
    assert [element["value"] for element in printed(file, "--epochs", 2)] == [0, 1, 2, 3, 4, 0]
    assert epochs(headrace.load(file, set={"some.restart": True}), 2) == [[0, 1, 2]] * 2


def test_a_far_epoch_is_found_without_reading_up_to_it(pipeline):
    loader = headrace.load(pipeline(WINDOWS))
    loader.set_epoch(10**15 + 1)
    assert epochs(loader, 1) == [[3, 4, 0]]


def test_only_epochs_continue(pipeline):
    twice = pipeline(WINDOWS + "    twice: {type: repeat, input: some, count: 2}")
    assert epochs(headrace.load(twice), 2) == [[0, 1, 2] * 2, [3, 4, 0] * 2]
    items = pipeline(
        WINDOWS
        + "    items: {type: range, stop: 2}\n    both: {type: interleave, input: items, each: some, cycle_length: 1}"
    )
    assert epochs(headrace.load(items), 2) == [[0, 1, 2] * 2, [3, 4, 0] * 2]


def test_packed_text_covers_its_corpus_and_resumes_anywhere(pipeline, tmp_path, printed):
    (tmp_path / "lines.txt").write_text("".join(f"{number}\n" for number in range(60)))
    file = pipeline(PACKED)
    stream = [element["value"] for element in printed(file, "--node", "sequences", "--limit", 54)]
    assert {token for sequence in stream for token in sequence} == set(range(60))
    loader, states, seen = headrace.load(file), [], []
    for _ in range(6):
        for element in loader:
            seen.append(element["value"].tolist())
            states.append(loader.state_dict())
    assert seen == stream
    for taken in range(1, 54, 4):
        resumed = headrace.load(file)
        resumed.load_state_dict(states[taken - 1])
        assert resumed.epoch == taken // 9
        assert sum(epochs(resumed, 6 - resumed.epoch), []) == stream[taken:]
        assert [each["value"] for each in printed(file, "--epochs", 6, "--from-step", taken)] == stream[taken:]


def test_an_epoch_does_not_compute_the_earlier_ones_again(pipeline, tmp_path, cli):
    (tmp_path / "lines.txt").write_text("".join(f"{number}\n" for number in range(5000)))
    file = pipeline(
        PACKED.replace("count: 9", "count: 5000").replace("type: map,", "type: map, num_parallel_calls: 1,")
    )
    report = json.loads(cli("run", file, "--epochs", 40, "--report", "-").stdout)
    needed = 40 * 5000 * 4 / 4.8
    assert needed < report["nodes"]["documents"]["elements"] < 2 * needed


def test_a_cache_cannot_freeze_the_first_window(pipeline):
    file = pipeline(WINDOWS + "    kept: {type: cache, input: some}")
    loader = headrace.load(file)
    assert epochs(loader, 1) == [[0, 1, 2]]
    with pytest.raises(headrace.Error, match="restart: true on some") as raised:
        epochs(loader, 1)
    assert raised.value.code == "frozen-randomness"
    for setting in [{"some.restart": True}, {"kept.accept": ["frozen-randomness"]}]:
        assert epochs(headrace.load(file, set=setting), 2) == [[0, 1, 2]] * 2


@pytest.mark.parametrize("last", ["numbers", "odd"])
def test_a_state_after_the_last_batch_stands_at_the_next_epoch(pipeline, cli, tmp_path, last):
    file = pipeline("numbers: {type: range, stop: 6}\nodd: {type: filter, input: numbers, fn: 'lambda x: x % 2 == 1'}")
    loader = headrace.load(file, node=last)
    places = [json.loads(loader.state_dict()["checkpoint"]) for _ in loader]
    assert [(place["epoch"], place["elements_in_epoch"]) for place in places[-2:]] == [(0, len(places) - 1), (1, 0)]
    cli("print", file, "--node", last, "--limit", len(places), "--checkpoint", tmp_path / "place")
    assert json.loads((tmp_path / "place").read_text())["epoch"] == 1


def test_a_program_that_counts_its_own_epochs_does_not_repeat_one(pipeline):
    file = pipeline(WINDOWS)
    loader = headrace.load(file)
    state = [loader.state_dict() for _ in loader][-1]
    resumed, seen = headrace.load(file), []
    resumed.load_state_dict(state)
    for epoch in range(2):
        resumed.set_epoch(epoch)
        seen += epochs(resumed, 1)
    assert seen == [[], [3, 4, 0]]
    resumed.load_state_dict(state)
    resumed.set_epoch(0)
    assert resumed.state_dict() == state
    resumed.set_epoch(1)
    next(iter(resumed))
    resumed.set_epoch(0)
    assert epochs(resumed, 1) == [[0, 1, 2]]


def test_a_loop_of_exactly_len_steps_completes_a_cache(pipeline):
    loader = headrace.load(
        pipeline("""
        numbers: {type: range, stop: 6}
        kept: {type: cache, input: numbers}
        batches: {type: batch, input: kept, batch_size: 2}""")
    )
    for _ in range(3):
        batches = iter(loader)
        assert [next(batches)["value"][0] for _ in range(len(loader))] == [0, 2, 4]
    assert loader.report()["nodes"]["numbers"]["elements"] == 6


def test_from_step_counts_epochs_of_unknown_length(pipeline, printed):
    file = pipeline("""
        numbers: {type: range, stop: 20}
        some: {type: filter, input: numbers, fn: 'lambda x: random_uniform() < 0.5'}""")
    whole = printed(file, "--epochs", 4)
    for step in range(0, len(whole) + 2, 5):
        assert printed(file, "--epochs", 4, "--from-step", step) == whole[step:]


def test_origins_name_every_sample_of_a_batch(pipeline, printed, tmp_path):
    (tmp_path / "a.txt").write_text("1\n2\n3\n4\n5\n")
    file = pipeline("""
        lines: {type: text_lines, path: a.txt}
        mixed: {type: shuffle, input: lines, buffer_size: all}
        batches: {type: batch, input: mixed, batch_size: 2}
        kept: {type: cache, input: batches, path: kept, accept: [frozen-randomness]}""")
    lines = [element["line"] for element in printed(file)]
    origins = [element["origins"] for element in printed(file, "--origins")]
    assert [[name[-1] for name in batch] for batch in origins] == lines
    assert all("a.txt" in name for batch in origins for name in batch)
