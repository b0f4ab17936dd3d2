"""A small keep-alive HTTP server on loopback, under both scripted servers."""

import json
import socket
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A reply as it goes on the wire. Status 0 drops the connection instead."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


DROP = Raw(0)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16

    def answer(self):
        length = int(self.headers.get("Content-Length") or 0)
        data = self.rfile.read(length)
        if len(data) < length:
            # A client sends its headers and its body apart, and can be killed between the two.
            self.close_connection = True
            return
        self.server.ports.add(self.client_address[1])
        headers = {key.lower(): value for key, value in self.headers.items()}
        reply = self.server.respond(self.command, self.path, headers, json.loads(data) if data else None)
        if not reply.status:
            self.close_connection = True
            self.connection.shutdown(socket.SHUT_RDWR)
            return
        self.send_response(reply.status)
        for key, value in {"Content-Type": "application/json", **reply.headers}.items():
            self.send_header(key, value)
        if callable(reply.body):
            self.close_connection = True
            self.end_headers()
            reply.body(self.wfile)
            return
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass


@contextmanager
def reserved_port():
    """A port that one server after another can listen on, and that nobody else is given in between."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        yield holder.getsockname()[1]


class LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port=0):
        self.allow_reuse_port = bool(port)
        super().__init__(("127.0.0.1", port), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.ports = set()
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)
