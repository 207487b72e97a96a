import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode
from ultralytics.nn.tasks import DetectionModel

from search_spaces.blocks import DynamicInceptionDWConv2d, ODConv, WTConv
from search_spaces.blueprint import Blueprint
from search_spaces.cost import cost_of, measure
from search_spaces.space_file import load_space

PIXELS = 8 * 6
HEADS = 32 * 16 + 16 * (32 + 9 + 4)  # ODConv's attention on 32 channels, but for the filters'.


@pytest.mark.parametrize(
    ("name", "training", "unfused", "gflops"),
    [
        ("yolo11n", 2_591_010, 2_591_010, 0.775),
        ("odf", 3_473_485, 3_473_485, 0.722),
        ("yolo11s", 9_430_114, 9_430_114, 2.612),
        ("didw", 9_208_632, 8_386_918, 2.306),
    ],
)
def test_the_references_have_their_counts(name, training, unfused, gflops, plan):
    blueprint = plan((224, 224), **load_space("steel").sized(224).reference_designs()[name].choices)
    for each, count in {blueprint: training, blueprint.for_inference(): unfused}.items():
        assert sum(parameter.numel() for parameter in each.build().parameters()) == count
    cost = cost_of(blueprint)
    fused = {"yolo11n": 2_583_322, "odf": 3_463_493, "yolo11s": 9_415_122, "didw": 8_370_662}
    assert (cost.params, round(cost.gflops, 3)) == (fused[name], gflops)


def test_stock_choices_build_the_yolo11n_of_ultralytics(plan, as_if_trained):
    x = torch.rand(2, 3, 64, 64)
    stock = as_if_trained(DetectionModel("yolo11n.yaml", nc=6, verbose=False), x)
    ours = plan(width=0.25).build().eval()
    ours.load_state_dict(stock.state_dict())
    torch.testing.assert_close(ours(x)[0], stock(x)[0])


def test_flops_are_those_that_ultralytics_reports(plan):
    blueprint = replace(plan((640, 640), width=0.25), classes=tuple(map(str, range(80))))
    assert cost_of(blueprint).gflops == pytest.approx(6.5425, abs=5e-5)


@pytest.mark.parametrize(
    ("build", "multiply_adds"),
    [
        (lambda: ODConv(32, 24), HEADS + 16 * 24 + (4 + PIXELS) * 24 * 32 * 9),
        (lambda: ODConv(32, 32, depthwise=True), HEADS + (4 + PIXELS) * 32 * 9),
        # The base, the bands, and four taps per value in each of the two transforms.
        (lambda: WTConv(32), PIXELS * 32 * (25 + 25 + 4 + 4)),
        # Taps that meet only padding count too, as they do in any convolution.
        (lambda: DynamicInceptionDWConv2d(32, 5), 32 * 96 + PIXELS * 32 * (25 + 17 + 17)),
    ],
)
def test_flops_agree_with_a_count_by_hand(build, multiply_adds):
    cost, _ = measure(build().eval(), torch.zeros(1, 32, 8, 6))
    assert cost.flops == 2 * multiply_adds


def test_costs_summed_from_cached_layers_equal_a_count_of_the_whole_model(plan, every_block):
    # Later designs share rows with earlier ones, on other channels, maps and classes.
    first = plan(**every_block, attention=False)
    blueprints = [
        first,
        plan((96, 64), **every_block, attention=False),
        Blueprint(first.design.changed({"levels": "P2-P5"}), ("dent",), first.shape),
    ]
    for blueprint in blueprints:
        model = blueprint.build().eval().fuse(verbose=False)
        model.model[-1].export = True  # One tensor comes out.
        whole, _ = measure(model, torch.zeros(1, 3, *blueprint.shape))
        assert cost_of(blueprint) == whole


def test_a_second_counter_agrees(plan):
    blueprint = plan(layer4="C3k2_ODConv", pooling="ASSPPF", attention=False, shape=(160, 160))
    model = blueprint.build().eval().fuse(verbose=False)
    with torch.no_grad(), FlopCounterMode(display=False) as counter:
        model(torch.zeros(1, 3, 160, 160))
    assert cost_of(blueprint).flops == counter.get_total_flops()


def test_a_layer_that_the_counter_cannot_see_is_an_error():
    class Invisible(nn.Linear):
        def forward(self, x):
            return (x[..., None, :] * self.weight).sum(-1)

    with pytest.raises(RuntimeError, match="no FLOPs for Invisible"):
        measure(Invisible(4, 4), torch.zeros(1, 4))


def test_counting_leaves_the_random_generator_alone(plan):
    before = torch.get_rng_state()
    cost_of(plan((32, 352)))
    assert torch.equal(torch.get_rng_state(), before)


def test_counting_prints_nothing():
    script = """
import torch
from search_spaces.blocks import ODWTFuse
from search_spaces.cost import measure
measure(ODWTFuse(8, 8).eval(), torch.zeros(1, 8, 5, 5))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")
