"""Share out whole groups of images so that every class comes near the wanted shares."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from search_spaces.errors import UserError
from trials.data.cleaning import Item
from trials.data.dataset import SPLITS, Split

DEFAULT_SHARES = "7:2:1"


def parse_shares(text: str) -> dict[Split, float]:
    try:
        shares = dict(zip(SPLITS, map(float, text.split(":")), strict=True))
    except ValueError:
        shares = {}
    if not shares or not all(0 <= share < math.inf for share in shares.values()):
        raise UserError(f"--split {text}: expected three shares, train:val:test, such as 7:2:1.")
    if not shares["train"] or not shares["val"]:
        raise UserError(f"--split {text}: the training and validation shares must be above 0.")
    return shares


def stratify(
    items: Sequence[Item], groups: Sequence[int], shares: Mapping[Split, float]
) -> dict[int, Split]:
    """Each group's split. Pixels and labels decide it; no seed, name or file order does.

    This is Sainte-Laguë apportionment over several tallies at once: the images of each class, the
    defect-free ones, and all. A group goes to the split that is least full in its tallies. Those
    that weigh most go first, which leaves single images to even out the shares.
    """
    labels = sorted({box.label for item in items for box in item.boxes})
    column = {label: position for position, label in enumerate(labels)}
    tallies = defaultdict[int, np.ndarray](lambda: np.zeros(len(labels) + 2))
    checksums = defaultdict(list)
    for item, group in zip(items, groups, strict=True):
        tallies[group][[*({column[box.label] for box in item.boxes} or {-2}), -1]] += 1
        checksums[group].append(item.survey.checksum)
    totals = np.maximum(sum(tallies.values()), 1)
    weights = 1 / totals**2
    weights[-1] *= 4 * (len(labels) + 1)  # The total then breaks near ties between classes.

    def priority(group: int) -> tuple[float, bytes]:
        shuffled = hashlib.sha256(min(checksums[group])).digest()
        return -float((tallies[group] / totals).max()), shuffled

    splits = [split for split in shares if shares[split]]
    wanted = np.array([shares[split] for split in splits]) / sum(shares.values())
    filled = np.zeros((len(splits), len(totals)))
    chosen = {}
    for group in sorted(tallies, key=priority):
        tally = tallies[group]
        fullness = ((filled + tally / 2) * tally * weights).sum(1) / wanted
        # Rounded, so that a tie falls the same way on every computer.
        position = int((fullness / fullness.max()).round(9).argmin())
        filled[position] += tally
        chosen[group] = splits[position]
    return chosen
