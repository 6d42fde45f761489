"""A web server on loopback that is as slow to answer as an object store."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DELAY_SECONDS = 0.04


class Handler(BaseHTTPRequestHandler):
    """Every path is a file of 100 lines."""

    def do_HEAD(self) -> None:
        time.sleep(DELAY_SECONDS)
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.contents())))
        self.end_headers()

    def do_GET(self) -> None:
        self.do_HEAD()
        self.wfile.write(self.contents())

    def contents(self) -> bytes:
        return "".join(f"{self.path} {line}\n" for line in range(100)).encode()

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: object, client_address: object) -> None:
        """A run that stops early hangs up on the requests that it has under way."""


@contextmanager
def slow_server() -> Iterator[str]:
    """Yields its address."""
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
