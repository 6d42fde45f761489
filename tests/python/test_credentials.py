"""Refused credentials stop a run, and passwords stay out of what it writes."""

import contextlib
import gzip
import http.server
import json
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

PASSWORD = "hunter2"


@pytest.fixture
def store(tmp_path):
    """Serves tmp_path, also as a bucket. It refuses what has "closed" in its name, and unpacks what Google would."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            status, body = 200, b""
            if "list-type" in self.path:
                sizes = {path.name: len(gzip.compress(path.read_bytes())) for path in sorted(tmp_path.glob("*.bin"))}
                entries = (f"<Contents><Key>{key}</Key><Size>{size}</Size></Contents>" for key, size in sizes.items())
                body = f"<ListBucketResult>{''.join(entries)}</ListBucketResult>".encode()
            elif "closed" in name:
                status, body = 400 if "x-amz-date" in self.headers else 403, b"<Code>ExpiredToken</Code>"
            else:
                body = (tmp_path / name).read_bytes()
            self.send_response(status)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def environment(store, tmp_path):
    own = {name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "GOOGLE_", "CLOUDSDK_"))}
    return own | {
        "HOME": str(tmp_path),
        "PATH": str(tmp_path),
        "HEADRACE_PYTHON": sys.executable,
        "no_proxy": "*",
        "AWS_ENDPOINT_URL": f"http://{store}",
        "AWS_ACCESS_KEY_ID": "id",
        "AWS_SECRET_ACCESS_KEY": "secret",
        "STORAGE_EMULATOR_HOST": f"http://{store}",
        "GOOGLE_OAUTH_ACCESS_TOKEN": "token",
    }


READERS = {
    "text_lines": "last: {type: text_lines, path: ['${site}/a.txt', '${site}/closed']}",
    "csv": "last: {type: csv, path: ['${site}/a.txt', '${site}/closed'], types: bytes}",
    "jsonl": "last: {type: jsonl, path: ['${site}/a.txt', '${site}/closed']}",
    "npy": "last: {type: npy, path: ['${site}/a.npy', '${site}/closed']}",
    "binary": "last: {type: binary, path: ['${site}/a.txt', '${site}/closed'], dtype: uint8, length: 1}",
    **{
        kind: f"last: {{type: {kind}, path: '${{site}}/closed'}}"
        for kind in ("tfrecord", "webdataset", "parquet", "idx")
    },
    "read_file": "a: {type: values, fields: {name: [a.txt, closed]}}\n"
    "last: {type: map, input: a, fn: 'lambda name: read_file(site + \"/\" + name)'}",
    "branch": "a: {type: values, fields: {name: [a.txt, closed]}}\n"
    "last: {type: jsonl, path: '${site}/${item.name}'}\nall: {type: interleave, input: a, each: last}",
}


@pytest.mark.parametrize("reader", READERS)
def test_refused_credentials_are_never_skipped(pipeline, cli, tmp_path, store, environment, reader):
    (tmp_path / "a.txt").write_text('{"a": 1}\n{"a": 2}\n')
    np.save(tmp_path / "a.npy", [1, 2])
    for site in ("s3://bucket", "gs://bucket", f"http://bob:{PASSWORD}@{store}"):
        file = pipeline(READERS[reader], top=f"variables: {{site: '{site}'}}")
        for on_error in ("stop", "skip"):
            message = cli("print", file, f"--set=last.on_error={on_error}", env=environment, status=1).stderr
            assert "the server refused" in message
            assert "on_error" not in message


def test_a_file_that_is_closed_to_everyone_can_be_skipped(pipeline, printed, tmp_path, store, environment):
    (tmp_path / "a.txt").write_text("a")
    file = pipeline(READERS["read_file"], top=f"variables: {{site: 'http://{store}'}}")
    assert printed(file, "--set=last.on_error=skip", env=environment) == [{"name": "a"}]


def test_an_object_that_google_unpacks_keeps_all_its_rows(pipeline, printed, tmp_path, environment):
    np.repeat(np.arange(5, dtype=np.uint16), 1000).tofile(tmp_path / "a.bin")
    file = pipeline("a: {type: binary, path: 'gs://bucket/*.bin', dtype: uint16, length: 1000}")
    assert [element["value"][0] for element in printed(file, env=environment)] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("variables", "reader"),
    [
        ("pw: SECRET", "{type: text_lines, path: 'http://bob:${pw}@HOST/a.txt'}"),
        ("pw: SECRET, login: 'bob:${pw}', site: 'http://${login}@HOST'", "{type: text_lines, path: '${site}/a.txt'}"),
        ("scheme: 'http://', keys: {pw: SECRET}", "{type: text_lines, path: '${scheme}bob:${keys.pw}@HOST/a.txt'}"),
        ("mine: SECRET", "{type: python_map, input: names, callable: 'mine:same', arguments: {token: '${mine}'}}"),
        ("", "{type: python_map, input: names, callable: 'mine:same', arguments: {token: SECRET}}"),
        ("token: '?sig=SECRET'", "{type: text_lines, path: 'http://HOST/a.txt${token}'}"),
        ("", """{type: text_lines, path: "http://bob:it's SECRET@HOST/a.txt"}"""),
        ("", "{type: text_lines, path: a.txt}  # or http://bob:it'sSECRET@HOST/a.txt"),
        ("pw: SECRET", """{type: map, input: names, fn: 'lambda name: read_file(f"http://bob:{pw}@HOST/" + name)'}"""),
    ],
)
def test_no_password_reaches_a_trace_or_a_checkpoint(pipeline, cli, tmp_path, store, environment, variables, reader):
    (tmp_path / "a.txt").write_text("a\n")
    (tmp_path / "mine.py").write_text("def same(name, token): return name")
    file = pipeline(
        f"names: {{type: values, fields: {{name: [a.txt]}}}}\nlast: {reader}", top=f"variables: {{{variables}}}"
    )
    file.write_text(file.read_text().replace("HOST", store).replace("SECRET", PASSWORD))
    trace, place = tmp_path / "trace.json", tmp_path / "place"
    done = cli("run", file, "--node=last", "--allow-python", "--trace", trace, "--checkpoint", place, env=environment)
    assert "last" in json.dumps(json.loads(trace.read_text())["headrace"])
    assert PASSWORD not in done.stdout + done.stderr + trace.read_text() + place.read_text()
    cli("run", file, "--node=last", "--allow-python", "--resume", place, env=environment)


@pytest.mark.parametrize("start", ["https:/", "https//", "htps://", "https:", "https:\\\\", "", "git+https://", "://"])
def test_no_password_reaches_the_error_for_a_mistyped_scheme(pipeline, binary, environment, start):
    file = pipeline(f"""a: {{type: text_lines, path: '{start}bob:it''s{PASSWORD}@127.0.0.1:1/a.txt'}}""")
    for options in ([], ["--json"]):
        done = subprocess.run([binary, "check", file, *options], env=environment, capture_output=True, text=True)
        assert "a.txt" in done.stdout + done.stderr
        assert PASSWORD not in done.stdout + done.stderr
