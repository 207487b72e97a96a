"""Explore a run's trials in optuna-dashboard."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Option

from nas import cli, options


def dashboard(
    run: options.Run,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8080,
) -> None:
    """Serve a search's study to this computer alone, until Ctrl-C. The search may be running."""
    from nas.screen.text import say
    from nas.serving import dashboard_server
    from nas.store.folders import RunFolder
    from nas.store.ledger import Ledger

    folder = RunFolder(Path(run))
    record = folder.read()
    with Ledger(folder) as ledger, dashboard_server(ledger.storage, port) as server:
        address = f"http://127.0.0.1:{server.server_port}/dashboard/studies/{ledger.study_id}"
        say(f"The search on {record.data.title} is at {address}")
        say("Ctrl-C ends it.")
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()


if __name__ == "__main__":
    cli.run(dashboard)
