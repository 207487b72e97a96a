"""How long an exported model takes for one image."""

import time
from pathlib import Path
from statistics import median

import numpy as np
import onnxruntime

_SECONDS = 0.5
_LEAST_RUNS = 7


def milliseconds(model: Path) -> float:
    """The median on one CPU thread in ONNX Runtime, without NMS. Call it while nothing trains."""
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
    return 1000 * median(times)
