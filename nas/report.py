"""Write a run's report again."""

from pathlib import Path

from nas import cli, options
from trials.privacy import keep_ultralytics_private


def report(run: options.Run) -> Path:
    """Rebuild report.html from a search, even an unfinished one, or from a trained model."""
    keep_ultralytics_private()
    from nas.pages.reports import write_model_report, write_search_report
    from nas.screen.text import say
    from nas.store.folders import ModelFolder, RunFolder
    from nas.store.ledger import read_run
    from nas.store.tables import write_tables

    model, search = ModelFolder(Path(run)), RunFolder(Path(run))
    if model.exists:
        write_model_report(model, model.read())
    else:
        found = read_run(search)
        write_tables(found)
        write_search_report(found)
    say(f"Report: {search.report}")
    return search.report


if __name__ == "__main__":
    cli.run(report)
