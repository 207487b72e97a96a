"""Read a space file, naming the key of any mistake in it."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from search_spaces.choices import STOCK, STRIDE, Value, checked, unknown
from search_spaces.errors import UserError
from search_spaces.space import TIE, Space
from search_spaces.yaml_file import read_mapping

BUILT_IN = {name: Path(__file__).with_name(f"{name}.yaml") for name in ("steel", "odf", "didw")}
_SECTIONS = ("choices", "references")
_REFERENCE_NAME = re.compile(r"(?!best$|lean$|none$)[A-Za-z][\w.+-]{0,39}")


def load_space(name_or_path: str | Path) -> Space:
    path = BUILT_IN.get(str(name_or_path), Path(name_or_path))
    if not path.is_file():
        problem = unknown("space", name_or_path, BUILT_IN)
        raise UserError(f"--space: {problem} No file has that path either.")
    content = read_mapping(path)
    for key in content:
        if key not in _SECTIONS:
            raise UserError(f"{path}: {unknown('key', key, _SECTIONS)}")
    choices = _mapping(content.get("choices"), f"{path}: choices")
    if not choices:
        raise UserError(f"{path}: choices: list at least one, such as 'width: [0.125, 0.25]'.")
    size_rule = _pop_size_rule(choices, f"{path}: choices.imgsz")
    references = _mapping(content.get("references"), f"{path}: references")
    space = Space(
        name=path.stem,
        options=_options(choices, f"{path}: choices"),
        references={
            name: _reference(name, changes, f"{path}: references.{name}")
            for name, changes in references.items()
        },
        searches_size=size_rule == "auto",
    )
    sized = space.sized(STRIDE)
    for name, design in sized.reference_designs().items():
        for choice in sized.outside(design):
            raise UserError(
                f"{path}: references.{name}.{choice}: a reference must be a point of the space, "
                f"but `choices` does not offer {design.choices[choice]} here."
            )
    return space


def parse_pins(settings: Iterable[str]) -> dict[str, Value]:
    """Read `--fix CHOICE=VALUE` settings."""
    pins: dict[str, Value] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise UserError(f"--fix {setting}: expected CHOICE=VALUE, such as width=0.25.")
        for choice, pin in _changes({key: value}, "--fix ").items():
            if pins.setdefault(choice, pin) != pin:
                raise UserError(f"{choice} is pinned to both {pins[choice]} and {pin}.")
    return pins


def _mapping(section: object, where: str) -> dict[str, Any]:
    if section is None:
        return {}
    if not isinstance(section, dict):
        raise UserError(f"{where}: expected indented lines of the form 'key: value'.")
    return {str(key): value for key, value in section.items()}


def _pop_size_rule(choices: dict[str, Any], where: str) -> str | None:
    """Take out `imgsz` if it is a word, which leaves the sizes to the data."""
    word = choices.get("imgsz")
    if not isinstance(word, str) or word.strip().isdecimal():
        return None
    if word.lower() not in ("auto", "top"):
        raise UserError(f"{where}: expected auto, top or sizes such as [128, 160], not '{word}'.")
    del choices["imgsz"]
    return word.lower()


def _tied(key: str) -> list[str]:
    return [name.strip() for name in key.split(TIE)]


def _options(choices: dict[str, Any], where: str) -> dict[str, tuple[Value, ...]]:
    options: dict[str, tuple[Value, ...]] = {}
    seen: set[str] = set()
    for key, listed in choices.items():
        values = listed if isinstance(listed, list) else [listed]
        if listed is None or not values:
            raise UserError(f"{where}.{key}: list at least one value.")
        for name in _tied(key):
            parsed = [checked(name, value, f"{where}.{key}") for value in values]
            if name in seen:
                raise UserError(f"{where}.{key}: {name} is listed twice.")
            seen.add(name)
        if TIE in key and {STOCK[name] for name in _tied(key)} != {STOCK["layer2"]}:
            raise UserError(f"{where}.{key}: only layers can be joined with '{TIE}'.")
        options[TIE.join(_tied(key))] = tuple(dict.fromkeys(parsed))
    return options


def _reference(name: str, changes: object, where: str) -> dict[str, Value]:
    if not _REFERENCE_NAME.fullmatch(name):
        raise UserError(
            f"{where}: a name starts with a letter, has up to 40 letters, digits and . _ + -, "
            "and is not best, lean or none."
        )
    return _changes(_mapping(changes, where), f"{where}.")


def _changes(changes: dict[str, Any], prefix: str) -> dict[str, Value]:
    return {
        name: checked(name, value, prefix + key)
        for key, value in changes.items()
        for name in _tied(key)
    }
