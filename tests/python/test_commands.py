"""Each command as the manual writes it: in the pipeline's own folder, with bare names."""

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "check train.yaml",
        "explain train.yaml --dot",
        "print train.yaml --digest",
        "run train.yaml --report out --trace out.trace --save out.elements",
        "run train.yaml --checkpoint out --resume out",
        "advise train.yaml --apply out",
        "stats train.yaml -o out",
        "export train.yaml --to bundle -o out",
        "export train.yaml --to torch -o out",
        "export train.yaml --to tf.data -o out",
        "cache list train.yaml",
        "cache clear train.yaml",
    ],
)
def test_bare_names_work(cli, pipeline, tmp_path, command):
    (tmp_path / "lines.txt").write_text("one\ntwo\n")
    pipeline("a: {type: text_lines, path: lines.txt}\nb: {type: cache, input: a, path: kept}", name="train.yaml")
    said = cli(*command.split(), cwd=tmp_path)
    assert (tmp_path / "out").exists() if " out" in command else said.stdout
    if "tf.data" in command:
        assert f'FOLDER = "{tmp_path}' in (tmp_path / "out").read_text()


def test_a_job_that_was_already_finished_gets_no_verdict(cli, pipeline, tmp_path):
    command = ["run", pipeline("a: {type: range, stop: 3}"), "--checkpoint", tmp_path / "c"]
    assert "limits this pipeline" in cli(*command).stdout
    assert "limits this pipeline" not in cli(*command, "--resume", tmp_path / "c").stdout
