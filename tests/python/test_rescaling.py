"""Each element once and every rank as many steps, whichever ranks and batch size a job stops and goes on with."""

import random
import warnings

import headrace
import pytest

SOURCES = {
    "counted": "numbers: {type: range, stop: %d}",
    "uncounted": "all: {type: range, stop: %d}\nnumbers: {type: filter, input: all, fn: 'lambda x: x >= 0'}",
}
SHUFFLE = "{type: shuffle, input: %s, buffer_size: 5}"
TAIL = """
same: {type: map, input: %s, fn: 'lambda x: x + 0'}
batches: {type: batch, input: same, batch_size: 1}
ahead: {type: prefetch, input: batches}"""
SHUFFLED_FIRST = f"\nmixed: {SHUFFLE % 'numbers'}\nmine: {{type: shard, input: mixed}}" + TAIL % "mine"
SHARDED_FIRST = f"\nmine: {{type: shard, input: numbers}}\nmixed: {SHUFFLE % 'mine'}" + TAIL % "mixed"


@pytest.fixture
def job(monkeypatch):
    """job(file, 3, 8) is the loaders of three ranks, with batches of eight."""

    def start(file, ranks, batch_size, state=None, **settings):
        loaders = []
        for rank in range(ranks):
            monkeypatch.setenv("RANK", str(rank))
            monkeypatch.setenv("WORLD_SIZE", str(ranks))
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                loader = headrace.load(file, set={"batches.batch_size": batch_size, **settings})
            if state:
                loader.load_state_dict(state)
            steps = [(batch["value"].tolist(), loader.state_dict()) for batch in loader]
            loaders.append(steps)
        assert len({len(steps) for steps in loaders}) == 1
        return loaders

    return start


def values(ranks, steps=None):
    return [value for rank in ranks for batch, _ in rank[:steps] for value in batch]


def test_a_rank_that_would_be_short_cuts_its_last_batch(pipeline, job):
    file = pipeline("numbers: {type: range, stop: 13}\nmine: {type: shard, input: numbers}" + TAIL % "mine")
    assert [[batch for batch, _ in rank] for rank in job(file, 2, 3)] == [
        [[0, 2, 4], [6, 8, 10], [12]],
        [[1, 3, 5], [7, 9], [11]],
    ]
    assert len(headrace.load(file, set={"batches.batch_size": 3})) == 3


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("stages", [SHUFFLED_FIRST, SHARDED_FIRST], ids=["shuffled first", "sharded first"])
def test_every_size_is_delivered_once(pipeline, job, source, stages):
    for size in range(3, 26):
        file = pipeline(SOURCES[source] % size + stages)
        for ranks, batch_size in [(2, 2), (3, 2), (3, 4)]:
            assert sorted(values(job(file, ranks, batch_size))) == list(range(size))
            whole = values(job(file, ranks, batch_size, **{"batches.drop_remainder": True}))
            assert len(whole) == len(set(whole)) == size // ranks // batch_size * batch_size * ranks


@pytest.mark.parametrize(("size", "batch_size", "expected"), [(5, 1, [0, 0, 1, 2, 3, 4]), (1, 4, [0, 0])])
def test_where_no_cut_can_do_it_it_pads_and_says_so(pipeline, job, capfd, size, batch_size, expected):
    file = pipeline(SOURCES["counted"] % size + "\nmine: {type: shard, input: numbers}" + TAIL % "mine")
    assert sorted(values(job(file, 2, batch_size))) == expected
    assert "this rank repeats one" in capfd.readouterr().err


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("rescales", [True, False])
def test_any_ranks_state_resumes_any_job(pipeline, job, source, rescales):
    dice = random.Random(1)
    for _ in range(40):
        ranks, batch_size = dice.randint(1, 4), dice.randint(2, 4)
        # Half of the sizes are those at which a batch is cut.
        size = dice.choice([dice.randint(8, 40), ranks * batch_size * dice.randint(1, 4) + dice.randrange(ranks)])
        file = pipeline(SOURCES[source] % size + (SHUFFLED_FIRST if rescales else SHARDED_FIRST))
        seen, state, repeats = [], None, 0
        for leg in range(3):
            repeats += max(0, ranks - (size - len(set(seen))))  # where fewer are left than there are ranks
            steps = job(file, ranks, batch_size, state)
            count = len(steps[0])
            taken = count if leg == 2 else dice.choice([dice.randint(1, count), max(1, count - 1)])
            seen += values(steps, taken)
            if taken == count:
                break
            state = dice.choice(steps)[taken - 1][1]
            ranks, batch_size = dice.randint(1, 4) if rescales else ranks, dice.randint(2, 4)
        assert set(seen) == set(range(size))
        assert len(seen) == size + repeats


