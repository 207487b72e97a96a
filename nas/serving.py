"""optuna-dashboard on loopback, unable to change the study or to load anything from elsewhere."""

from collections.abc import Iterable
from socketserver import TCPServer, ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import optuna_dashboard
from optuna.storages import BaseStorage

from search_spaces.errors import UserError

_ONLY_OURSELVES = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # The stock one looks its own name up.
        self.server_name, self.server_port = self.socket.getsockname()
        self.setup_environ()


class _QuietHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def dashboard_server(storage: BaseStorage, port: int) -> WSGIServer:
    dashboard: WSGIApplication = optuna_dashboard.wsgi(storage)

    def guarded(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        local = request.get("HTTP_HOST", "").partition(":")[0] in ("127.0.0.1", "localhost")
        if request["REQUEST_METHOD"] not in ("GET", "HEAD") or not local:
            respond("403 Forbidden", [("Content-Type", "application/json")])
            return [b'{"reason": "This dashboard only shows the run, to this computer."}']

        def with_policy(status: str, headers: list[tuple[str, str]], *rest: Any) -> Any:
            return respond(status, [*headers, ("Content-Security-Policy", _ONLY_OURSELVES)], *rest)

        return dashboard(request, with_policy)

    try:
        return make_server("127.0.0.1", port, guarded, _Server, _QuietHandler)
    except OSError as error:
        raise UserError(f"--port {port}: {error.strerror}. --port 0 takes a free one.") from None
