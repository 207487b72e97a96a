"""Time each block, each reference's training step, and each reference as ONNX, on one thread.

python benchmarks/block_speed.py [--imgsz 192] [--float32]

What is compared takes turns, so that a change in the machine's pace moves all alike.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from unittest import mock

from trials.privacy import keep_ultralytics_private

keep_ultralytics_private()

import torch

from search_spaces.blocks import BLOCKS
from search_spaces.blueprint import Blueprint
from search_spaces.cost import cost_of
from search_spaces.design import Design
from search_spaces.space_file import load_space
from trials.data.cache import training_images
from trials.data.dataset import DataOptions, Dataset
from trials.data.loading import load_dataset
from trials.data.sample import sample_folder
from trials.devices import fast_precision
from trials.exporting import write_onnx
from trials.latency import milliseconds
from trials.recipe import Recipe
from trials.training import Job, Training
from trials.weights import save_for_inference

CPU = torch.device("cpu")
BASELINES = {"odf": "yolo11n", "didw": "yolo11s"}
PLACES = {"layer4": 4, "layer8": 8, "layer16": 16, "pooling": 9}
ROUNDS = 11


def in_turns(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Median milliseconds."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(2 + ROUNDS):
        for name, call in calls.items():
            start = time.perf_counter()
            call()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: median(each[2:]) for name, each in times.items()}


def training_of(design: Design, dataset: Dataset) -> Training:
    blueprint = Blueprint(design, dataset.classes, (design.imgsz, design.imgsz))
    images = training_images(dataset, design.imgsz)
    return Training(Job(blueprint, images, Recipe(small_share=0), 10, 0), CPU)


def forward_and_backward(training: Training, index: int) -> Callable[[], object]:
    layer, inputs = training.model.model[index], []
    hook = layer.register_forward_pre_hook(lambda _, x: inputs.append(x[0].detach()))
    training.advance(0)
    hook.remove()
    x = inputs[0].requires_grad_()

    def call() -> None:
        with torch.autocast("cpu", torch.bfloat16, training.precision == torch.bfloat16):
            y = layer(x)
        torch.autograd.grad(y, [x, *layer.parameters()], y.detach())

    return call


def time_blocks(dataset: Dataset, imgsz: int) -> None:
    print("Blocks in yolo11n, forward and backward, ms")
    for slot, index in PLACES.items():
        kind = "pooling" if slot == "pooling" else "stage"
        names = [name for name, block in BLOCKS.items() if block.slot == kind]
        designs = {name: Design.of({slot: name, "imgsz": imgsz}) for name in names}
        calls = {
            n: forward_and_backward(training_of(d, dataset), index) for n, d in designs.items()
        }
        print(
            f"  {slot:8}", *(f"{name} {ms:.1f}" for name, ms in in_turns(calls).items()), sep="  "
        )


def time_references(dataset: Dataset, imgsz: int, precision: torch.dtype) -> None:
    designs = load_space("steel").pinned({"aux_head": False}).sized(imgsz).reference_designs()
    trainings = {name: training_of(design, dataset) for name, design in designs.items()}
    steps = in_turns({name: lambda t=t: t.advance(0) for name, t in trainings.items()})
    peak = matrix_gflops(precision)
    print(f"Matrix products in {precision}: {peak:.0f} GFLOP/s")
    print("Reference  step ms  ratio  images/s  at that limit  ONNX ms")
    for name, training in trainings.items():
        blueprint = training.job.blueprint
        with tempfile.TemporaryDirectory() as folder:
            save_for_inference(training.model, Path(folder, "weights"))
            write_onnx(blueprint, Path(folder, "weights"), Path(folder, "model.onnx"))
            latency = milliseconds(Path(folder, "model.onnx"))
        ratio = steps[name] / steps[BASELINES.get(name, name)]
        rate, limit = 1000 * Recipe().batch / steps[name], peak / 3 / cost_of(blueprint).gflops
        print(f"{name:9} {steps[name]:8.0f} {ratio:6.2f} {rate:9.0f} {limit:14.0f} {latency:8.1f}")


def matrix_gflops(precision: torch.dtype) -> float:
    """The better of torch's product and a 1×1 convolution, which go through other libraries."""
    side = 1024
    matrix = torch.randn(side, side).to(precision)
    image, kernel = matrix.view(1, 32, 32, side).permute(0, 3, 1, 2), matrix[..., None, None]
    wide = image.expand(4, -1, -1, -1).contiguous(memory_format=torch.channels_last)
    times = in_turns({"mm": lambda: matrix @ matrix, "conv": lambda: torch.conv2d(wide, kernel)})
    return 2 * side**3 / 1e6 / min(times["mm"], times["conv"] / 4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--imgsz", type=int, default=192)
    parser.add_argument("--float32", action="store_true", help="as without bfloat16 hardware")
    parser.add_argument("--no-blocks", action="store_true")
    given = parser.parse_args()
    torch.set_num_threads(1)
    dataset = load_dataset(DataOptions(sample_folder()))
    precision = torch.float32 if given.float32 else fast_precision(CPU)
    with mock.patch("trials.training.fast_precision", return_value=precision):
        if not given.no_blocks:
            time_blocks(dataset, given.imgsz)
        time_references(dataset, given.imgsz, precision)


if __name__ == "__main__":
    main()
