"""What training needs of memory, and how it keeps it."""

import ctypes
import math
import platform

from search_spaces.blueprint import Blueprint
from search_spaces.cost import cost_of

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # As glibc's `mallopt` numbers them.
_KEPT_BYTES = 2**30
# Generous, as a GPU that is shared has no limit per trial.
_CUDA_CONTEXT = 2**30
_PER_PARAMETER, _PER_ACTIVATION, _PER_ASSIGNMENT = 32, 12, 56


def keep_freed_memory() -> None:
    """glibc hands each step's large tensors back to the system, which then zeroes new pages."""
    if platform.libc_ver()[0] == "glibc":
        for setting in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, _KEPT_BYTES)


def tensor_bytes(blueprint: Blueprint, batch: int, boxes: int) -> int:
    """An upper bound for a training step, with this many boxes in its fullest image."""
    cost, finest = cost_of(blueprint), 1 << int(blueprint.design.choices["levels"][1])
    anchors = math.prod(blueprint.shape) * 4 // (3 * finest**2)
    per_image = _PER_ACTIVATION * cost.activations + _PER_ASSIGNMENT * boxes * anchors
    return _PER_PARAMETER * cost.params + batch * per_image


def gpu_bytes(blueprint: Blueprint, batch: int, boxes: int) -> int:
    return _CUDA_CONTEXT + tensor_bytes(blueprint, batch, 2 * boxes)  # Boxes are padded there.