@pytest.mark.parametrize(
    ("nodes", "steps"),
    [
        (
            "b: {type: range, stop: 9, field: b}\nits: {type: shard, input: b}\nlast: {type: zip, inputs: [mine, its]}",
            3,
        ),
        ("b: {type: range, stop: 4, field: b}\nlast: {type: zip, inputs: [mine, b]}", 2),
        ("last: {type: batch, input: mine, batch_size: 5}", 1),
        ("last: {type: take, input: mine, count: 4}", 2),
    ],
)
def test_ranks_stay_in_step_whatever_lies_before_the_batch(pipeline, job, nodes, steps):
    size = 11 if "its" in nodes else 9
    start = f"numbers: {{type: range, stop: {size}}}\nmine: {{type: shard, input: numbers}}\n"
    assert len(job(pipeline(start + nodes + "\nbatches: {type: batch, input: last, batch_size: 1}"), 2, 2)[1]) == steps


def test_no_rank_repeats_nothing_while_another_goes_on(pipeline, job):
    file = pipeline("""
        numbers: {type: range, stop: 3}
        mine: {type: shard, input: numbers}
        batches: {type: batch, input: mine, batch_size: 1, drop_remainder: true}
        endless: {type: repeat, input: batches}
        some: {type: take, input: endless, count: 3}""")
    assert job(file, 2, 2) == [[], []]


def test_a_rescaled_epoch_ends_after_its_last_batch(pipeline, job):
    file = pipeline("""
        numbers: {type: range, stop: 100}
        endless: {type: repeat, input: numbers}
        mine: {type: shard, input: endless}
        some: {type: take, input: mine, count: 7}
        batches: {type: batch, input: some, batch_size: 1}""")
    [rest] = job(file, 1, 2, job(file, 1, 1)[0][3][1])
    assert values([rest]) == [4, 5, 6]
    assert sorted(values(job(file, 2, 2, rest[-1][1]))) == list(range(7, 21))


def test_it_names_the_node_that_keeps_it_from_another_number_of_ranks(pipeline, job):
    file = pipeline(SOURCES["counted"] % 20 + SHARDED_FIRST)
    steps = job(file, 2, 3)[1]
    with pytest.raises(headrace.PipelineError, match="mine had 2 ranks, and now has 3.* through mixed") as raised:
        job(file, 3, 3, steps[0][1])
    assert raised.value.code == "cannot-resume"
    assert sorted(values(job(file, 3, 3, steps[-1][1]))) == list(range(20))


def test_an_endless_stream_is_rescaled_for_good(pipeline, job):
    file = pipeline("""
        numbers: {type: range, stop: 1000}
        endless: {type: repeat, input: numbers}
        mine: {type: shard, input: endless}
        batches: {type: batch, input: mine, batch_size: 1}
        some: {type: take, input: batches, count: 4}""")
    seen, state = [], None
    for ranks, batch_size, taken in [(2, 3, 4), (2, 3, 1), (3, 2, 3), (3, 2, 4), (1, 5, 4), (4, 1, 2), (4, 1, 2)]:
        steps = job(file, ranks, batch_size, state)
        seen += values(steps, taken)
        state = steps[-1][taken - 1][1]
    assert sorted(seen) == list(range(len(seen)))


def test_the_command_line_resumes_other_ranks_too(pipeline, printed, tmp_path):
    file = pipeline(SOURCES["counted"] % 30 + SHUFFLED_FIRST)
    place, size = tmp_path / "place", "--set=batches.batch_size=4"
    batches = [
        each
        for rank in range(2)
        for each in printed(file, size, f"--rank={rank}/2", "--limit=2", "--checkpoint", place)
    ]
    batches += [each for rank in range(3) for each in printed(file, size, f"--rank={rank}/3", "--resume", place)]
    assert sorted(value for batch in batches for value in batch["value"]) == list(range(30))
