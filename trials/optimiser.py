"""Muon (Jordan et al. 2024) for hidden kernels, and AdamW for everything else.

Muon replaces a kernel's update by the nearest orthogonal matrix, and needs far fewer steps than
AdamW alone. Torch's own takes one matrix at a time and always uses bfloat16, which most processors
emulate slowly; this one stacks matrices of one shape.
"""

from collections import defaultdict
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from search_spaces.blocks import ODConv
from trials.recipe import Recipe

_QUINTIC = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
# Orthogonalising costs rows² × columns. In blocks of rows, it grows no faster than the network.
_MOST_ROWS = 64


class Optimiser:
    def __init__(self, model: nn.Module, recipe: Recipe, precision: torch.dtype) -> None:
        self._recipe = recipe
        self._precision = precision
        self._stacks: dict[tuple[int, int], list[tuple[Tensor, tuple[int, ...]]]] = defaultdict(
            list
        )
        for weight, order, filters in _hidden_kernels(model):
            columns = weight.numel() // filters[0] // filters[1]
            rows = max(n for n in range(1, _MOST_ROWS + 1) if filters[1] % n == 0)
            # A kernel with fewer inputs than that is cheap as it is.
            self._stacks[rows if columns > _MOST_ROWS else filters[1], columns].append(
                (weight, order)
            )
        self._momenta = {
            shape: torch.zeros_like(
                self._stacked([(w.detach(), order) for w, order in kernels], shape)
            )
            for shape, kernels in self._stacks.items()
        }
        hidden = {weight for kernels in self._stacks.values() for weight, _ in kernels}
        rest = [p for p in model.parameters() if p.requires_grad and p not in hidden]
        self._adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True)
        for parameter in rest:  # Made now, not at the first step, so that it can be restored.
            moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
            self._adam.state[parameter] = {"step": parameter.new_zeros(()), **moments}

    def state(self) -> dict[str, Tensor]:
        """The live tensors, by name."""
        muon = {f"muon.{shape}": momentum for shape, momentum in self._momenta.items()}
        adam = enumerate(self._adam.state.values())
        return muon | {f"adam.{i}.{name}": v for i, state in adam for name, v in state.items()}

    @torch.no_grad()
    def step(self, rate_factor: float) -> None:
        """Apply the gradients, and clear them."""
        self._adam.param_groups[0]["lr"] = rate_factor * self._recipe.adam_rate
        self._adam.step()
        self._adam.zero_grad()
        rate, momentum = rate_factor * self._recipe.muon_rate, self._recipe.momentum
        for (rows, columns), kernels in self._stacks.items():
            gradients = self._stacked([(_take_gradient(w), o) for w, o in kernels], (rows, columns))
            smoothed = self._momenta[rows, columns].lerp_(gradients, 1 - momentum)
            updates = orthogonalised(gradients.lerp_(smoothed, momentum).to(self._precision))
            weights = [weight.permute(order).view(-1) for weight, order in kernels]
            pieces = gradients.copy_(updates).view(-1).split([len(each) for each in weights])
            torch._foreach_mul_(weights, 1 - rate * self._recipe.weight_decay)
            torch._foreach_add_(weights, list(pieces), alpha=-rate * max(1, rows / columns) ** 0.5)

    @staticmethod
    def _stacked(kernels: list[tuple[Tensor, tuple[int, ...]]], shape: tuple[int, int]) -> Tensor:
        return torch.cat([tensor.permute(order).reshape(-1, *shape) for tensor, order in kernels])


def orthogonalised(matrices: Tensor) -> Tensor:
    """Push the singular values of each matrix in a stack towards 1, by Newton-Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = _QUINTIC
    x: Tensor = matrices / (torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        polynomial.diagonal(dim1=1, dim2=2).add_(a)
        x = polynomial @ x
    return x


def _hidden_kernels(model: nn.Module) -> Iterator[tuple[Tensor, tuple[int, ...], tuple[int, int]]]:
    """Each weight, the order of its axes in memory, and its number of kernels and of filters."""
    head = list(model.get_submodule("model").children())[-1]
    outputs = {m for m in head.modules() if isinstance(m, nn.Conv2d) and m.bias is not None}
    for module in model.modules():
        if isinstance(module, ODConv):
            yield module.weight, (0, 1, 2, 3), (module.weight.shape[0], module.weight.shape[1])
        elif (
            isinstance(module, nn.Conv2d) and module.weight.requires_grad and module not in outputs
        ):
            yield module.weight, (0, 2, 3, 1), (1, module.out_channels)


def _take_gradient(weight: Tensor) -> Tensor:
    gradient, weight.grad = weight.grad, None
    return torch.zeros_like(weight) if gradient is None else gradient
