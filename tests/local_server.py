"""A web server on 127.0.0.1 whose answers a test scripts."""

import contextlib
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    params: dict
    headers: dict
    body: object


@contextlib.contextmanager
def serving(answer):
    """Yield the server's URL and the requests so far.

    `answer(request)` gives a status, a body (a dict, HTML, bytes, or bytes in parts), and headers.
    """
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url = urlsplit(self.path)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(
                url.path, dict(parse_qsl(url.query)), dict(self.headers), sent and json.loads(sent)
            )
            requests.append(request)
            status, body, *headers = answer(request)
            kind = "application/json" if isinstance(body, dict) else "text/html"
            body = json.dumps(body) if isinstance(body, dict) else body
            body = body.encode() if isinstance(body, str) else body
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Type": kind, **dict(*headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                for part in [body] if isinstance(body, bytes) else body:
                    self.wfile.write(part)

        do_GET = do_POST = respond  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
