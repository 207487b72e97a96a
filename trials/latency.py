"""How long an exported model takes for one image."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import nn

from search_spaces.blueprint import Blueprint
from trials.exporting import write_onnx
from trials.weights import save_for_inference

_SECONDS = 0.5
_LEAST_RUNS = 7
_QUANTILE = 0.1  # Other programs only ever add time.


def milliseconds(model: Path) -> float:
    """On one CPU thread in ONNX Runtime, without NMS. Call it while nothing trains."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model, settings, ["CPUExecutionProvider"])
    (port,) = session.get_inputs()
    image = {port.name: np.random.default_rng(0).random(port.shape, np.float32)}
    times: list[float] = []
    while len(times) < _LEAST_RUNS or sum(times) < _SECONDS:
        start = time.perf_counter()
        session.run(None, image)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.quantile(times, _QUANTILE))


def untrained_milliseconds(
    blueprint: Blueprint, timed: Callable[[Callable[[], float]], float]
) -> float:
    """`timed` takes the measurement, as often as it sees fit."""
    with tempfile.TemporaryDirectory() as folder:
        weights, exported = Path(folder, "weights"), Path(folder, "model.onnx")
        save_for_inference(_lifelike(blueprint.for_inference()), weights)
        write_onnx(blueprint, weights, exported)
        return timed(lambda: milliseconds(exported))


@torch.no_grad()
def _lifelike(blueprint: Blueprint) -> nn.Module:
    """Fresh weights hold zeros and ones, which an export would fold away as it cannot later."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        model: nn.Module = blueprint.build()
        for parameter in model.parameters():
            if parameter.requires_grad:
                parameter.add_(torch.randn_like(parameter), alpha=0.01)
    return model
