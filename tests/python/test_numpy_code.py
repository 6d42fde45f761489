"""Code as it is written for NumPy and Python's own modules gives their answers."""

import calendar
import json
import math
import os
import random
import re
import subprocess
import time

import numpy as np
import pytest

MODES = [[], ["--no-optimize"], ["--eager"]]
MODULES = {"np": np, "math": math, "os": os, "re": re, "json": json, "random": random}


@pytest.fixture
def evaluated(pipeline, printed, tmp_path):
    """evaluated(expression, rows) is the expression's value for each row. `x` is float32 and `u` uint8."""

    def run(expression, rows, *mode):
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        casts = "".join(f"    {name} = {cast}({name})\n" for name, cast in CASTS.items() if name in rows[0])
        function = f"def f({', '.join(rows[0])}):\n{casts}    return {{'y': {expression}}}"
        nodes = f"a: {{type: jsonl, path: rows.jsonl}}\nb: {{type: map, input: a, fn: {json.dumps(function)}}}"
        return [element["y"] for element in printed(pipeline(nodes), *mode)]

    return run


CASTS = {"x": "float32", "m": "float32", "u": "uint8"}


def numbers():
    generator = np.random.default_rng(0)
    return [
        {
            "x": (generator.integers(-40, 40, length) / 4).tolist(),
            "n": generator.integers(0, 6, length).tolist(),
            "m": (generator.integers(-40, 40, (length, 4)) / 8).tolist(),
            "u": generator.integers(0, 256, (3, 4, 2)).tolist(),
            "k": int(generator.integers(1, 4)),
        }
        for length in [1, 2, 5, 5, 8, 33, 70]
    ]


def in_python(expression, row):
    values = {
        name: np.array(value, CASTS.get(name)) if isinstance(value, list) else value for name, value in row.items()
    }
    with np.errstate(all="ignore"):
        return eval(expression, MODULES | values)


def assert_same(ours, theirs):
    theirs = np.asarray(theirs)
    if theirs.dtype.kind == "U" or theirs.size == 0:
        assert ours == theirs.tolist()
        return
    ours = np.array(ours)
    if theirs.dtype.kind == "f":
        assert ours.dtype.kind in "fU" and ours.shape == theirs.shape
        np.testing.assert_allclose(ours.astype(float), theirs, rtol=2e-5, atol=2e-5)
    else:
        assert (ours.dtype.kind == "b") == (theirs.dtype.kind == "b") and ours.dtype.kind != "f"
        assert ours.tolist() == theirs.tolist()


