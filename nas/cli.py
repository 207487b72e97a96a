"""Run typed functions as commands."""

import errno
import sys
from collections.abc import Callable

import typer
from rich.console import Console

from search_spaces.errors import UserError

# Users' text (paths, class names) must never be read as markup, nor be broken across lines.
console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def run(*commands: Callable[..., object]) -> None:
    """Run one function as the whole command, or several as subcommands."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    for command in commands:
        app.command()(command)
    try:
        app()
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # A full disk, a missing file, no permission.
        place = f"{error.filename}: " if error.filename else ""
        remedy = " Free some space, and repeat the command." * (error.errno == errno.ENOSPC)
        print(f"Error: {place}{error.strerror or error}.{remedy}", file=sys.stderr)
        sys.exit(2)
