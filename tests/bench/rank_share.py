#!/usr/bin/env python3
"""One rank of 512 reads 100,000 shards from a bucket on loopback that takes 50 ms to answer.

It exits with 1 unless the rank starts within 2 s of the listing's end, resumes from 90% within 5 s of it, and makes
no more requests than the listing and twice its share.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.parse
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from program import Program, print_header, print_row
from slow_server import Server

SHARDS, RANKS, PAGE, ROWS, DELAY_SECONDS = 100_000, 512, 1000, 2000, 0.05
SOURCES = {
    "interleave": """
        files: {type: list_files, pattern: "s3://data/PATTERN"}
        mine: {type: shard, input: files}
        lines: {type: text_lines, path: "${item.path}"}
        rows: {type: interleave, input: mine, each: lines, cycle_length: 16, accept: [uneven-ranks]}
    """,
    "one source": """
        lines: {type: text_lines, path: "s3://data/PATTERN"}
        rows: {type: shard, input: lines, by: files, accept: [uneven-ranks]}
    """,
}
REST = """
        mixed: {type: shuffle, input: rows, buffer_size: 20000}
        batches: {type: batch, input: mixed, batch_size: 100}
"""


def shard(name: str) -> bytes:
    return "".join(f"{name} {row:04}\n" for row in range(ROWS)).encode()


class Bucket(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    listed_at = 0.0
    pages = 0
    requests = 0

    def do_GET(self) -> None:
        time.sleep(DELAY_SECONDS)
        path, _, query = self.path.partition("?")
        token = dict(urllib.parse.parse_qsl(query)).get("continuation-token", "0")
        body = self.page(int(token)) if query else shard(path.rpartition("/")[2])
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body)
        if query:
            Bucket.pages += 1
            Bucket.listed_at = time.monotonic()
        else:
            Bucket.requests += 1

    def page(self, first: int) -> bytes:
        size, last = len(shard("00000.txt")), first + PAGE
        entries = "".join(
            f'<Contents><Key>{n:05}.txt</Key><Size>{size}</Size><ETag>"1"</ETag></Contents>' for n in range(first, last)
        )
        more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{last}</NextContinuationToken>"
        return f"<ListBucketResult>{entries}{more if last < SHARDS else ''}</ListBucketResult>".encode()

    def log_message(self, format: str, *args: object) -> None:
        pass


def first_batch(program: Program, pipeline: Path, *flags: str | Path) -> tuple[float, int, int]:
    """The seconds from the listing's end to the first batch, the listing's pages, and the other requests."""
    Bucket.listed_at, Bucket.pages, Bucket.requests = time.monotonic(), 0, 0
    command = [program.executable, "print", pipeline, "--digest", "--limit", "1", "--rank", f"7/{RANKS}", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        if process.stdout is None or not process.stdout.readline():
            sys.exit("the run gave no batch.")
        seconds = time.monotonic() - Bucket.listed_at
    return seconds, Bucket.pages, Bucket.requests


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headrace", type=Path, help="the program, such as build/bin/headrace")
    executable, share, met = parser.parse_args().headrace.resolve(), SHARDS // RANKS, True
    with tempfile.TemporaryDirectory() as scratch, Server(("127.0.0.1", 0), Bucket) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        endpoint = f"http://127.0.0.1:{server.server_port}"
        os.environ.update(AWS_ENDPOINT_URL_S3=endpoint, AWS_NO_SIGN_REQUEST="1", no_proxy="*")
        program, checkpoint = Program(executable, Path(scratch)), Path(scratch) / "checkpoint"
        print_header(["read by", "named by", "listing", "start", "requests", "resume", "requests"])
        for source, nodes in SOURCES.items():
            for pattern in ("*.txt", "{00000..99999}.txt"):
                pipeline = program.write("job", nodes.replace("PATTERN", pattern).rstrip() + REST)
                start, pages, to_start = first_batch(program, pipeline, "--checkpoint", checkpoint)
                steps = str(share * ROWS // 100 * 9 // 10)
                program.output("run", pipeline, "--rank", f"7/{RANKS}", "--limit", steps, "--checkpoint", checkpoint)
                resume, _, to_resume = first_batch(program, pipeline, "--resume", checkpoint)
                figures = [f"{pages} pages", f"{start:.2f} s", str(to_start), f"{resume:.2f} s", str(to_resume)]
                print_row([source, pattern, *figures])
                met &= start <= 2 and resume <= 5 and pages <= SHARDS // PAGE and max(to_start, to_resume) <= 2 * share
        server.shutdown()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