ARRAYS = """
np.array([k, 2.5]); np.array(range(k)); np.asarray(x, dtype=np.int32); np.array(n, dtype=float); x.copy(); np.copy(m)
np.squeeze(u[None, :, :1]); m[:, :1].squeeze(1); np.expand_dims(m, -1)
np.expand_dims(x, (0, 2)); m.flatten(); np.ravel(u)
np.tile(x, k); np.tile(m, (2, 1)); np.tile(x, (k, 2)); np.tile(u, 2); np.repeat(x, k); np.repeat(m, 2, axis=1)
np.repeat(x, n); u[:, :, :1].repeat(3, axis=2); np.zeros_like(m); np.ones_like(n, dtype=bool); np.full_like(n, 2.7)
np.zeros((k, 2)); np.ones(k, dtype=np.int64); np.full((2, k), -1); np.full((k, 2), [1.5, 2]); np.eye(6)[n]
np.linspace(0, len(x) - 1, 5); np.linspace(-1, k, k, endpoint=False)
np.linspace(0, len(x), 7, dtype=int); np.linspace(2, 3, k)
np.arange(0, k, 0.25); np.arange(k, 9, 2); np.tril(m); np.triu(m, 1); np.tril(u > 99, -1); np.triu(x)
np.sort(x); np.sort(m, axis=0); np.sort(u, axis=None); np.sort(np.log(x)); np.argsort(n, kind="stable")
np.argsort(m, axis=0, kind="stable"); np.unique(n); np.unique(np.sqrt(x)); np.unique(n, return_counts=True)[1]
np.unique(u, return_inverse=True)[1].ravel(); np.unique(n, return_index=True)[1]; np.unique(n[:0])
np.searchsorted(np.sort(x), m); np.searchsorted([1, 3, 3], n, side="right"); np.digitize(x, [-2.5, 0, 4])
np.cumsum(n); np.cumsum(m, axis=0); u.cumsum(); np.cumprod(x[:4]); np.diff(x); np.diff(m, 2, axis=1); np.diff(n > 2)
np.diff(n, prepend=0); np.diff(u, axis=0); np.nonzero(n)[0]; np.stack(np.nonzero(u > 128)); np.where(n > 2)[0]
np.argwhere(m > 0); np.flatnonzero(n); np.count_nonzero(n); np.where(n, x, -1); np.isin(n, [1, 4]); np.isin(m, x)
np.isin(n, [], invert=True); np.bincount(n); np.bincount(n, weights=x, minlength=8)
np.var(x); m.var(axis=0); np.std(u, axis=(0, 1)); np.std(m, axis=1, ddof=1); np.median(x); np.median(n)
np.median(m, axis=0, keepdims=True); np.median(np.sqrt(x)); np.median(u, axis=(0, 1)); np.percentile(x, 95)
np.percentile(m, [2, 98], axis=0); np.quantile(n, 0.3)
np.prod(n[:9] + 1); np.prod(m, axis=1); np.prod(u.shape); np.prod(x[:0])
np.sign(x); np.sign(n - 2); np.log2(n + 1); np.tan(x); np.arctan(x); np.arctan2(x, x[::-1]); np.arctan2(n, -n * 0.0)
np.arcsin(x / 10); np.arccos(x / 10); np.nan_to_num(np.log(x))
np.nan_to_num(1 / (n * 1.0) - 1 / x, nan=7, posinf=8, neginf=9)
np.linalg.norm(x); np.linalg.norm(m, axis=1, keepdims=True); np.linalg.norm(n, 1); np.linalg.norm(m, np.inf, axis=0)
np.round(x); np.round(x * 1.1, 1); x.round(); round(x[0])
round(k / 2); round(k / 7, 2); np.clip(x, 0, None); x.clip(min=1)
np.pad(x, (0, k), "constant", constant_values=(2, 2)); np.hstack([x, n]); np.hstack([m, m]); np.vstack([m, m[0]])
np.dstack([m, m]); np.column_stack([x, m]); np.append(x, 1.5); np.append(m, m, axis=0); np.fliplr(m); np.flipud(m)
np.rot90(u); np.rot90(u, 3, axes=(1, 2)); np.rot90(m, 2)
np.moveaxis(u, -1, 0); np.swapaxes(u, 0, 2); np.take(m, [0, 3], axis=1)
np.split(m, 2, axis=1)[1]; np.split(x, [1, 3])[1]
np.delete(m, [0, -1], axis=1); np.delete(x, 0); np.meshgrid(x, [1, 2])[1]
np.meshgrid(x, [1, 2], indexing="ij")[0]; np.broadcast_to(x, (k, len(x)))
np.atleast_2d(x); np.atleast_3d(m); np.atleast_1d(k)
np.interp(x, [-5, 0, 5], [0, 1, 4]); np.average(m, axis=0, weights=n + 1)
np.dot(m, m[0]); m.dot(m.T); np.outer(x, [1, 2])
np.max(m, axis=0); np.amin(x); np.max([k, 2]); np.ptp(x); np.sum(n > 2); m.sum(1, keepdims=True); np.mean([k, 2.5])
np.nanmean(np.sqrt(np.append(x, 1))); np.nanstd(np.sqrt(np.append(x, 1)))
np.nanmax(np.sqrt(np.append(x, 1))); np.nansum(np.log(x))
np.nanmin(n); np.isfinite(np.log(x)); np.isinf(1 / x); np.isclose(x, 1.0)
np.array_equal(n, n[::-1]); np.logical_and(n, x > 0)
np.logical_or(n, x); np.logical_xor(n, x); np.logical_not(n)
np.add([1, 2], [k, 3]); np.subtract(x, 1); np.multiply(x, n)
np.divide(n, 2); np.floor_divide(n, 2); np.mod(n - 3, 4); np.power(x, 2); np.square(n); np.trunc(x); np.hypot(x, n)
np.equal(n, 1); np.not_equal(n, 1); np.deg2rad(x); np.degrees(x)
np.hanning(8); np.size(m) + np.ndim(m) + np.shape(m)[0]
n.tolist() + [9] * k; [0] * (9 - k) + [1]; x[0].item(); n.tolist().count(2)
([7] + n.tolist()).index(n[0]); sorted(n, reverse=True)
list(map(abs, n - 3)); list(range(k)); divmod(k + 5, 4)[1] + pow(k, 2); [i * k for i in n if i > 1]
math.floor(x[0]); math.ceil(len(x) / 4); math.trunc(-k / 2)
math.log(k + 1, 2); math.sqrt(k) * math.pi; math.atan2(k, -1)
math.hypot(k, 2) + math.fabs(-k) + math.pow(k, 0.5); math.degrees(math.radians(k)); math.prod(m.shape)
[math.isnan(x[0]), math.isinf(k * math.inf), math.isfinite(k)]
np.average(u, axis=0, weights=u); u.tolist()[0][1] + [300]; u.tolist()[k - 1][0][0] * 200 + 300
[[1, 2], [3, 4], [5, 6], [7, 8]][k] + [9]; [a * a for a in u[0, 0].tolist()]; len(random.choice([[1, 2], [3, 4]]) + [5])
np.array_equal(x, x[:2]); np.array_equal(u, u[:2]); np.array_equal(m, m + 0); np.sum([x, x]); sum([k, n[0]])
"""


