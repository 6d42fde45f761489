"""hf:// and webhdfs://, and credentials that a helper renews."""

import contextlib
import json
import os
import time

import headrace
import numpy as np
import pytest
from store_servers import Hdfs, Hub, ranged, serving

NAMES = ["a/1 é#%+.txt", "a/2.txt", "a/empty.txt", "b/c/3.txt", "top.txt"]


@pytest.fixture(autouse=True)
def nothing_of_the_users(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "CLOUDSDK_", "HF_", "HUGGING_", "HADOOP_", "WEBHDFS_", "XDG_")):
            monkeypatch.delenv(name)
    (tmp_path / "bin").mkdir()
    for name, value in {"HOME": tmp_path, "PATH": tmp_path / "bin", "no_proxy": "*", "USER": "bob"}.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture
def stores(tmp_path, monkeypatch):
    for name in NAMES:
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).write_text("" if "empty" in name else name)
    np.save(tmp_path / "data/rows.npy", np.arange(3 << 20).reshape(48, -1))
    with contextlib.ExitStack() as stack:
        hub, hdfs = Hub(tmp_path / "data", stack), Hdfs(tmp_path / "data", stack)
        for name, value in {
            "HF_ENDPOINT": f"http://{hub.host}",
            "HF_TOKEN": "secret",
            "HADOOP_USER_NAME": "ann",
        }.items():
            monkeypatch.setenv(name, value)
        yield hub, hdfs


@pytest.fixture(params=["hub", "hdfs"])
def site(request, stores):
    return "hf://datasets/me/set" if request.param == "hub" else f"webhdfs://{stores[1].host}"


def lines(path):
    return [each["line"] for each in headrace.text_lines(path).loader(text="str")]


@pytest.mark.frameworks
def test_independent_clients_read_the_stand_ins(stores):
    from fsspec.implementations.webhdfs import WebHDFS
    from huggingface_hub import HfFileSystem

    hub = HfFileSystem(endpoint=f"http://{stores[0].host}", token="secret")
    host, port = stores[1].host.split(":")
    for client, root in [(hub, "datasets/me/set/"), (WebHDFS(host, int(port), user="ann"), "/")]:
        assert [name.removeprefix(root) for name in client.find(root) if name.endswith(".txt")] == NAMES
        with client.open(root + "b/c/3.txt") as file:
            assert (file.seek(2), file.read(3)) == (2, b"c/3")


def test_listings_and_ranges(site):
    assert lines(f"{site}/**/*.txt") == [name for name in NAMES if "empty" not in name]
    assert lines(f"{site}/*.txt") == ["top.txt"] and lines(f"{site}/*/*/3*") == ["b/c/3.txt"]
    rows = [each["value"] for each in headrace.npy(f"{site}/rows.npy").loader()]
    np.testing.assert_array_equal(np.ravel(rows), np.arange(3 << 20))
    with pytest.raises(headrace.Error, match="does not exist"):
        lines(f"{site}/gone.txt")


def test_folders_are_a_tables_columns(site, tmp_path):
    headrace.range(2).write(tmp_path / "data/table/year=2024", "parquet")
    rows = headrace.parquet(f"{site}/table/*/*.parquet").loader()
    assert [(row["year"], row["value"]) for row in rows] == [(2024, 0), (2024, 1)]


def test_a_disk_cache_lasts_until_a_file_changes(site, stores, pipeline, printed, tmp_path):
    file = pipeline(f"a: {{type: text_lines, path: '{site}/b/*/*'}}\nb: {{type: cache, input: a, path: kept}}")
    assert printed(file) == [{"line": "b/c/3.txt"}]
    [cache] = (tmp_path / "kept").iterdir()
    made = cache.stat().st_ino
    assert printed(file) == [{"line": "b/c/3.txt"}] and cache.stat().st_ino == made
    (tmp_path / "data/b/c/3.txt").write_text("b/c/4.txt")
    assert printed(file) == [{"line": "b/c/4.txt"}]


def test_the_hub_alone_gets_the_token_and_is_asked_once_until_an_address_expires(stores):
    hub = stores[0]
    loader = headrace.npy("hf://datasets/me/set@refs/convert/parquet/rows.npy").loader()
    for epoch in range(2):
        assert len(list(loader)) == 48
        assert {path for path, *_ in hub.requests} == {"/datasets/me/set/resolve/refs%2Fconvert%2Fparquet/rows.npy"}
        assert len(hub.requests) == 1 or epoch
        hub.signature += 1
    assert len(hub.cdn_requests) > 4 and not any("Authorization" in headers for *_, headers in hub.cdn_requests)


def test_the_hubs_rate_limit_is_waited_out(stores):
    stores[0].refusals.append((429, {"RateLimit": '"resolvers";r=0;t=1'}, b""))
    began = time.monotonic()
    assert lines("hf://datasets/me/set/top.txt") == ["top.txt"] and time.monotonic() - began >= 1


