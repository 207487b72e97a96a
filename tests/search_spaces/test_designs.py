from random import Random

import pytest
import torch

from search_spaces.choices import STOCK
from search_spaces.cost import cost_of
from search_spaces.design import Design
from search_spaces.space_file import load_space

STEEL = load_space("steel").sized(96)


@pytest.mark.parametrize("seed", range(8))
def test_a_random_design_builds_trains_fuses_and_counts(seed, plan, labels, as_if_trained):
    design = STEEL.sample(Random(seed))
    blueprint = plan((design.imgsz, 64), **design.choices)
    x = torch.rand(2, 3, *blueprint.shape)
    model = blueprint.build()

    before = model.loss(labels, model(x))[0].sum()
    before.backward()
    weights = [parameter for parameter in model.parameters() if parameter.requires_grad]
    assert all(weight.grad.isfinite().all() for weight in weights)
    torch.nn.utils.clip_grad_norm_(weights, 1)
    torch.optim.SGD(weights, lr=0.01).step()
    assert model.loss(labels, model(x))[0].sum() != before

    with torch.no_grad():
        # A random network amplifies float32's rounding beyond any useful tolerance.
        expected = as_if_trained(model.double(), x.double())(x.double())[1]
        actual = model.fuse(verbose=False)(x.double())[1]
    assert not torch.allclose(*expected["boxes"], atol=0.01), "the output ignores the image"
    torch.testing.assert_close(actual, expected)
    assert cost_of(blueprint).params == sum(weight.numel() for weight in model.parameters())


def test_fusing_twice_is_fusing_once(plan, every_block, as_if_trained):
    x = torch.rand(2, 3, 64, 64)
    model = as_if_trained(plan(**every_block).build(), x).fuse(verbose=False)
    expected = model(x)[0]
    torch.testing.assert_close(model.fuse(verbose=False)(x)[0], expected)


@pytest.mark.parametrize("choice", STEEL.options)
def test_every_option_changes_the_model_or_its_loss(choice, plan, labels):
    # What the options inside the blocks need in order to matter.
    base = {"layer13": "OD_WT_Fuse", "aux_head": choice == "aux_weight"}
    losses = set()
    for value in STEEL.options[choice]:
        side = value if choice == "imgsz" else 64
        torch.manual_seed(0)
        x = torch.rand(2, 3, side, side)
        model = plan((side, side), **base | {choice: value}).build()
        with torch.no_grad():
            losses.add(model.loss(labels, model(x))[0].sum().item())
    assert len(losses) == len(STEEL.options[choice]) > 1


def test_steel_offers_every_choice():
    assert set(STEEL.options) == set(STOCK)


@pytest.mark.parametrize(
    ("levels", "strides"), [("P2-P5", [4, 8, 16, 32]), ("P3-P5", [8, 16, 32]), ("P4-P5", [16, 32])]
)
def test_levels_set_the_strides(levels, strides, plan):
    assert plan(levels=levels, aux_head=True).build().stride.tolist() == strides


@pytest.mark.parametrize("width", [0.07, 0.3, 0.41, 0.66])
def test_any_width_builds(width, plan, every_block):
    model = plan(**every_block, width=width).build().eval()
    assert model(torch.rand(1, 3, 64, 64))[0].shape == (1, 10, 84)


@pytest.mark.parametrize(
    ("base", "idle"),
    [
        ({}, {"aux_weight": 1.0}),
        ({}, {"odconv_kernels": 1}),
        ({"layer2": "C3k2_ODConv"}, {"wavelet": "db2", "wavelet_levels": 2}),
        ({"levels": "P4-P5"}, {"layer16": "OD_WT_Fuse", "layer19": "C3k2_DIMB", "wavelet": "db2"}),
    ],
)
def test_idle_choices_do_not_make_another_design(base, idle):
    assert Design.of(base | idle) == Design.of(base)


def test_ids_are_stable():
    assert Design.of({}).id == "d53225f2"
    assert Design.of({"width": 1}).id == Design.of({"width": 1.0}).id
    assert Design.of({"width": 0.5}).id != Design.of({}).id
