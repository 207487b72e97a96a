"""Each block against a slow, literal reading of its equations, in float64.

The readings share only parameters with the blocks. They convolve tap by tap and image by image.
"""

import itertools
import math

import numpy as np
import pytest
import pywt
import torch
from torch.nn import functional

from search_spaces.blocks import (
    ASSPPF,
    DIMB,
    IDWFSPPF,
    DynamicInceptionDWConv2d,
    ODConv,
    ODWTFuse,
    WTConv,
)
from search_spaces.blocks.depthwise import Depthwise
from search_spaces.blocks.wavelet import Wavelet


def spread(values):
    return values[..., None, None]


def shifted(x, height, width, fill=0.0):
    """For each tap of a window, its position and the values that it meets."""
    padded = functional.pad(x, [width // 2] * 2 + [height // 2] * 2, value=fill)
    for i, j in itertools.product(range(height), range(width)):
        yield i, j, padded[:, :, i : i + x.shape[2], j : j + x.shape[3]]


def convolve(x, weight):
    taps = shifted(x, *weight.shape[2:])
    if weight.shape[1] == 1:
        return sum(spread(weight[:, 0, i, j]) * values for i, j, values in taps)
    return sum(torch.einsum("fc,bchw->bfhw", weight[:, :, i, j], values) for i, j, values in taps)


def conv(layer, x, size):
    assert layer.weight.shape[2:] == size
    y = convolve(x, layer.weight)
    return y if layer.bias is None else y + spread(layer.bias)


def linear(layer, x):
    return x @ layer.weight.T + (0 if layer.bias is None else layer.bias)


def norm(layer, x):
    mean = x.mean((0, 2, 3), keepdim=True)
    variance = ((x - mean) ** 2).mean((0, 2, 3), keepdim=True)
    return (x - mean) / (variance + 1e-3).sqrt() * spread(layer.weight) + spread(layer.bias)


def silu(x):
    return x * x.sigmoid()


def cbs(layer, x, size=(1, 1), activation=silu):
    return activation(norm(layer.bn, conv(layer.conv, x, size)))


def gap(x):
    return x.sum((2, 3)) / (x.shape[2] * x.shape[3])


def pool(x):
    return torch.stack([values for _, _, values in shifted(x, 5, 5, -math.inf)]).max(0).values


def odconv(m, x):
    kernels = m.weight.unflatten(2, (m.k, m.k)).permute(0, 1, 4, 2, 3)
    contexts = norm(m.norm, spread(linear(m.squeeze, gap(x)))).relu().flatten(1)
    outputs = []
    for image, z in zip(x, contexts, strict=True):
        a_c = spread(linear(m.channel_head, z).sigmoid())
        a_f = 1 if m.depthwise else spread(linear(m.filter_head, z).sigmoid())
        a_s = 1 if m.k == 1 else linear(m.tap_head, z).sigmoid().view(m.k, m.k)
        a_w = [1] if len(kernels) == 1 else linear(m.kernel_head, z).softmax(0)
        kernel = a_s * sum(a * each for a, each in zip(a_w, kernels, strict=True))
        outputs.append(a_f * convolve((a_c * image)[None], kernel))
    return torch.cat(outputs)


def dwt(x, name):
    """Four bands, from what PyWavelets makes of each single pixel: the transform is linear."""
    height, width = x.shape[2:]
    pixels = np.eye(height * width).reshape(-1, height, width)
    low, details = pywt.dwt2(pixels, name, "periodization")
    return [torch.tensordot(x.flatten(2), torch.tensor(band), 1) for band in (low, *details)]


def idwt(bands, name):
    height, width = bands[0].shape[2:]
    units = np.eye(4 * height * width).reshape(-1, 4, height, width).swapaxes(0, 1)
    images = pywt.idwt2((units[0], tuple(units[1:])), name, "periodization")
    return torch.tensordot(torch.stack(bands, 2).flatten(2), torch.tensor(images), 1)


def wtconv(m, x):
    low, filtered = x, []
    for level in m.levels:
        height, width = low.shape[2:]
        bands = dwt(functional.pad(low, [0, width % 2, 0, height % 2]), m.wavelet.name)
        scaled = spread(level.scale) * conv(level.conv, torch.cat(bands, 1), (5, 5))
        filtered.append((scaled.chunk(4, 1), height, width))
        low = bands[0]
    deeper = 0
    for (low, *details), height, width in reversed(filtered):
        deeper = idwt([low + deeper, *details], m.wavelet.name)[:, :, :height, :width]
    return deeper + spread(m.base.scale) * conv(m.base.conv, x, (5, 5))


def od_wt_fuse(m, x):
    x = cbs(m.cv1, x)
    od = silu(norm(m.od.bn, odconv(m.od.conv, x)))
    wt = silu(norm(m.wt.bn, wtconv(m.wt.conv, x)))
    gate = spread(linear(m.gate[2], linear(m.gate[0], gap(od + wt)).relu()).softmax(1))
    alpha = m.alpha_logit.sigmoid()
    y = (1 - alpha) * (gate[:, :1] * od + gate[:, 1:] * wt) + alpha * (od + wt) / 2 + m.beta * x
    return y * spread(linear(m.excite[2], linear(m.excite[0], gap(y)).relu()).sigmoid())


def assppf(m, x):
    x = cbs(m.cv1, x)
    strip = cbs(m.strip[1], conv(m.strip[0], x, (1, 9)), (9, 1))
    return cbs(m.cv2, torch.cat([x, pool(x), pool(pool(x)), pool(pool(pool(x))), strip], 1))


def dynamic_inception(m, x, k=5):
    long = 3 * k + 2
    branches = conv(m.square, x, (k, k)), conv(m.across, x, (1, long)), conv(m.down, x, (long, 1))
    weights = linear(m.gate, gap(x)).exp().chunk(3, 1)
    y = sum(spread(w / sum(weights)) * branch for w, branch in zip(weights, branches, strict=True))
    return silu(norm(m.bn, y))


def dimb(m, x):
    first, second = norm(m.mixer_norm, x).chunk(2, 1)
    halves = dynamic_inception(m.fine, first, 3), dynamic_inception(m.coarse, second, 5)
    u = x + spread(m.mixer_scale) * cbs(m.mix, torch.cat(halves, 1))
    z = norm(m.glu_norm, u)
    p, v = conv(m.glu_in, z, (1, 1)).chunk(2, 1)
    p = conv(m.glu_gate, p, (3, 3))
    gelu = p * (1 + torch.erf(p / math.sqrt(2))) / 2
    return u + spread(m.glu_scale) * (z + conv(m.glu_out, gelu * v, (1, 1)))


def idw(m, x):
    g = x.shape[1] // 8
    square = conv(m.square, x[:, :g], (3, 3))
    across = conv(m.across, x[:, g : 2 * g], (1, 11))
    down = conv(m.down, x[:, 2 * g : 3 * g], (11, 1))
    return torch.cat([square, across, down, x[:, 3 * g :]], 1)


def idwfsppf(m, x):
    x = cbs(m.cv1, idw(m.mix1, x), activation=torch.relu)
    average = spread(linear(m.average, gap(x))) * torch.ones_like(x)
    joined = torch.cat([x, average, pool(x), pool(pool(x))], 1)
    return cbs(m.cv2, idw(m.mix2, joined), activation=torch.relu)


READINGS = {
    "ODConv": (lambda: ODConv(8, 12), odconv),
    "ODConv, one kernel": (lambda: ODConv(8, 12, kernels=1), odconv),
    "ODConv, 1x1": (lambda: ODConv(8, 12, k=1, kernels=2), odconv),
    "ODConv, depthwise": (lambda: ODConv(8, 8, depthwise=True), odconv),
    "ODConv, depthwise, one kernel": (lambda: ODConv(8, 8, kernels=1, depthwise=True), odconv),
    "WTConv": (lambda: WTConv(8), wtconv),
    "WTConv, db2, three levels": (lambda: WTConv(8, levels=3, wavelet="db2"), wtconv),
    "OD_WT_Fuse": (lambda: ODWTFuse(8, 16), od_wt_fuse),
    "ASSPPF": (lambda: ASSPPF(8, 12), assppf),
    "DynamicInceptionDWConv2d": (lambda: DynamicInceptionDWConv2d(8, 5), dynamic_inception),
    "DIMB": (lambda: DIMB(8), dimb),
    "IDWFSPPF": (lambda: IDWFSPPF(8, 12), idwfsppf),
    "a strip": (lambda: Depthwise(8, 1, 17), lambda m, x: conv(m, x, (1, 17))),
}


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (11, 10)], ids=str)
@pytest.mark.parametrize("captured", [False, True], ids=["as trained", "as exported"])
@pytest.mark.parametrize("name", READINGS)
def test_outputs_and_gradients_follow_the_equations(
    name, captured, size, as_if_trained, monkeypatch
):
    build, reading = READINGS[name]
    x = torch.randn(3, 8, *size, dtype=torch.float64, requires_grad=True)
    block = as_if_trained(build().double(), x).train()
    for module in block.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.eps = 1e-3  # Ultralytics sets this when it builds a whole model.
    monkeypatch.setattr(torch.jit, "is_tracing", lambda: captured)

    actual, expected = block(x), reading(block, x)

    tolerance = 1e-5 if captured and "WT" in name else 1e-9  # Exported filters are float32.
    torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)
    inputs, direction = [x, *block.parameters()], torch.randn_like(expected)
    gradients = [torch.autograd.grad(y, inputs, direction) for y in (actual, expected)]
    torch.testing.assert_close(*gradients, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", ["haar", "db2"])
def test_the_wavelet_transform_is_that_of_pywavelets_and_inverts(name):
    x = torch.randn(2, 3, 6, 10, dtype=torch.float64)
    low, details = pywt.dwt2(x.numpy(), name, "periodization")
    bands = Wavelet(name)(x)
    np.testing.assert_allclose(bands, np.concatenate([low, *details], 1), atol=1e-12)
    torch.testing.assert_close(Wavelet(name).inverse(bands), x)
