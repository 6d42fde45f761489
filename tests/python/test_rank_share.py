"""A rank's requests are in proportion to its share of the data, also when it resumes."""

import json
import random
import threading
import time

import pytest
from store_servers import serving

SHARDS = 200


class Site:
    """Every path is a text file, of between 0 and 60 lines."""

    def __init__(self):
        self.tags, self.busy, self.busiest, self.delay, self.lock = {}, 0, 0, 0, threading.Lock()

    def answer(self, path, query, headers):
        with self.lock:
            self.busy += 1
            self.busiest = max(self.busiest, self.busy)
        time.sleep(self.delay)
        with self.lock:
            self.busy -= 1
        if path.endswith("/"):
            names = ["a/", "b/"] if path == "/" else [f"{n}.jpg" for n in range(40)]
            return 200, {}, "".join(f'<a href="{name}">' for name in names).encode()
        lines = [f"{path} {line}\n" for line in range(random.Random(path).randrange(61))]
        if path == "/003.txt":
            lines.append("rare " * 20 + "\n")
        return 200, {"ETag": self.tags.get(path, '"1"')}, "".join(lines).encode()


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    site = Site()
    with serving(site.answer) as (host, site.requests):
        site.url = f"http://{host}"
        yield site


def reading(site, how, shards=SHARDS):
    pattern = f"{site.url}/{{000..{shards - 1}}}.txt"
    if how == "one source":
        return f'rows: {{type: text_lines, path: "{pattern}"}}\n'
    return f"""
files: {{type: list_files, pattern: "{pattern}"}}
mine: {{type: shard, input: files}}
lines: {{type: text_lines, path: "${{item.path}}"}}
rows: {{type: interleave, input: mine, each: lines, cycle_length: 4, block_length: 3, num_parallel_calls: 1}}
"""


HOLDERS = {
    "shuffle": "out: {type: shuffle, input: passes, buffer_size: 100}",
    "bucket": "out: {type: bucket_by_length, input: passes, field: line, boundaries: [50], batch_sizes: [4, 4]}",
}


@pytest.mark.parametrize("passes", ["prefetch", "repeat, count: 2"])
@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("how", ["one source", "interleave"])
def test_resuming_opens_only_the_shards_that_hold_what_is_left(site, cli, pipeline, tmp_path, how, holder, passes):
    file = pipeline(f"{reading(site, how)}passes: {{type: {passes}, input: rows}}\n{HOLDERS[holder]}")
    whole = cli("print", file, "--digest").stdout.split()
    stop = len(whole) * 9 // (20 if "repeat" in passes else 10)
    first = cli("print", file, "--digest", "--limit", stop, "--checkpoint", tmp_path / "at").stdout.split()
    assert first + cli("print", file, "--digest", "--resume", tmp_path / "at").stdout.split() == whole

    site.requests.clear()
    cli("print", file, "--limit", 5, "--resume", tmp_path / "at")
    opened = {path for path, _, headers in site.requests if headers["Range"] != "bytes=0-0"}
    assert len({path for path in opened if int(path[1:4]) < SHARDS * 0.8}) <= 2


def test_a_checkpoint_costs_no_requests_and_still_notices_a_changed_shard(site, cli, pipeline, tmp_path):
    file = pipeline(reading(site, "interleave"))
    job = ["print", file, "--rank", "1/50", "--limit", 100]
    cli(*job)
    plain = len(site.requests)
    site.requests.clear()
    cli(*job, "--checkpoint", tmp_path / "at")
    assert len(site.requests) == plain

    site.requests.clear()
    cli(*job, "--resume", tmp_path / "at")
    assert len(site.requests) <= 3 * SHARDS // 50
    site.tags["/051.txt"] = '"2"'
    assert "051.txt has changed" in cli(*job, "--resume", tmp_path / "at", status=1).stderr


def test_a_disk_cache_asks_after_the_ranks_own_shards_only(site, cli, pipeline):
    file = pipeline(reading(site, "interleave") + "kept: {type: cache, input: rows, path: cache}")

    def rows_read():
        site.requests.clear()
        report = json.loads(cli("run", file, "--rank", "1/50", "--report", "-").stdout)
        assert len(site.requests) <= 3 * SHARDS // 50
        return report["nodes"]["rows"]["elements"]

    assert rows_read() > 0
    assert rows_read() == 0
    site.tags["/051.txt"] = '"2"'
    assert rows_read() > 0


@pytest.mark.parametrize(
    "stage", ["cache", "batch, batch_size: 16", "prefetch", "filter, fn: 'lambda image: len(image) >= 0'"]
)
def test_remote_photos_are_fetched_side_by_side_and_once(site, cli, pipeline, stage):
    site.delay = 0.02
    file = pipeline(f"photos: {{type: image_folder, path: '{site.url}/'}}\nout: {{input: photos, type: {stage}}}")
    cli("run", file)
    assert sum(path.endswith(".jpg") for path, _, _ in site.requests) == 80
    assert site.busiest > 4


def test_the_advisor_proposes_shards_for_small_remote_files(site, cli, pipeline):
    site.delay = 0.02
    file = pipeline(f"photos: {{type: image_folder, path: '{site.url}/'}}\nout: {{input: photos, type: cache}}")
    assert "headrace write --node photos" in cli("advise", file, "--seconds", 0.3).stdout
