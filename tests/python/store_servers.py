"""Stand-ins for the Hugging Face Hub and for HDFS, on loopback. Each sends readers on to a second server."""

import contextlib
import hashlib
import http.server
import json
import threading
import urllib.parse


@contextlib.contextmanager
def serving(answer):
    """`answer(path, query, headers)` gives a status, headers and a body. It yields the host, and the requests seen."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path, _, query = self.path.partition("?")
            seen.append((path, dict(urllib.parse.parse_qsl(query)), self.headers))
            status, headers, body = answer(*seen[-1])
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def ranged(data, headers):
    if "Range" not in headers:
        return 200, {"ETag": '"cdn"'}, data
    first, last = headers["Range"].removeprefix("bytes=").split("-")
    part = data[int(first) : int(last or len(data)) + 1]
    return 206, {"ETag": '"cdn"', "Content-Range": f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}"}, part


class Hub:
    """The data set me/set, which needs the token `secret`. A listing has two entries a page."""

    def __init__(self, folder, stack):
        self.folder, self.signature, self.refusals = folder, 0, []
        self.cdn, self.cdn_requests = stack.enter_context(serving(self.deliver))
        self.host, self.requests = stack.enter_context(serving(self.answer))

    def deliver(self, path, query, headers):
        if query["signature"] != str(self.signature):
            return 403, {}, b""
        return ranged((self.folder / urllib.parse.unquote(path[1:])).read_bytes(), headers)

    def entry(self, path):
        entry = {"type": "directory", "path": str(path.relative_to(self.folder)), "oid": "0", "size": 0}
        if path.is_dir():
            return entry
        stored = {"oid": hashlib.sha256(path.read_bytes()).hexdigest(), "size": path.stat().st_size, "pointerSize": 1}
        return entry | {"type": "file", "size": stored["size"], "lfs": stored}

    def answer(self, path, query, headers):
        if self.refusals:
            return self.refusals.pop()
        if headers["Authorization"] != "Bearer secret":
            return 401, {}, b""
        action, _, rest = path.partition("/datasets/me/set")[2][1:].partition("/")
        if action not in ("tree", "resolve"):
            return 200, {}, {"id": "me/set"}
        file = self.folder / urllib.parse.unquote(name := rest.partition("/")[2])
        if not file.exists():
            return 404, {}, b""
        if action == "resolve":
            tag = self.entry(file)["lfs"]["oid"]
            return (
                302,
                {"Location": f"http://{self.cdn}/{name}?signature={self.signature}", "X-Linked-Etag": f'"{tag}"'},
                b"",
            )
        entries = sorted(file.rglob("*") if query.get("recursive", "").lower() == "true" else file.iterdir())
        end = int(query.get("cursor", 0)) + 2
        more = f'<http://{self.host}{path}?{urllib.parse.urlencode(query | {"cursor": end})}>; rel="next"'
        return 200, {"Link": more} if end < len(entries) else {}, [self.entry(each) for each in entries[end - 2 : end]]


class Hdfs:
    """It lets in the user `ann`, and the delegation token `secret`."""

    def __init__(self, folder, stack):
        self.folder = folder
        self.data_node, self.reads = stack.enter_context(serving(self.deliver))
        self.host, self.requests = stack.enter_context(serving(self.answer))

    def file(self, path):
        return self.folder / urllib.parse.unquote(path.removeprefix("/webhdfs/v1").lstrip("/"))

    def deliver(self, path, query, _):
        return 200, {}, self.file(path).read_bytes()[int(query.get("offset", 0)) :][: int(query.get("length", 1 << 60))]

    def answer(self, path, query, _):
        def status(file, name):
            kind, size = ("DIRECTORY", 0) if file.is_dir() else ("FILE", file.stat().st_size)
            return {
                "pathSuffix": name,
                "type": kind,
                "length": size,
                "modificationTime": file.stat().st_mtime_ns // 10**6,
            }

        file = self.file(path)
        if query.get("user.name") != "ann" and query.get("delegation") != "secret":
            return 403, {}, {"RemoteException": {"exception": "AccessControlException", "message": "denied"}}
        if not file.exists():
            return 404, {}, {"RemoteException": {"exception": "FileNotFoundException", "message": "gone"}}
        if query["op"] == "OPEN":
            return 307, {"Location": f"http://{self.data_node}{path}?{urllib.parse.urlencode(query)}"}, b""
        if query["op"] == "GETFILESTATUS":
            return 200, {}, {"FileStatus": status(file, "")}
        return 200, {}, {"FileStatuses": {"FileStatus": [status(each, each.name) for each in sorted(file.iterdir())]}}
