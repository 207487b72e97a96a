"""Explore a run's trials in optuna-dashboard."""

import contextlib
from pathlib import Path
from typing import Annotated

from typer import Option

from nas import cli, options
from trials.privacy import keep_ultralytics_private


def dashboard(
    run: options.Run,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")] = 8080,
) -> None:
    """Serve a search's study to this computer alone, until Ctrl-C. The search may be running."""
    keep_ultralytics_private()
    from nas.screen.text import say
    from nas.serving import dashboard_server
    from nas.store.folders import RunFolder
    from nas.store.ledger import Ledger, open_storage

    folder = RunFolder(Path(run))
    record = folder.read()
    with open_storage(folder) as storage, dashboard_server(storage, port) as server:
        study = Ledger(storage, "search", record.goal).study_id
        address = f"http://127.0.0.1:{server.server_port}/dashboard/studies/{study}"
        say(f"The search on {record.data.title} is at {address}")
        say("Ctrl-C ends it.")
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()


if __name__ == "__main__":
    cli.run(dashboard)
