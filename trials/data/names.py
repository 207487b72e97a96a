"""What the names of files and folders say about them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from trials.data.dataset import Split

_SPLIT_WORDS: dict[str, Split] = {
    **dict.fromkeys(["train", "training", "trainval", "trainset"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "validate", "valset", "dev", "eval"], "val"),
    **dict.fromkeys(["test", "testing", "testset"], "test"),
}
# Words that say what kind of file a folder holds, and not which images.
_KIND_WORD = re.compile(
    r"(jpe?g|png)?(images?|imgs?)|jpe?gs?|png|pic(ture)?s?|photos?|lab(el|le)s?|labelme|ann|annos?"
    r"|annots?|annotations?|xmls?|jsons?|txts?|yolo|voc|coco|data|dataset|set|obj|files?"
)
_BY_PRODUCT = re.compile(
    r"(.*[ _-])?(masks?|gt|ground[ _-]?truth|previews?|thumbnails?)"
    r"|segmentation(class|object).*|.*visuali[sz]ations?|.*_json"
)


def folded(text: str) -> str:
    """A name as Windows and macOS compare it: case and the encoding of accents do not count."""
    return unicodedata.normalize("NFC", text).casefold()


def path_parts(reference: str) -> tuple[str, ...]:
    """The folded parts of a path that was written on any system."""
    parts = re.split(r"[/\\]+", folded(reference.strip()))
    return tuple(part for part in parts if part not in ("", ".", ".."))


def split_in(name: str) -> Split | None:
    """The one split that a file's name mentions, as in `instances_val2017`."""
    words = _words(name)
    if "test" in words:  # COCO's "test-dev".
        words = [word for word in words if word != "dev"]
    splits = {_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS}
    return splits.pop() if len(splits) == 1 else None


def split_of(folders: Iterable[str]) -> Split | None:
    """The split that the innermost folder like `valid` or `train_images` stands for."""
    return next(filter(None, map(split_named, reversed(list(folders)))), None)


@cache
def split_named(name: str) -> Split | None:
    """The split of a name that says nothing else: `test2017`, but not `tensile_test`."""
    plain = all(word in _SPLIT_WORDS or _KIND_WORD.fullmatch(word) for word in _words(name))
    return split_in(name) if plain else None


def splits_by_contrast(names: Iterable[str]) -> dict[str, Split]:
    """The splits of names that differ in nothing else, as `steel_train` and `steel_test` do."""
    families: dict[tuple[str, ...], dict[str, Split]] = defaultdict(dict)
    for name in set(names):
        if split := split_in(name):
            families[tuple(w for w in _words(name) if w not in _SPLIT_WORDS)][name] = split
    return {
        name: split
        for family in families.values()
        if {"train"} < set(family.values())
        for name, split in family.items()
    }


@cache
def subject(folders: tuple[str, ...]) -> tuple[str, ...]:
    """What remains of a folder without words like `images`: the same for labels and images."""
    tokens = (token for name in folders for token in re.findall(r"[^\W\d_]+|\d+", folded(name)))
    return tuple(_SPLIT_WORDS.get(t, t) for t in tokens if not _KIND_WORD.fullmatch(t))


def holds_by_products(folders: Iterable[str]) -> bool:
    """Whether a folder is named as one of masks or of pictures with boxes drawn in."""
    return any(_BY_PRODUCT.fullmatch(folded(name)) for name in folders)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