def each_in(table):
    return [expression for line in table.strip().split("\n") for expression in line.split("; ")]


@pytest.mark.parametrize("expression", each_in(ARRAYS))
def test_arrays(evaluated, expression):
    rows = numbers()
    for mode in MODES:
        for ours, row in zip(evaluated(expression, rows, *mode), rows, strict=True):
            assert_same(ours, in_python(expression, row))


def texts():
    generator = random.Random(0)
    pieces = [
        "a",
        "Bc",
        "é",
        "ß",
        "7",
        "42",
        " ",
        "  ",
        ".",
        "..",
        "/",
        "//",
        "\n",
        "\r\n",
        "-",
        "_",
        "<b>",
        "x.jpg",
        "\u2028",
    ]
    return [{"s": "".join(generator.choices(pieces, k=generator.randrange(9)))} for _ in range(400)]


TEXTS = r"""
s.upper(); s.find("a") >= 0; s.rsplit("/", 1); s.splitlines(); s.lstrip(); s.rstrip(); s.rstrip("/."); s.lstrip("]^a-")
s.removeprefix("a"); s.removesuffix(".jpg"); s.zfill(6)
s.isdigit(); s.isalpha(); s.isalnum(); s.isspace(); s.count("a")
s.encode("utf-8").decode(); s.endswith((".jpg", "7")); list(s); "-".join(s)
sorted(s.split(" ")); "%s_%03d" % (s, 7); "{}: {:.1f}".format(s, 2)
re.sub(r"\s+", " ", s); re.sub(r"[^\w\s]", "", s)
re.sub(r"<.*?>", "", s); re.sub(r"(\d)(\d)?", r"\2-\g<1>", s, count=2)
re.sub("b", "", s, flags=re.I); re.sub(r"x*", "-", s); re.sub(r"^|$", "|", s, flags=re.M); re.findall(r"\w+|[.]", s)
re.findall(r"(\d)(\D)", s); re.split(r"[./]+", s); re.split(r"(-)", s, maxsplit=1); re.compile(r"\d+").sub("0", s)
os.path.basename(s); os.path.dirname(s); os.path.splitext(s)[0]; os.path.splitext(s)[1]; os.path.split(s)[0]
os.path.join("root", s, "x"); os.path.join(s, s); np.isin(s.split("/"), ["a", "7"])
"""


@pytest.mark.parametrize("expression", each_in(TEXTS))
def test_texts(evaluated, expression):
    rows = texts()
    for ours, row in zip(evaluated(expression, rows), rows, strict=True):
        assert ours == np.array(eval(expression, MODULES | row), object).tolist(), row


