"""The designs that our own search of NEU-DET picked, by name."""

from pathlib import Path

SHIPPED = {file.stem: file for file in sorted(Path(__file__).with_name("designs").glob("*.yaml"))}
SHIPPED_TOP = 192  # The top size of that search.
