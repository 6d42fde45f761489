"""pack beside a model of it in plain Python."""

import itertools
import json

import headrace as hr
import numpy as np
import pytest

LENGTH = 16


@pytest.fixture
def documents(tmp_path):
    """Their values count up through them all."""
    counter = itertools.count(1)
    sizes = np.random.default_rng(0).choice([0, 1, 2, 3, 5, 7, 9, 11, 16, 17, 40], 1500)
    made = [list(itertools.islice(counter, size)) for size in sizes]
    (tmp_path / "a.jsonl").write_text("\n".join(json.dumps({"x": each}) for each in made))
    return made


def packed(tmp_path, method, function="lambda x: {'x': x, 'half': x / 2}"):
    return hr.jsonl(tmp_path / "a.jsonl").map(function).pack(LENGTH, method, pad_value={"x": -1})


def pieces_of(row):
    used = np.count_nonzero(row["segment_ids"])
    pieces = [row["x"][row["segment_ids"] == number].tolist() for number in range(1, row["segment_ids"].max() + 1)]
    assert row["x"].tolist() == sum(pieces, []) + [-1] * (LENGTH - used)
    assert row["half"].tolist() == (row["x"].clip(0) / 2).tolist()
    assert row["position_ids"].tolist() == [at for each in pieces for at in range(len(each))] + [0] * (LENGTH - used)
    return pieces


def test_concatenate_cuts_where_a_row_ends(documents, tmp_path):
    ours = [piece for row in packed(tmp_path, "concatenate").loader() for piece in pieces_of(row)]
    by_row = [itertools.groupby(each, lambda value: (value - 1) // LENGTH) for each in documents]
    assert ours == [list(piece) for groups in by_row for _, piece in groups]


def test_best_fit_cuts_only_what_cannot_fit_and_wastes_little(documents, tmp_path):
    rows = [pieces_of(row) for row in packed(tmp_path, "best_fit").loader()]
    assert sorted(sum(rows, [])) == [each[at : at + LENGTH] for each in documents for at in range(0, len(each), LENGTH)]
    assert len(rows) * LENGTH < 1.02 * sum(map(len, documents))


@pytest.mark.parametrize("method", ["concatenate", "best_fit"])
def test_it_resumes_anywhere(documents, tmp_path, method):
    pipeline = packed(tmp_path, method).prefetch()
    whole = [row["x"].tolist() for row in pipeline.loader()]
    for taken in (1, 130, 131, 700, len(whole) - 1):
        with pipeline.loader() as loader, pipeline.loader() as resumed:
            assert len(list(zip(range(taken), loader, strict=False))) == taken
            resumed.load_state_dict(loader.state_dict())
            assert [row["x"].tolist() for row in resumed] == whole[taken:]


@pytest.mark.parametrize(
    ("function", "said"),
    [("lambda x: {'x': x, 'id': 1}", "id is int64"), ("lambda x: {'x': x, 'y': x[:3]}", "differ in length")],
)
def test_fields_that_cannot_be_packed_are_named(documents, tmp_path, function, said):
    with pytest.raises(hr.Error, match=said):
        list(packed(tmp_path, "concatenate", function).loader())
