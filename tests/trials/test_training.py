from dataclasses import replace

import pytest
import torch

from search_spaces.blueprint import Blueprint
from search_spaces.design import Design
from trials import training as training_module
from trials.data.cache import cached, training_images
from trials.detecting import detect
from trials.memory import tensor_bytes
from trials.optimiser import orthogonalised
from trials.recipe import Recipe
from trials.scoring import score
from trials.training import Job, Training
from trials.weights import load_tensors, save_tensors

CPU = torch.device("cpu")
no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=no_gpu)]
EVERY_BLOCK = {
    "layer2": "C3k2_DIMB",
    "layer4": "OD_WT_Fuse",
    "layer6": "C3k2_ODConv",
    "pooling": "IDWFSPPF",
    "aux_head": True,
}


def job(dataset, epochs=1, seed=0, **choices):
    design = Design.of({"width": 0.125, "imgsz": 64, **choices})
    blueprint = Blueprint(design, dataset.classes, (64, 64))
    return Job(blueprint, training_images(dataset, 64), Recipe(), epochs, seed)


def trained(job, device=CPU):
    training = Training(job, device)
    while not training.done:
        training.advance(1)
    return training


def same_weights(one, other):
    pairs = zip(one.model.state_dict().values(), other.model.state_dict().values(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


@pytest.mark.parametrize("device", DEVICES)
def test_a_short_schedule_learns_its_training_images(dataset, device):
    training = trained(job(dataset, epochs=60), torch.device(device))
    assert score(detect(training.model, cached(dataset, "train", (64, 64)), Recipe())).map50 > 0.4


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", [torch.float32, None])
def test_every_parameter_of_every_block_is_trained(dataset, device, precision, monkeypatch):
    if precision:
        monkeypatch.setattr(training_module, "fast_precision", lambda _: precision)
    wanted = replace(job(dataset, **EVERY_BLOCK), recipe=Recipe(weight_decay=0))
    before = dict(Training(wanted, torch.device(device)).model.named_parameters())
    after = trained(wanted, torch.device(device)).model.named_parameters()
    unchanged = [name for name, p in after if p.requires_grad and torch.equal(p, before[name])]
    # A level to which no box is assigned has no box loss.
    assert [name for name in unchanged if not name.startswith("model.23.") or "cv3" in name] == []


def test_the_seed_alone_decides_the_weights(dataset):
    first = trained(job(dataset))
    torch.rand(3)
    assert same_weights(first, trained(job(dataset)))
    assert not same_weights(first, trained(job(dataset, seed=1)))


def test_a_restored_training_ends_as_an_unbroken_one(dataset, tmp_path):
    whole, broken = trained(job(dataset, **EVERY_BLOCK)), Training(job(dataset, **EVERY_BLOCK), CPU)
    broken.advance(0)
    save_tensors(broken.state(), tmp_path / "state")
    resumed = Training(broken.job, CPU)
    resumed.restore(load_tensors(tmp_path / "state"))
    assert resumed.step == 1
    resumed.advance(60)
    assert same_weights(whole, resumed)


@pytest.mark.parametrize(("batch", "steps"), [(1, 48), (47, 2), (500, 1)])
def test_any_batch_size_gives_a_finite_loss(dataset, batch, steps):
    training = Training(replace(job(dataset, **EVERY_BLOCK), recipe=Recipe(batch=batch)), CPU)
    assert training.steps == steps
    assert 0 < training.advance(0) < 1000


def test_a_loss_that_is_not_a_number_is_an_error(dataset):
    training = Training(job(dataset), CPU)
    next(training.model.parameters()).data.fill_(torch.nan)
    with pytest.raises(FloatingPointError, match="nan by step 1 of 3"):
        training.advance(0)


@pytest.mark.parametrize("shape", [(3, 16, 144), (2, 9, 64)])
@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_updates_become_nearly_orthogonal_and_keep_their_direction(shape, precision):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    in_their_bases = left.mT @ orthogonalised([matrices.to(precision)])[0].float() @ right.mT
    assert (in_their_bases - torch.eye(min(shape[1:]))).abs().max() < 0.35


@pytest.mark.parametrize("rank", [0, 1, 2, 64])
@pytest.mark.parametrize("side", [3, 8, 64])
@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_rounding_never_blows_up_an_update_of_low_rank(rank, side, precision):
    torch.set_flush_denormal(True)  # As in training, where an idle layer's momentum dies away.
    random, count = torch.Generator().manual_seed(0), 8000 // side
    left, right = torch.randn(2, count, side, rank, generator=random)
    scales = torch.logspace(-24, 4, count)[:, None, None]
    (updates,) = orthogonalised([(scales * left @ right.mT).to(precision)])
    assert torch.linalg.matrix_norm(updates.float(), 2).max() < 1.35


def test_large_inputs_start_small_and_end_at_full_size(dataset):
    wanted = replace(job(dataset, epochs=2), recipe=Recipe(least_small=32))
    training, sides = Training(wanted, CPU), []
    training.model.register_forward_pre_hook(lambda _, inputs: sides.append(inputs[0].shape[2]))
    training.advance(60)
    assert sides == [32, 32, 32, 64, 64, 64]
    shapes = map(Recipe().small_shape, [(64, 128), (192, 192), (320, 640)])
    assert list(shapes) == [(64, 128), (128, 128), (160, 320)]


@pytest.mark.parametrize("choices", [{}, EVERY_BLOCK, {"levels": "P2-P5", "width": 0.25}])
def test_the_memory_estimate_covers_what_a_step_keeps(dataset, choices, monkeypatch):
    monkeypatch.setattr(training_module, "fast_precision", lambda _: torch.float32)
    training, kept = Training(job(dataset, **choices), CPU), {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        training.advance(0)
    state = sum(each.nbytes for each in training.state().values())
    assert 1 < tensor_bytes(training.job.blueprint, 16, 3) / (sum(kept.values()) + state) < 4
