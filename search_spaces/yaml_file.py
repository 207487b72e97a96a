"""Read the YAML files that users write."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from search_spaces.errors import UserError

_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()


def read_mapping(path: Path) -> dict[Any, Any]:
    """Return the file's top-level mapping. It runs no code, and a repeated key is an error."""
    try:
        raw = path.read_bytes()
        content = YAML(typ="safe", pure=True).load(raw)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None
    except (YAMLError, ValueError, TypeError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        # They come with text pasted from a web page, and no editor shows them.
        hint = " The file has no-break spaces: retype them." if _NO_BREAK_SPACE in raw else ""
        raise UserError(f"{path}{place}: not valid YAML: {cause}.{hint}") from None
    if not isinstance(content, dict):
        raise UserError(f"{path}: expected lines of the form 'key: value'.")
    return content