PATTERNS = r"""
\s; \S; [\s-]; [^\S\n]; \w; \W; [\w-]; [^\W\d]; [a\W]; \b; \B.; [\b]; (?u)\b\w\w+\b; (?a)\W; (?a)\S; (?a)\D; (?ai)\bA\w
[:,:]; [.,.]; [[:alpha:]]; [{,}]; []\s]; [^]\s]; a{,2}; a{,}; a{1, 2}; a{,,}; (?#[)\s; (?x) \s # [
"""


@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize("pattern", each_in(PATTERNS))
def test_patterns_mean_what_they_do_in_python(evaluated, pattern):
    rows = [{"s": "é水 aa\x1cb\u180e e\u0301x_y\u203fz\x85\u3000\n70 a{1, 2} a{,,} a]:.-\b🌊"}]
    expression = rf"re.sub(r'{pattern}', r'<\0\101\351>', s)"
    assert evaluated(expression, rows) == [eval(expression, MODULES | rows[0])]


def test_stripped_characters_are_not_a_pattern(evaluated):
    assert evaluated(r"s.lstrip('\\Z{,}.')", [{"s": "Z\\,.z0"}]) == ["z0"]


JSON = """
json.loads(s)["name"]; json.loads(s)["meta"]["tags"][-1].upper()
int(json.loads(s)["id"]) + 1; float(json.loads(s)["score"])
json.loads(s)["score"] > 0.5; json.loads(s)["id"] / 2; len(json.loads(s)["meta"]["tags"]); "note" in json.loads(s)
json.loads(s).get("note", "none"); json.loads(s).get("size", -1); np.array(json.loads(s)["box"], dtype=np.float32)
" ".join(json.loads(s)["meta"]["tags"])
[tag + "!" for tag in json.loads(s)["meta"]["tags"]]; json.loads(s)["ok"] == True
1 if json.loads(s)["ok"] else 0; json.loads(s)["gap"] is None; [int(side) for side in json.loads(s)["box"][2:]]
int(json.loads(s)["box"][0] or "5"); len(json.loads(s)["meta"] if "note" in json.loads(s) else json.loads(s)["box"])
[len(part) for part in [json.loads(s)[key] for key in json.loads(s) if key in ["box", "meta"]]]
"""


@pytest.mark.parametrize("expression", each_in(JSON))
def test_json(evaluated, expression):
    first = {"name": 'é "q"', "id": 3, "score": 0.75, "ok": True, "gap": None, "note": "n", "size": 4}
    second = {"name": "", "id": -8, "score": 0, "ok": False, "gap": 2}
    rows = [
        {"s": json.dumps(first | {"meta": {"tags": ["a", "b"]}, "box": [1, 2.5, 3, 4]})},
        {"s": json.dumps(second | {"meta": {"tags": ["c"]}, "box": [0, 0, 9, 9]}, indent=1)},
    ]
    for ours, row in zip(evaluated(expression, rows), rows, strict=True):
        assert_same(ours, eval(expression, MODULES | row))


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S", "%d/%b/%Y %I:%M %p", "%m/%d/%y", "%Y%j"])
def test_times(evaluated, form):
    generator = random.Random(0)
    rows = [{"s": time.strftime(form, time.gmtime(generator.randrange(2**31)))} for _ in range(200)]
    expected = [calendar.timegm(time.strptime(row["s"], form)) for row in rows]
    assert evaluated(f"parse_time(s, '{form}')", rows) == expected


def test_bytes_and_text_as_numbers(evaluated):
    rows = [{"s": "1, 2.5, 3", "b": "abcdefgh"}]
    assert evaluated("np.frombuffer(b, np.int16, 2, 2)", rows) == [np.frombuffer(b"abcdefgh", np.int16, 2, 2).tolist()]
    assert evaluated("np.fromstring(s, sep=',')", rows) == [[1, 2.5, 3]]
    assert evaluated("np.array(s.split(', '), dtype=np.float32)", rows) == [[1, 2.5, 3]]
    assert evaluated("[os.path.exists('rows.jsonl'), os.path.exists(b)]", rows) == [[True, False]]


