#!/usr/bin/env python3
"""Reads 16 shards from an nginx that waits 50 ms before each answer: in turn, and then side by side.

It needs Debian's nginx-light, and exits with 1 if side by side is less than 8 times as fast.
"""

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SHARDS = 16
TARGET = 8

NGINX = """
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; sendfile on;
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  server {
    listen 127.0.0.1:PORT;
    location = /pause { echo_sleep 0.05; echo; }
    location / { auth_request /pause; root .; }
  }
}
"""

PIPELINE = """
headrace: 1
nodes:
  shards: {type: list_files, pattern: "http://127.0.0.1:PORT/shard-{00..15}.txt"}
  rows: {type: text_lines, path: "${item.path}"}
  mixed: {type: interleave, input: shards, each: rows, cycle_length: 16}
"""


def start_nginx(folder: Path) -> tuple[subprocess.Popen[bytes], int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
    server = subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
    while server.poll() is None:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return server, port
        time.sleep(0.01)
    sys.exit("nginx did not start.")


def seconds(headrace: Path, pipeline: Path, calls: str, elements: int) -> float:
    command = [str(headrace), "run", str(pipeline), "--report", "-", "--set", f"mixed.num_parallel_calls={calls}"]
    reports = [json.loads(subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(3)]
    if any(report["elements"] != elements for report in reports):
        sys.exit("a run lost elements.")
    return statistics.median(float(report["seconds"]) for report in reports)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("headrace", type=Path, help="the program, such as build/bin/headrace")
    parser.add_argument("--rows", type=int, default=500, help="of 1,000 bytes, in each shard")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for shard in range(SHARDS):
            (folder / f"shard-{shard:02}.txt").write_text(("x" * 999 + "\n") * arguments.rows)
        server, port = start_nginx(folder)
        try:
            pipeline = folder / "shards.yaml"
            pipeline.write_text(PIPELINE.replace("PORT", str(port)))
            in_turn, together = (
                seconds(arguments.headrace.resolve(), pipeline, calls, SHARDS * arguments.rows)
                for calls in ("1", "auto")
            )
        finally:
            server.terminate()
            server.wait()
    print(f"in turn {in_turn:.3f} s, side by side {together:.3f} s: {in_turn / together:.1f} times as fast")
    return 0 if in_turn >= TARGET * together else 1


if __name__ == "__main__":
    sys.exit(main())
