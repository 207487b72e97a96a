import numpy as np
import pytest
import torch

from search_spaces.blueprint import Blueprint
from search_spaces.criterion import DesignLoss
from search_spaces.design import Design
from trials.loss import StepLoss

SHAPE = (64, 96)


def model_of(**choices):
    torch.manual_seed(0)
    design = Design.of({"width": 0.0625, "imgsz": 96, **choices})
    return Blueprint(design, ("pit", "scratch", "stain"), SHAPE).build().train()


def outputs_of(model):
    """Boxes that differ and are of the labels' size, so that the assigner meets no ties."""
    outputs, random = model(torch.rand(4, 3, *SHAPE)), torch.Generator().manual_seed(0)
    for head in [outputs, *([outputs["aux"]] if "aux" in outputs else [])]:
        slope = -torch.arange(16).repeat(4)[:, None]
        head["boxes"] = torch.randn(head["boxes"].shape, generator=random) + slope
        head["scores"] = torch.randn(head["scores"].shape, generator=random)
    return outputs


def random_truth(counts, room, seed=0):
    random, truth = np.random.default_rng(seed), torch.zeros(len(counts), room, 6)
    for image, count in enumerate(counts):
        corners = np.sort(random.uniform(0, SHAPE[::-1], (count, 2, 2)), 1).reshape(-1, 4)
        rows = np.c_[random.integers(3, size=count), corners, np.ones(count)]
        truth[image, :count] = torch.tensor(rows)
    return truth


def stock_loss(model, outputs, truth):
    real = truth[..., 5] > 0
    corners = truth[real][:, 1:5].view(-1, 2, 2) / torch.tensor(SHAPE[::-1])
    boxes = torch.cat([corners.mean(1), corners[:, 1] - corners[:, 0]], 1)
    batch = {"batch_idx": real.nonzero()[:, 0], "cls": truth[real][:, 0], "bboxes": boxes}
    return DesignLoss(model)(outputs, batch)[0].sum() / len(truth)


@pytest.mark.parametrize("choices", [{}, {"aux_head": True}, {"levels": "P4-P5", "aux_head": True}])
@pytest.mark.parametrize(("counts", "room"), [((0, 0, 0, 0), 1), ((2, 0, 1, 3), 8), ((9,) * 4, 9)])
@pytest.mark.parametrize("dense", [False, True])
def test_the_loss_and_its_gradients_are_those_of_ultralytics(choices, counts, room, dense):
    model, truth = model_of(**choices), random_truth(counts, room)
    outputs = outputs_of(model)
    heads = [outputs, outputs.get("aux", outputs)]
    leaves = [head[name].requires_grad_() for head in heads for name in ("boxes", "scores")]
    ours, stock = *StepLoss(model, dense)(outputs, [truth]), stock_loss(model, outputs, truth)
    assert ours.item() == pytest.approx(stock.item(), rel=1e-4)
    gradients = (torch.autograd.grad(loss, leaves) for loss in (ours, stock))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("dense", [False, True])
def test_a_box_counts_for_less_as_it_is_doubted(dense):
    model, truth = model_of(aux_head=True), random_truth((1, 1, 1, 1), 1)
    doubted, without = truth.clone(), truth.clone()
    doubted[::2, :, 5], without[::2] = 1e-6, 0
    sure, doubtful, absent = StepLoss(model, dense)(outputs_of(model), [truth, doubted, without])
    assert doubtful.item() == pytest.approx(absent.item(), rel=1e-4) != sure.item()


def test_the_loss_reads_no_value_back_from_the_device():
    model = model_of(aux_head=True)
    loss = StepLoss(model, dense=True)
    loss._stock.proj = loss._stock.proj.to("meta")
    outputs = model.to("meta")(torch.empty(4, 3, *SHAPE, device="meta"))
    assert loss(outputs, [torch.empty(4, 8, 6, device="meta")])[0].is_meta
