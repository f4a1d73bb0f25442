import json
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    status: int | None
    """None hangs up without an answer."""
    headers: dict = field(default_factory=dict)
    body: object = None
    first: Callable = lambda: None


class Endpoint(ThreadingHTTPServer):
    """A loopback server that answers with each of `script` in turn, and then with 204."""

    def __init__(self, port=0):
        calls, script = self.calls, self.script = queue.Queue(), []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                say = script.pop(0) if script else Say(204)
                calls.put((self.path, self.headers, body))
                say.first()
                if say.status:
                    with suppress(OSError):
                        self.send_response(say.status)
                        for name, value in say.headers.items():
                            self.send_header(name, value)
                        self.end_headers()
                        self.wfile.write(b"" if say.body is None else json.dumps(say.body).encode())

            do_GET = do_POST

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", port), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_call(self):
        return self.calls.get(timeout=20)
