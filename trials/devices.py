"""Where training runs, and in which precision."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from search_spaces.errors import UserError


def choose_device(name: str) -> torch.device:
    """Read `--device`. Plain `cuda` has no index, and stands for every GPU."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", name):
        raise UserError(f"--device {name}: expected auto, cpu, cuda or cuda:N.")
    gpus = torch.cuda.device_count()
    if name == "cpu" or (name == "auto" and not gpus and (torch.version.cuda or not _has_card())):
        return torch.device("cpu")
    if not gpus:
        cause = "torch finds no GPU" if torch.version.cuda else "this torch was built without CUDA"
        raise UserError(
            f"--device {name}: {cause}. To train on an NVIDIA card, install its driver and a CUDA "
            "build of torch (pytorch.org has the command). Otherwise pass --device cpu."
        )
    device = torch.device("cuda" if name == "auto" else name)
    if (device.index or 0) >= gpus:
        raise UserError(f"--device {name}: the GPUs here are numbered 0 to {gpus - 1}.")
    return device


def fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _has_card() -> bool:
    tool = shutil.which("nvidia-smi")
    return bool(tool and b"GPU" in subprocess.run([tool, "-L"], capture_output=True).stdout)
