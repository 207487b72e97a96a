"""Trained weights as a file of tensors, which cannot run code when it is opened."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn

from search_spaces.blueprint import Blueprint
from search_spaces.errors import UserError
from trials.files import replacing


def save_tensors(tensors: Mapping[str, Tensor], path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(save({k: v.detach().cpu().contiguous() for k, v in tensors.items()}))


def load_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load(path.read_bytes())
    except (OSError, SafetensorError) as error:
        raise UserError(f"{path}: cannot be read: {error}.") from None


def save_for_inference(model: nn.Module, path: Path) -> None:
    """Save all but the auxiliary head."""
    save_tensors({k: v for k, v in model.state_dict().items() if ".aux_cv" not in k}, path)


def trained_model(blueprint: Blueprint, weights: Path) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        model: nn.Module = blueprint.for_inference().build().eval()
    try:
        model.load_state_dict(load_tensors(weights))
    except RuntimeError:
        raise UserError(f"{weights}: not the weights of design {blueprint.design.id}.") from None
    return model
