"""Pipelines that are built in Python."""

import collections
import importlib.util
import math
import os.path
import random
import sys
import types
from os.path import basename

import headrace as hr
import numpy as np
import pytest
from headrace.fn import maximum

OFFSET = 100


def values(pipeline, field="value", **options):
    with pipeline.loader(**options) as loader:
        return [np.asarray(element[field]).tolist() for element in loader]


def double(value):
    return value * 2


def test_the_typed_modules_are_up_to_date(root):
    specification = importlib.util.spec_from_file_location("generate", root / "app/python/tools/generate.py")
    specification.loader.exec_module(generate := importlib.util.module_from_spec(specification))
    for name, text in generate.modules().items():
        assert (root / "app/python/headrace" / name).read_text() == text, "run app/python/tools/generate.py"


def test_a_pipeline_never_changes():
    items = [1, 2, 3]
    numbers = hr.values({"value": items})
    added = numbers.map(lambda value: value + items[0])
    items[0] = 50
    assert values(numbers.batch(2)) == [[1, 2], [3]] and values(added) == [2, 3, 4] and values(numbers) == [1, 2, 3]


def test_a_function_brings_what_it_closes_over():
    settings, table, pair, text = types.SimpleNamespace(scale=3), np.float32([0.5, 1.5]), (1, 2), "${a} 'b'"

    def helper(x, extra=OFFSET):
        return x * settings.scale + extra

    def other(shift):
        return lambda x: x + shift

    shifted = other(1000)

    def work(value):
        # This comment stays.
        total = shifted(helper(value)) + maximum(value, 1) + hr.fn.minimum(value, 0) + pair[1]
        return {"total": total, "part": np.sum(table) * math.pi, "name": basename(os.path.join("x", text))}

    pipeline = hr.range(stop=3).map(work)
    assert values(pipeline, "total") == [1103, 1106, 1110]
    assert values(pipeline, "part")[0] == pytest.approx(2 * math.pi)
    assert values(pipeline, "name", text="str")[0] == text
    assert values(pipeline, "total", set={"scale": 0}) == [1103, 1103, 1104]
    assert "# This comment stays." in str(pipeline) and "hr.fn" not in str(pipeline)


def test_lambdas_on_one_line_and_one_name_with_two_values():
    pipeline = hr.range(stop=4).filter(lambda value: value > 0).map(lambda value: value * 10)
    for step in (1, 2):
        pipeline = pipeline.map(
            lambda value: (
                value  # noqa: B023
                + step  # noqa: B023
            )
        )
    assert values(pipeline) == [13, 23, 33]


def test_a_saved_file_is_readable_and_runs_anywhere(tmp_path, monkeypatch, printed):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("value,name\n1,007\n2,true\n")
    (tmp_path / "elsewhere").mkdir()
    limit = "007"

    def keep(name):
        return name == limit

    hr.csv("rows.csv", types={"name": "bytes"}).filter(keep).map(double).save("elsewhere/a.yaml")
    text = (tmp_path / "elsewhere/a.yaml").read_text()
    assert "fn: |\n      def double(value):\n          return value * 2\n" in text and "../rows.csv" in text
    assert printed(tmp_path / "elsewhere/a.yaml", cwd="/") == [{"value": 2, "name": "007"}]


def test_a_file_is_continued_with_its_comments(pipeline, tmp_path, printed):
    file = pipeline("a: {type: range, stop: '${n}'}  # mine\nend: {type: consumer, input: a}", "variables: {n: 3}")
    assert values(hr.open(file)) == [0, 1, 2]
    n = 5
    longer = hr.open(file).map(lambda value: value + n, name="a")
    longer.save(tmp_path / "b.yaml")
    assert values(longer, set={"n": 2}) == [5, 6] and "# mine" in (tmp_path / "b.yaml").read_text()
    assert printed(tmp_path / "b.yaml") == [{"value": 5}, {"value": 6}, {"value": 7}]


