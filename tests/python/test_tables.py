"""Tables and text, beside pyarrow and Python's own csv and bytes."""

import csv
import json
import random

import headrace
import numpy as np
import pytest


def rows_of(file, **options):
    return [
        {
            name: np.asarray(value).tolist() if not isinstance(value, bytes | list) else value
            for name, value in row.items()
        }
        for row in headrace.load(file, **options)
    ]


@pytest.mark.frameworks
@pytest.mark.parametrize("budget", ["1GiB", "256KiB"])
@pytest.mark.parametrize("seed", range(8))
def test_parquet_pages_of_every_kind_give_what_pyarrow_wrote(pipeline, tmp_path, seed, budget):
    import pyarrow as pa
    import pyarrow.parquet as pq

    rng = random.Random(seed)
    count = 3000
    kinds = 2 ** rng.randrange(13)

    def column(make, gaps):
        values = []
        while len(values) < count:
            value = None if rng.random() < gaps else make(rng.randrange(kinds))
            values += [value] * rng.choice([1, 1, 1, 30])
        return values[:count]

    gaps = rng.choice([0, 0.2])
    columns = {
        "small": (column(lambda n: n % 100 - 50, gaps), pa.int8(), -1),
        "large": (column(lambda n: n * 10**12, gaps), pa.int64(), -1),
        "real": (column(lambda n: n / 4, gaps), pa.float32(), -1),
        "flag": (column(lambda n: n % 3 == 0, 0), pa.bool_(), None),
        "text": (column(lambda n: b"%d" % n * (n % 9), gaps), pa.binary(), b""),
        "essay": (column(lambda n: b"%05d" % n * 60, 0), pa.binary(), None),
        "tokens": (column(lambda n: list(range(n, n + n % 40 + (gaps == 0))), 0), pa.list_(pa.int32()), None),
    }
    plain = seed % 4 == 3
    pq.write_table(
        pa.table({name: pa.array(values, kind) for name, (values, kind, _) in columns.items()}),
        tmp_path / "t.parquet",
        row_group_size=1700,
        data_page_size=rng.choice([500, 100_000]),
        write_batch_size=rng.choice([7, 1000]),
        dictionary_pagesize_limit=rng.choice([2000, 1_000_000]),
        data_page_version=["1.0", "2.0"][seed % 2],
        compression=rng.choice(["none", "snappy", "zstd"]),
        use_dictionary=not plain,
        column_encoding={"large": "DELTA_BINARY_PACKED", "real": "BYTE_STREAM_SPLIT", "essay": "DELTA_BYTE_ARRAY"}
        if plain
        else None,
    )
    file = pipeline("rows: {type: parquet, path: t.parquet, defaults: {small: -1, large: -1, real: -1}}")
    rows = rows_of(file, memory_budget=budget)
    for name, (values, _, default) in columns.items():
        assert [row[name] for row in rows] == [default if value is None else value for value in values], name


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_csv_gives_what_python_wrote(pipeline, tmp_path, quoting, ending):
    rng = random.Random(1)
    pieces = ["a", "word", '"', '""', ",", "\n", "é", "x y"]
    written = [
        {
            "short": rng.randrange(-(10 ** rng.randrange(1, 9)), 10 ** rng.randrange(1, 9)),
            "long": rng.randrange(-(10**18), 10**18) // 10 ** rng.randrange(18),
            "real": rng.gauss(0, 1) * 10 ** rng.randrange(-3, 4),
            "text": "t" + "".join(rng.choices(pieces, k=rng.choice([0, 3, 60]))),
        }
        for _ in range(6000)
    ]
    with open(tmp_path / "t.csv", "w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(written[0]), quoting=quoting, lineterminator=ending)
        writer.writeheader()
        writer.writerows(written)
    assert rows_of(pipeline("rows: {type: csv, path: t.csv}")) == [
        {**row, "text": row["text"].encode()} for row in written
    ]


@pytest.mark.parametrize(
    "expression",
    [
        'text.split(" ")',
        "text.split()",
        'text.split("ab")',
        'text.replace(" ", "").lower()',
        'text.replace("a", "<long enough>")',
        'text.replace("a", "<longer than a vector>")',
        '(text + "!" + text).strip("a")',
    ],
)
def test_text_functions_over_many_rows_agree_with_python(pipeline, printed, tmp_path, expression):
    rng = random.Random(2)
    pieces = ["a", "b", "B", " ", " ", "\t", "Lengthy-compound-word"]
    texts = ["".join(rng.choices(pieces, k=rng.choice([0, 2, 9, 70, 900]))) for _ in range(300)]
    (tmp_path / "t.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    file = pipeline(f"a: {{type: jsonl, path: t.jsonl}}\nb: {{type: map, input: a, fn: 'lambda text: {expression}'}}")
    assert [row["text"] for row in printed(file)] == [eval(expression, {"text": text}) for text in texts]


@pytest.mark.parametrize(
    "expression",
    [
        'hash_bucket(split(text, " "), 1000003)',
        'lookup(split(text), ["a", "ab"], -1) * 2 + n',
        'where(startswith(split(text), "a"), split(text), "a text that is not inline")',
        "boxes * [1, 2] + boxes",
        "100 // (boxes + 1)",
    ],
)
def test_rows_of_any_length_give_together_what_they_give_alone(pipeline, printed, tmp_path, expression):
    rng = random.Random(3)
    rows = [
        {
            "text": "".join(rng.choices(["a", "b", " ", "word", "seventeen-letters"], k=rng.randrange(30))),
            "n": n,
            "boxes": [[rng.randrange(-1, 99), n] for _ in range(rng.randrange(4))],
        }
        for n in range(500)
    ]
    (tmp_path / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    file = pipeline(
        "a: {type: jsonl, path: t.jsonl}\n"
        f"b: {{type: map, input: a, on_error: skip, fn: 'lambda text, n, boxes: {{\"x\": {expression}}}'}}\n"
        "c: {type: shuffle, input: b, buffer_size: 50}\nd: {type: padded_batch, input: c, batch_size: 7}"
    )
    together = printed(file)
    assert len(together) > 60
    assert together == printed(file, "--no-optimize")


def test_the_word_none_in_quotes_is_a_value(pipeline, printed, tmp_path):
    (tmp_path / "a.csv").write_text("n,s\n1,x\nNone,None\n")
    file = pipeline('a: {type: csv, path: a.csv, missing: "None", defaults: {n: 7, s: none}}')
    assert printed(file) == [{"n": 1, "s": "x"}, {"n": 7, "s": "none"}]


@pytest.mark.parametrize("kind", ["parquet", "tfrecord"])
def test_a_number_that_a_stated_type_cannot_hold_is_an_error(pipeline, cli, tmp_path, kind):
    cli("write", pipeline("a: {type: values, fields: {x: [100000.5]}}"), "-o", tmp_path / "out", "--to", kind)
    stated = "types" if kind == "parquet" else "features"
    file = pipeline(f"a: {{type: {kind}, path: out/*.{kind}, {stated}: {{x: float16}}}}")
    assert "100000.5" in cli("print", file, status=1).stderr


def test_partitions_take_any_stated_type(pipeline, cli, printed, tmp_path):
    cli("write", pipeline("a: {type: range, stop: 1}"), "-o", tmp_path / "t/lr=0.5/ok=true", "--to", "parquet")
    file = pipeline("a: {type: parquet, path: 't/**/*.parquet', types: {lr: float32, ok: bool}}")
    assert printed(file) == [{"value": 0, "lr": 0.5, "ok": True}]


def test_a_filters_calls_overlap_and_keep_their_order(pipeline, cli, printed):
    function = "def f(value):\n    sleep(9 - value)\n    return value % 3 != 1"
    file = pipeline(
        f"a: {{type: range, stop: 9}}\nb: {{type: filter, input: a, num_parallel_calls: 4, fn: {json.dumps(function)}}}"
    )
    assert [each["value"] for each in printed(file)] == [0, 2, 3, 5, 6, 8]
    assert json.loads(cli("run", file, "--report", "-").stdout)["nodes"]["b"]["parallelism"] == 4
