import copy
import subprocess
import sys

import pytest
import torch
from ultralytics.nn.modules import SPPF, C3k2

from search_spaces.blocks import (
    ASSPPF,
    BLOCKS,
    DIMB,
    IDWFSPPF,
    C3k2DIMB,
    C3k2ODConv,
    DynamicInceptionDWConv2d,
    ODConv,
    ODWTFuse,
    WTConv,
)
from search_spaces.blocks.depthwise import Depthwise

OURS = [name for name, block in BLOCKS.items() if not block.stock]


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda: ODConv(64, 64, kernels=1), 40_249),
        (lambda: ODConv(64, 64, kernels=2), 77_147),
        (lambda: ODConv(64, 64, kernels=4), 150_909),
        (lambda: ODConv(128, 128, depthwise=True), 9_085),
        (lambda: C3k2ODConv(256, 256, c3k=True), 802_292),
        (lambda: C3k2ODConv(384, 256, c3k=True), 835_060),
        (lambda: WTConv(64), 8_384),
        (lambda: WTConv(64, k=3, levels=2, wavelet="db2"), 64 * 11 + 4 * 64 * 2 * 10),
        (lambda: ODWTFuse(384, 128), 79_009),
        (lambda: ODWTFuse(256, 64), 31_457),
        (lambda: ODWTFuse(192, 128), 54_433),
        (lambda: ODWTFuse(384, 256), 163_905),
        (lambda: ASSPPF(256, 256), 199_936),
        (lambda: DynamicInceptionDWConv2d(32, 3), 4_320),
        (lambda: DynamicInceptionDWConv2d(32, 5), 5_216),
        (lambda: DIMB(64), 22_776),
        (lambda: IDWFSPPF(512, 512), 729_216),
    ],
)
def test_parameter_counts(build, count):
    assert sum(parameter.numel() for parameter in build().parameters()) == count


@pytest.mark.parametrize(("c3k", "count"), [(False, 1), (True, 2)])
def test_each_bottleneck_becomes_one_dimb(c3k, count):
    assert sum(isinstance(m, DIMB) for m in C3k2DIMB(32, 32, c3k=c3k).modules()) == count


@pytest.mark.parametrize("size", [(1, 1), (7, 7), (21, 20)], ids=str)
@pytest.mark.parametrize("name", OURS)
def test_a_block_gives_the_shape_of_the_one_it_replaces(name, size):
    stock = C3k2 if BLOCKS[name].slot == "stage" else SPPF
    x = torch.randn(2, 24, *size)
    block, expected = BLOCKS[name].build(24, 40), stock(24, 40)(x).shape
    assert block.train()(x).shape == expected
    assert block.eval()(x).shape == expected


@pytest.mark.parametrize("name", OURS)
def test_a_batch_of_one_trains(name):
    block = BLOCKS[name].build(16, 16).train()
    block(torch.randn(1, 16, 7, 7)).square().mean().backward()
    assert all(parameter.grad.isfinite().all() for parameter in block.parameters())
    assert all(buffer.isfinite().all() for buffer in block.buffers())


def test_odconv_uses_its_running_statistics_on_a_batch_of_one(as_if_trained):
    x = torch.randn(4, 8, 5, 5)
    block = as_if_trained(ODConv(8, 8), x)
    expected = block(x)[:1]
    torch.testing.assert_close(block.train()(x[:1]), expected)


def test_a_wavelet_trains_on_a_size_that_inference_met_first():
    block, x = WTConv(4), torch.randn(2, 4, 38, 34)
    with torch.inference_mode():
        block(x)
    block(x).sum().backward()
    assert block.levels[0].scale.grad.any()


def test_a_depthwise_odconv_cannot_change_the_channels():
    with pytest.raises(ValueError, match="keeps the number of channels"):
        ODConv(8, 16, depthwise=True)


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (20, 20)], ids=str)
@pytest.mark.parametrize(
    "build",
    [
        lambda: Depthwise(24, 5, 5),
        lambda: Depthwise(24, 1, 17),
        lambda: WTConv(24, levels=2, wavelet="db2"),
        lambda: C3k2DIMB(24, 72),
    ],
)
def test_bfloat16_follows_float32(build, size):
    block = build()
    x = torch.randn(8, 24, *size).contiguous(memory_format=torch.channels_last).requires_grad_()
    direction = torch.randn_like(block(x))
    results = []
    for enabled in (False, True):
        with torch.autocast("cpu", enabled=enabled):
            y = block(x).float()
        to_input, *to_weights = torch.autograd.grad(y, [x, *block.parameters()], direction)
        results.append([y, to_input, torch.cat([each.flatten() for each in to_weights])])
    for exact, rough in zip(*results, strict=True):
        assert 0 < (rough - exact).norm() < 0.03 * exact.norm()


def test_wide_strips_on_few_channels_finish_in_bfloat16():
    # In a process of its own: nothing can interrupt oneDNN's endless loop.
    script = """
import torch
from search_spaces.blocks import C3k2DIMB
x = torch.randn(16, 32, 32, 32).contiguous(memory_format=torch.channels_last)
block = C3k2DIMB(32, 64, e=0.25)
with torch.autocast("cpu"):
    block(x).sum().backward()
    with torch.inference_mode():
        block.eval()(x)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


@pytest.mark.parametrize("name", OURS)
def test_memory_layout_does_not_change_the_result(name):
    block, x = BLOCKS[name].build(16, 16), torch.randn(2, 16, 6, 5)
    other = copy.deepcopy(block).to(memory_format=torch.channels_last)
    actual = other(x.contiguous(memory_format=torch.channels_last))
    torch.testing.assert_close(actual, block(x), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", [name for name, block in BLOCKS.items() if not block.stock])
def test_no_block_grows_faster_than_an_unusual_input(name, as_if_trained):
    x = torch.randn(4, 32, 8, 8)
    block = as_if_trained(BLOCKS[name].build(32, 32), x)
    assert block(1e4 * x).abs().max() < 20 * block(1e3 * x).abs().max()