DRAWS = """
random.random(); random.uniform(-2, 5); random.gauss(1, 3); random.randint(2, 5); random.randrange(0, 20, 5)
random.choice([1, 5, 9]); random.sample(range(9), 3); random.betavariate(2, 5); np.random.rand(2); np.random.randn(2)
np.random.randint(4); np.random.randint(-3, 3, size=2)
np.random.uniform([0, 10], [1, 20]); np.random.normal(2, 0.5, (2,))
np.random.binomial(3, 0.2); np.random.permutation(4); np.random.permutation([5, 7, 9]); np.random.choice(5)
np.random.choice([2, 4, 8], 2, p=[0.7, 0, 0.3]); np.random.choice(5, 3, replace=False)
np.random.choice(4, 2, replace=False, p=[0.6, 0.2, 0.1, 0.1]); np.random.default_rng().integers(0, 5)
"""


@pytest.mark.parametrize("expression", each_in(DRAWS))
def test_draws_are_spread_alike(evaluated, expression):
    count = 3000
    random.seed(0)
    np.random.seed(0)
    seeded = compile(expression.replace("default_rng()", "default_rng(i)"), "", "eval")
    theirs = np.array([eval(seeded, MODULES | {"i": i}) for i in range(count)])
    ours = np.array(evaluated(expression, [{"i": 0}] * count))
    assert ours.shape == theirs.shape and ours.dtype.kind == theirs.dtype.kind
    columns = [np.column_stack([each.reshape(count, -1), each.reshape(count, -1).sum(1)]).T for each in (ours, theirs)]
    for both in zip(*columns, strict=True):
        shares = [np.searchsorted(np.sort(sample), np.concatenate(both), "right") / count for sample in both]
        assert np.abs(shares[0] - shares[1]).max() < 2.2 * np.sqrt(2 / count)


def test_imports_and_changes_in_place(pipeline, printed):
    function = (
        "import numpy as np\nfrom os.path import basename\n"
        "def f(x):\n    import random\n    a = np.arange(9)\n    random.shuffle(a)\n    b = a.copy()\n    b.sort()\n"
        "    return {'a': a, 'b': b, 'name': basename('p/q')}"
    )
    [element] = printed(
        pipeline(f"a: {{type: values, fields: {{x: [1]}}}}\nb: {{type: map, input: a, fn: {json.dumps(function)}}}")
    )
    assert element["a"] != element["b"] == sorted(element["a"]) == list(range(9)) and element["name"] == "q"


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("round(x * nan)", "nan"),
        ("np.resize(x, 3)", "np.resize is not available"),
        ("sinh(x)", "sinh is not defined, and is not a built-in"),
        ("nanmax(x)", "Write np.nanmax"),
        ("np.random.choice(3, 5, replace=False)", "fewer than 5"),
        ("np.percentile([x, x], 200)", "from 0 to 100"),
        ("np.squeeze([x, x], 0)", "axis 0 has size 2"),
        ("json.loads('{}')['a'] + 1", "Write int(x) or float(x)"),
        ("re.sub('(', '', 'a')", "not a regular expression"),
        ("re.sub('(a+)+$', '', 'a' * 60 + '!')", "pattern"),
    ],
)
def test_what_cannot_be_answered_says_why(pipeline, binary, expression, message):
    function = json.dumps(f"lambda x: {{'y': {expression}}}")
    file = pipeline(f"a: {{type: values, fields: {{x: [1.5]}}}}\nb: {{type: map, input: a, fn: {function}}}")
    result = subprocess.run([binary, "run", file], capture_output=True, text=True, timeout=60)
    assert result.returncode in (1, 2) and message in result.stderr


SHARED = """variables: {step: 10}
functions: |
  def shifted(x):
      return twice(x) + step
  def twice(x):
      return x * 2"""


def test_every_function_may_call_the_shared_ones(pipeline, printed):
    nodes = """
        a: {type: values, fields: {x: [1, 2, 3]}}
        b: {type: filter, input: a, fn: "lambda x: twice(x) > 2"}
        c: {type: map, input: b, fn: "lambda x: shifted(x)"}
    """
    assert printed(pipeline(nodes, SHARED), "--set", "step=100") == [{"x": 104}, {"x": 106}]