def test_joins_and_branches(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(f"{name}1\n{name}2\n")
    lines = hr.list_files(tmp_path / "*.txt").interleave(hr.text_lines("${item.path}"), cycle_length=2)
    assert values(lines, "line", text="str") == ["a1", "b1", "a2", "b2"]
    numbers = hr.range(stop=2)
    assert values(hr.concatenate([numbers, numbers.map(double)])) == [0, 1, 0, 2]
    assert values(hr.zip([lines, numbers]).batch(2), "line", text="str", framework="dlpack") == [["a1", "b1"]]


def test_adding_a_stage_changes_no_others_draws():
    def noise(value):
        return hr.fn.random_int(0, 1000) + value * 0

    numbers = hr.range(stop=9)
    assert values(numbers.map(noise)) == values(numbers.map(double).map(noise))


def test_errors_point_at_the_users_line():
    def line_of(function, below):
        return f"{__file__}:{function.__code__.co_firstlineno + below}: "

    def foreign(value):
        value = value + 1
        return collections.Counter(value)

    def unsupported(value):
        try:
            return value
        finally:
            pass

    def mistyped(value):
        value = value + 1
        return value[0]

    def failing(value):
        value = value + OFFSET
        return 1 // (value - OFFSET)

    for function, below in [(foreign, 2), (unsupported, 1), (mistyped, 2)]:
        with pytest.raises(hr.PipelineError, match="python_map") as error:
            hr.range(stop=2).map(function).loader()
        assert str(error.value).startswith(line_of(function, below))
    with pytest.raises(hr.DataError) as error:
        values(hr.range(stop=2).map(failing))
    assert str(error.value).startswith(line_of(failing, 2))
    with pytest.raises(hr.PipelineError, match=r"test_builder.py:\d+: batch: batch_size"):
        hr.range(stop=2).batch(0).loader()


def test_python_stages_take_closures_tuples_nested_dicts_and_generators():
    step = 10

    def pieces(value):
        for piece in range(value % 3):
            yield {"value": value * step + piece}

    numbers = hr.range(stop=6)
    assert values(numbers.python_map(lambda value: value + step).python_filter(lambda value: value % 2)) == [11, 13, 15]
    assert values(numbers.python_map(pieces)) == [10, 20, 21, 40, 50, 51]
    assert values(numbers.python_map(lambda value: (value, -value), fields=["a", "b"]).take(2), "b") == [0, -1]
    assert values(numbers.python_map(lambda value: {"target": {"box": [value]}}).take(2), "target.box") == [[0], [1]]


def test_only_what_is_handed_over_runs_unasked(pipeline, tmp_path):
    file = pipeline("a: {type: range, stop: 2}\nb: {type: python_map, input: a, callable: 'os:getpid'}")
    with pytest.raises(hr.PipelineError, match="allow_python"):
        hr.open(file).python_map(lambda value: value).loader()


def test_a_live_object_is_saved_by_name_or_named(tmp_path, printed, monkeypatch):
    monkeypatch.setenv("HEADRACE_PYTHON", sys.executable)
    hr.range(stop=2).python_map(double).save(tmp_path / "a.yaml")
    assert printed(tmp_path / "a.yaml", "--allow-python") == [{"value": 0}, {"value": 2}]
    with pytest.raises(hr.PipelineError, match="Squares exists only in this program"):
        hr.from_dataset(Squares()).save(tmp_path / "b.yaml")


class Squares:
    def __init__(self, log=None):
        self.log = log

    def __len__(self):
        return 50

    def __getitem__(self, index):
        if self.log:
            with open(self.log, "a") as file:
                print(index, file=file)
        return index, index % 10 == 0, np.random.randint(1000)


FIELDS = ["value", "rare", "draw"]


def test_only_a_data_sets_positions_are_shuffled_and_sharded(tmp_path):
    log, shares = tmp_path / "log", []
    for rank in range(5):
        with hr.from_dataset(Squares(log), FIELDS).shuffle("all").shard(5, rank).batch(4).loader() as loader:
            log.write_text("")
            shares.append([value for batch in loader for value in batch["value"].tolist()])
            assert len(loader) == 3 and sorted(map(int, log.read_text().split())) == sorted(shares[-1])
    assert sorted(sum(shares, [])) == list(range(50)) != sum(shares, [])


def some(value):
    yield from ({"value": value + np.random.randint(1000)} for _ in range(value % 3))


@pytest.mark.parametrize(
    "make",
    [
        lambda: hr.from_dataset(Squares(), FIELDS).shuffle("all").shard().map(lambda value, draw: value * 1000 + draw),
        lambda: hr.from_dataset(Squares(), FIELDS).sample(balance="rare").shard(2, 1),
        lambda: hr.from_dataset(Squares(), FIELDS).split({"a": 0.8, "b": 0.2}, "a", stratify="rare").shuffle(9),
        lambda: hr.range(stop=50).map(double).sample("value", count=40),
        lambda: hr.range(stop=50).python_map(some),
        lambda: hr.range(stop=50).python_filter(lambda value: np.random.rand() < 0.6),
        lambda: hr.range(stop=50).map(lambda value: hr.fn.full(hr.fn.epoch() + 1, value)),
        lambda: hr.range(stop=50).python_map(lambda value: value + hr.fn.epoch()),
    ],
)
def test_it_resumes_exactly(make):
    with make().batch(3).loader() as loader:
        first, whole = [batch["value"].tolist() for batch in loader], []
        for batch in loader:
            whole.append(batch["value"].tolist())
            state = loader.state_dict() if len(whole) == 4 else locals().get("state")
    with make().batch(3).loader() as loader:
        loader.load_state_dict(state)
        assert [batch["value"].tolist() for batch in loader] == whole[4:] and whole != first


def test_a_cache_may_not_freeze_the_epoch():
    numbers = hr.range(stop=3)
    for stage in (numbers.map, numbers.python_map):
        with pytest.raises(hr.PipelineError) as error:
            stage(lambda value: value + hr.fn.epoch()).cache().loader()
        assert error.value.code == "frozen-randomness"


@pytest.mark.parametrize("can_seek", [True, False])
def test_sample_follows_the_weights(can_seek):
    rows = hr.values({"value": [0, 1, 2, 3], "weight": [1, 0, 3.5, 0.5], "label": ["a", "a", "a", "b"]})
    rows = rows if can_seek else rows.map(lambda value: value + 0)
    for sampled, shares in [
        (rows.sample("weight", count=20000), [0.2, 0, 0.7, 0.1]),
        (rows.sample(balance="label", count=20000), [1 / 6] * 3 + [0.5]),
        (rows.sample(count=20000), [0.25] * 4),
    ]:
        [drawn] = values(sampled.batch(20000))
        np.testing.assert_allclose(np.bincount(drawn) / 20000, shares, atol=0.012)
        assert values(sampled.shard(2, 1).batch(20000)) == [drawn[1::2]]
    with pytest.raises(hr.DataError, match="from 0 up"):
        values(rows.map(lambda weight: -weight).sample("weight"))


def test_stratify_keeps_each_values_shares_and_each_keys_group():
    labels = [0] * 500 + [1] * 10 + [2] * 20
    rows = hr.values({"value": range(530), "label": labels, "pair": [value // 2 for value in range(530)]})
    for key in (None, "pair"):
        train, test = (values(rows.split({"a": 0.8, "b": 0.2}, part, key, "label")) for part in "ab")
        assert sorted(train + test) == list(range(530)) and np.bincount(np.take(labels, test)).tolist() == [100, 2, 4]
        assert all(value ^ 1 in test for value in test) == (key is not None)


def test_a_split_after_a_permutation_keeps_its_members():
    part = hr.range(stop=100).shuffle("all", method="permutation").split({"a": 1, "b": 1}, "a", "value").shuffle("all")
    with part.loader() as loader:
        first, second = (sorted(int(element["value"]) for element in loader) for _ in range(2))
    assert first == second


def test_a_notebook_shows_the_graph_and_the_report():
    pipeline = hr.range(stop=2).map(double, name="a<b").batch(2)
    assert pipeline._repr_svg_().count("<rect") == 3 and "a&lt;b" in pipeline._repr_svg_()
    with pipeline.loader() as loader:
        list(loader)
        assert "<td>batch</td><td>batch</td><td>1</td>" in loader.report()._repr_html_()


class Rows:
    """Only the later items draw, and one has another length."""

    def __init__(self, as_dict):
        self.as_dict = as_dict

    def __len__(self):
        return 3000

    def __getitem__(self, index):
        row = (
            np.full(3 if index == 700 else 2, index, np.int16),
            index % 2 == 0,
            random.random() if index > 2000 else 0.5,
        )
        return dict(zip(["x", "even", "drawn"], row, strict=True)) if self.as_dict else row


@pytest.mark.parametrize("as_dict", [False, True])
def test_small_items_and_their_draws_do_not_depend_on_how_they_are_grouped(as_dict):
    pipeline = hr.from_dataset(Rows(as_dict), fields=["x", "even", "drawn"])
    with pipeline.loader(seed=1) as loader:
        rows = list(loader)
    assert [row["x"].tolist() for row in rows] == [[n] * (3 if n == 700 else 2) for n in range(3000)]
    assert [bool(row["even"]) for row in rows] == [True, False] * 1500
    drawn = [float(row["drawn"]) for row in rows]
    assert len(set(drawn)) == 1000
    with pipeline.loader(seed=1) as loader, pipeline.loader(seed=1) as resumed:
        assert len(list(zip(range(2500), loader, strict=False))) == 2500
        resumed.load_state_dict(loader.state_dict())
        assert [float(row["drawn"]) for row in resumed] == drawn[2500:]


def test_a_range_does_not_take_its_start_for_its_stop():
    with pytest.raises(TypeError):
        hr.range(2, 6)
