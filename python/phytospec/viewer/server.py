"""The page's HTTP server. It listens on loopback, and answers only under its secret path."""

import json
import secrets
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from phytospec.diagnostics import in_words
from phytospec.segment.grid import Anchor
from phytospec.viewer.workspace import Workspace

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_STATIC = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
_MOST_BODY_BYTES = 64 << 20
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingHTTPServer):
    """The token is part of every path. A cookie would go to every other port of this machine."""

    request_queue_size = 64

    def __init__(self, workspace: Workspace, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise OSError(f"Port {port} cannot be used: {error.strerror}.") from error
        self.workspace, self.token = workspace, secrets.token_urlsafe(24)
        self.hosts = {f"{name}:{self.server_port}" for name in ("127.0.0.1", "localhost")}
        self.url = f"http://127.0.0.1:{self.server_port}/{self.token}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """All that is left unanswered is a tab that closed in the middle of a request."""


def _get(workspace: Workspace, parts: list[str], query: dict[str, str]) -> Any:
    match parts:
        case [""]:
            return _STATIC["index.html"]
        case [name] if name in _STATIC:
            return _STATIC[name]
        case ["study"]:
            return workspace.study()
        case ["classes"]:
            return workspace.classes()
        case ["cubes", row]:
            return workspace.cube(int(row))
        case ["cubes", row, "picture"]:
            band = int(query["band"]) if "band" in query else None
            return workspace.picture(int(row), band, query.get("index"))
        case ["cubes", row, "spectrum"]:
            return workspace.spectrum(int(row), int(query["line"]), int(query["sample"]))
        case ["cubes", row, "labels" | "leaves" as layer]:
            return workspace.layer(int(row), layer, "original" in query)
        case ["cubes", row, "grid"]:
            point = float(query["line"]), float(query["sample"])
            return workspace.anchored(int(row), Anchor(int(query["leaf"]) - 1, point))
        case ["cubes", row, "map"]:
            return workspace.map(int(row), query.get("style", "outlines"))
        case ["cubes", row, "scores"]:
            return workspace.scores(int(row))
        case ["cubes", row, "means"]:
            return workspace.class_means(int(row))
        case ["cubes", row, "next"]:
            return workspace.next_place(int(row))
        case ["held-out"]:
            return workspace.held_out()
    return None


def _post(workspace: Workspace, parts: list[str], body: Any) -> Any:
    match parts:
        case ["edits"]:
            return workspace.edit(body["tab"], body["edits"])
        case ["classes"]:
            return workspace.change_class(body["name"], body.get("value"), body.get("role"))
        case ["train"]:
            return workspace.train(body["recipe"])
    return None


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 60
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        """Its lines would hold the token."""

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        token, *parts = address.path.removeprefix("/").split("/")
        if not self._is_trusted(token):
            self._send(
                HTTPStatus.FORBIDDEN, {"error": "Open the address that phytospec view printed."}
            )
            return
        try:
            if self.command == "POST":
                found = _post(self.server.workspace, parts, self._body())
            else:
                found = _get(self.server.workspace, parts, dict(parse_qsl(address.query)))
        except Exception as error:
            self._send(HTTPStatus.BAD_REQUEST, {"error": in_words(error)})
        else:
            missing = {"error": "There is no such thing."}
            self._send(
                *((HTTPStatus.NOT_FOUND, missing) if found is None else (HTTPStatus.OK, found))
            )

    do_POST = do_GET

    def _is_trusted(self, token: str) -> bool:
        """A foreign page shows in Origin, and one that points its own name here shows in Host."""
        host = self.headers["Host"]
        return (
            host in self.server.hosts
            and self.headers["Origin"] in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(), self.server.token.encode())
        )

    def _body(self) -> Any:
        size = int(self.headers["Content-Length"] or 0)
        if not 0 <= size <= _MOST_BODY_BYTES:
            raise ValueError(f"A request holds at most {_MOST_BODY_BYTES >> 20} MiB.")
        return json.loads(self.rfile.read(size))

    def _send(self, status: HTTPStatus, content: Any) -> None:
        if isinstance(content, Path):
            kind, body = f"{_TYPES[content.suffix]}; charset=utf-8", content.read_bytes()
        elif isinstance(content, bytes):
            kind, body = "application/octet-stream", content
        else:
            kind, body = "application/json", json.dumps(content).encode()
        self.send_response(status)
        for name, value in (_HEADERS | {"Content-Type": kind, "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