def test_a_mistake_in_a_shared_function_gives_its_line(pipeline, cli):
    nodes = "a: {type: values, fields: {x: [1]}}\nb: {type: map, input: a, fn: 'lambda x: shifted(x)'}"
    assert (
        "line 4 of functions: y is not defined" in cli("check", pipeline(nodes, SHARED[:-5] + "y * 2"), status=2).stderr
    )
    assert "line 4 of functions: " in cli("check", pipeline(nodes, SHARED + " +"), status=2).stderr


def test_a_disk_cache_follows_the_shared_functions(pipeline, printed):
    nodes = """
        a: {type: values, fields: {x: [1]}}
        b: {type: map, input: a, fn: "lambda x: shifted(x)"}
        c: {type: cache, input: b, path: kept}
    """
    assert printed(pipeline(nodes, SHARED)) == [{"x": 12}]
    assert printed(pipeline(nodes, SHARED[:-1] + "3")) == [{"x": 13}]
    assert printed(pipeline(nodes, SHARED[:-1] + "3"), "--set", "step=0") == [{"x": 3}]


@pytest.mark.parametrize(
    ("function", "said"),
    [
        ("lambda value: sum([zeros([2]), ones([2]) * value])", "sum(x, 0)"),
        ("order = np.random.permutation(9)\ndef f(value):\n    return order[value]", "draws outside a def"),
        ("lambda value: (value, 3) < (2, 0)", "first difference"),
        ("lambda value: max([[1, 3], [value, 0]])", "np.max(x)"),
        ("lambda value: min((1, 0), (0, value))", "np.minimum(a, b)"),
        ("def f(value):\n    pairs = [(3, 0), (1, value)]\n    pairs.sort()\n    return pairs[0][0]", "argsort"),
    ],
)
def test_what_would_silently_differ_from_python_is_refused(pipeline, build, function, said):
    file = pipeline(f"a: {{type: range, stop: 3}}\nb: {{type: map, input: a, fn: {json.dumps(function)}}}")
    result = subprocess.run([build / "bin/headrace", "check", file], capture_output=True, text=True)
    assert result.returncode == 2 and said in result.stdout + result.stderr


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "body",
    [
        "y = [5, 6, 7, 8]; y[1:3] = [0]",
        "y = [5, 6, 7, 8]; y[n:2] = [0, n]",
        "y = list(range(n + 2)); y[-2:] = []",
        "y = list(range(n + 2)); y[:1] += [9]",
        "y = [0] * (n + 2); y[1] = 0.5",
        "y = [row + [9] for row in [[i, i] for i in range(n + 1)]]",
        "y = sum([[1, n], [3]], [])",
        "y = [list(range(n)) == [0, 1], list(range(n)) != [], ('a ' * 2).split() == ['a', 'a']]",
        "y = int(np.array([1700000001 + n]).astype(float)[0])",
        "y = ['ΟΔΟΣ ΣΑΣ. İ'.lower(), 'straße é'.upper()][n % 2]",
    ],
)
def test_lists_behave_as_pythons(pipeline, printed, body, mode):
    function = "def f(value):\n    n = int(value)\n    " + body.replace("; ", "\n    ") + "\n    return {'y': y}"
    exec(function, scope := dict(MODULES))
    file = pipeline(f"a: {{type: range, stop: 4}}\nb: {{type: map, input: a, fn: {json.dumps(function)}}}")
    assert printed(file, *mode) == [scope["f"](value) for value in range(4)]


def test_json_that_is_cut_short_fails(evaluated):
    with pytest.raises(AssertionError, match="JSON"):
        evaluated("len(json.loads(s))", [{"s": "[1,2,"}])


def test_the_padding_is_the_same_grey_in_every_type(evaluated):
    corners = "[float(letterbox(each, 8)[7, 0, 0]) for each in [u, u / 255]]"
    assert evaluated(corners, numbers()[:1]) == [pytest.approx([114, 114 / 255])]
