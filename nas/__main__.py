"""The console script `nas`."""

from nas import cli
from nas.dashboard import dashboard
from nas.data import data
from nas.export import export
from nas.report import report
from nas.search import search
from nas.train import train


def main() -> None:
    cli.run(data, search, train, export, report, dashboard)


if __name__ == "__main__":
    main()
