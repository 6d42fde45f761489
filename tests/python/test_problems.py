"""Problems have codes, and those that spoil training stop it."""

import json
import re

import headrace
import pytest

SHUFFLED = "numbers: {type: range, stop: 9}\nmixed: {type: shuffle, input: numbers, buffer_size: all}\n"
SPOILT = {
    "split-leak": SHUFFLED + "last: {type: skip, input: mixed, count: 2}",
    "frozen-randomness": SHUFFLED + "last: {type: cache, input: mixed}",
    "normalize-scale": "numbers: {type: range, stop: 9}\n"
    "last: {type: map, input: numbers, fn: 'lambda x: normalize(full([4, 4, 3], x, \"uint8\"), 0.5, 0.2)'}",
    "no-shard": SHUFFLED + "last: {type: prefetch, input: mixed}",
}


@pytest.mark.parametrize("code", SPOILT)
def test_it_stops_the_check_unless_it_is_accepted(pipeline, cli, monkeypatch, code):
    if code == "no-shard":
        monkeypatch.setenv("RANK", "1")
        monkeypatch.setenv("WORLD_SIZE", "2")
    file = pipeline(SPOILT[code])
    [problem] = json.loads(cli("check", file, "--json", status=2).stdout)
    assert list(problem) == ["code", "severity", "node", "message", "line", "column"]
    assert (problem["code"], problem["severity"]) == (code, "error")
    assert f"accept: [{code}]" in problem["message"]
    assert problem["node"] in file.read_text().splitlines()[problem["line"] - 1]
    with pytest.raises(headrace.PipelineError) as raised:
        headrace.load(file)
    assert raised.value.code == code
    assert cli("check", file, "--json", f"--set=last.accept=[{code}]").stdout == "[]\n"
    assert "must be split-leak or" in cli("check", file, "--set=last.accept=leak", status=2).stderr


def test_a_chain_that_does_not_run_stops_nothing(pipeline, cli):
    [problem] = json.loads(cli("check", pipeline(SPOILT["split-leak"]), "--json", "--node=mixed").stdout)
    assert (problem["code"], problem["severity"]) == ("split-leak", "warning")


@pytest.mark.parametrize(
    ("nodes", "code", "status"),
    [
        ("a: [", "invalid-file", 2),
        ("a: {stop: 3}", "invalid-node", 2),
        ("a: {type: range, stop: x}", "invalid-parameter", 2),
        ("a: {type: range, stop: 1}\nb: {type: map, input: a, fn: 'lambda x: y'}", "invalid-function", 2),
        ("a: {type: csv, path: absent.csv}", "bad-data", 1),
        ("a: {type: python_source, callable: 'a:b'}", "needs-python", 2),
        (SHUFFLED + "some: {type: take, input: mixed, count: 2}", "changing-subset", 0),
        (
            "a: {type: range, stop: 3}\nb: {type: batch, input: a, batch_size: 4, drop_remainder: true}",
            "too-few-elements",
            0,
        ),
    ],
)
def test_every_problem_has_a_code(pipeline, cli, nodes, code, status):
    file = pipeline(nodes)
    assert [problem["code"] for problem in json.loads(cli("check", file, "--json", status=status).stdout)] == [code]
    with pytest.raises(headrace.Error) if status else pytest.warns(headrace.PipelineWarning) as caught:
        headrace.load(file)
    assert (caught.value if status else caught[0].message).code == code


def test_the_manual_lists_the_codes_of_the_sources(root):
    written = re.compile(r'(?:\bcode = |fail_as\(\s*|builder\.warn\(\s*)"([a-z-]+)"')
    sources = [path for folder in ("engine", "app") for path in (root / folder).rglob("*.[ch]*")]
    codes = {code for path in sources for code in written.findall(path.read_text(errors="ignore"))}
    assert len(codes) > 20
    assert codes <= set(re.findall(r"`([a-z-]+)`", (root / "docs/problems.md").read_text()))


@pytest.mark.parametrize(("line", "code"), [("import absent_module", "missing-library"), ("tpyo", "invalid-function")])
def test_skipping_does_not_pass_over_a_mistake(pipeline, tmp_path, line, code):
    (tmp_path / "mine.py").write_text(f"def change(value):\n    if value > 2:\n        {line}\n    return value\n")
    file = pipeline("a: {type: range, stop: 9}\nb: {type: python_map, input: a, callable: 'mine:change'}")
    for on_error in ("stop", "skip"):
        with pytest.raises(headrace.DataError) as raised:
            list(headrace.load(file, set={"b.on_error": on_error}, allow_python=True))
        assert raised.value.code == code
        assert "on_error" not in str(raised.value)