def test_a_saved_login_is_used_and_its_absence_named(stores, monkeypatch, tmp_path):
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(headrace.Error, match="set HF_TOKEN"):
        lines("hf://datasets/me/set/top.txt")
    (tmp_path / ".cache/huggingface").mkdir(parents=True)
    (tmp_path / ".cache/huggingface/token").write_text("secret\n")
    assert lines("hf://datasets/me/set/top.txt") == ["top.txt"]
    for wrong in ("hf://me/set/top.txt", "hf://datasets/me", "hf://datasets/me/*/top.txt"):
        with pytest.raises(headrace.Error, match="OWNER/NAME"):
            lines(wrong)


@pytest.mark.parametrize(("name", "value"), [("HF_HOME", "~/hub"), ("HF_TOKEN_PATH", "~/hub/token")])
def test_the_token_is_found_as_the_hubs_client_finds_it(stores, monkeypatch, tmp_path, name, value):
    (tmp_path / "hub").mkdir()
    (tmp_path / "hub/token").write_text("secret")
    monkeypatch.delenv("HF_TOKEN")
    monkeypatch.setenv(name, value)
    assert lines("hf://datasets/me/set/top.txt") == ["top.txt"]


def test_hdfs_users_and_delegation_tokens(stores, monkeypatch):
    host = stores[1].host
    monkeypatch.delenv("HADOOP_USER_NAME")
    with pytest.raises(headrace.Error, match="AccessControlException.*HADOOP_USER_NAME"):
        lines(f"webhdfs://{host}/top.txt")
    assert lines(f"webhdfs://ann@{host}/t*") == lines(f"webhdfs://{host}/t*?delegation=secret") == ["top.txt"]
    monkeypatch.setenv("WEBHDFS_DELEGATION_TOKEN", "secret")
    with pytest.raises(headrace.Error, match="it is a folder") as raised:
        lines(f"webhdfs://{host}/a")
    assert "secret" not in str(raised.value)


def stand_in(path, printed):
    """A program that notes its arguments, and prints text in which $n counts its runs."""
    count = f"n=0; while read -r _; do n=$((n + 1)); done < {path}.log"
    path.write_text(f'#!/bin/sh\necho "$@" >> {path}.log\n{count}\necho {json.dumps(printed)}\n')
    path.chmod(0o755)
    return lambda: path.with_suffix(".log").read_text().splitlines()


FILES = "a: {type: values, fields: {name: [a, b, c, d]}}\nb: {type: map, input: a, num_parallel_calls: 1, fn: '%s'}"


@pytest.mark.parametrize("profile", ["credential_process = aws mine", "role_arn = x", "sso_session = x", ""])
@pytest.mark.parametrize("expiry", ["2001-01-01T00:00:00Z", "2999-01-01T00:00:00.5+01:00"])
def test_aws_keys_come_from_a_helper_and_are_renewed(profile, expiry, pipeline, printed, tmp_path, monkeypatch):
    runs = stand_in(
        tmp_path / "bin/aws", json.dumps({"AccessKeyId": "key$n", "SecretAccessKey": "s", "Expiration": expiry})
    )
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(f"[default]\n{profile}\n")

    def answer(path, _, headers):
        if path.endswith("c") and "key1/" in headers.get("Authorization", ""):
            return 400, {}, b"<Code>ExpiredToken</Code>"
        return ranged(b"x", headers) if "Authorization" in headers else (403, {}, b"")

    with serving(answer) as (host, _):
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{host}")
        assert printed(pipeline(FILES % 'lambda name: read_file("s3://bucket/" + name)')) == [{"name": "x"}] * 4
    assert set(runs()) == {"mine" if "process" in profile else "configure export-credentials --format process"}
    assert len(runs()) == 2 if expiry > "29" else len(runs()) >= 4


def test_gcloud_reads_the_other_kinds_of_credentials(pipeline, printed, tmp_path, monkeypatch):
    runs = stand_in(tmp_path / "bin/gcloud", "token$n")
    (tmp_path / "login.json").write_text('{"type": "external_account"}')
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "login.json"))

    def answer(_, __, headers):
        return ranged(b"x", headers) if headers["Authorization"] == "Bearer token2" else (401, {}, b"")

    with serving(answer) as (host, _):
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", host)
        assert printed(pipeline(FILES % 'lambda name: read_file("gs://bucket/" + name)')) == [{"name": "x"}] * 4
    assert runs() == ["auth application-default print-access-token"] * 2


@pytest.mark.parametrize(
    ("style", "host", "path"), [("virtual", "bucket.localhost", "/a"), ("path", "localhost", "/bucket/a")]
)
def test_addressing_style(style, host, path, tmp_path, monkeypatch):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(f"[default]\ns3 =\n  addressing_style = {style}\n")
    with serving(lambda _, __, headers: ranged(b"x", headers)) as (address, seen):
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://localhost:{address.split(':')[1]}")
        assert lines("s3://bucket/a") == ["x"]
    assert (seen[0][2]["Host"].split(":")[0], seen[0][0]) == (host, path)
