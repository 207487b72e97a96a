"""Muon (Jordan et al. 2024) for hidden kernels, and AdamW for everything else.

Muon replaces a kernel's update by the nearest orthogonal matrix, and needs far fewer steps than
AdamW alone. Torch's own takes one matrix at a time and always uses bfloat16, which most processors
emulate slowly. This one stacks matrices of one shape, and iterates on their small Gram matrices.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from search_spaces.blocks import ODConv
from trials.recipe import Recipe
from trials.streams import side_by_side

_QUINTIC = (3.4445, -4.7750, 2.0315)
# Runs of steps on one Gram matrix. In bfloat16 its rounding errors would grow without bound.
_ITERATIONS = {torch.float32: (4,), torch.bfloat16: (1, 1, 1, 1)}
_TINY = 1e-15  # Above every Gram matrix whose norm underflows, as an idle layer's comes to.
# Orthogonalising costs rows² × columns. In blocks of rows, it grows no faster than the network.
_MOST_ROWS = 64


@dataclass(frozen=True)
class _Kernel:
    weight: Tensor
    order: tuple[int, ...]  # Of its axes in memory, the filters first and the channels last.
    filters: int
    columns: int


class _Stack:
    """Kernels that divide into blocks of one shape. Their weights move into one buffer."""

    def __init__(self, kernels: list[_Kernel], rows: int) -> None:
        self._kernels = kernels
        self._shape = (-1, rows, kernels[0].columns)
        self._weights = self._joined([kernel.weight.detach() for kernel in kernels])
        self.momentum = torch.zeros_like(self._weights)
        pieces = self._weights.view(-1).split([kernel.weight.numel() for kernel in kernels])
        for kernel, piece in zip(kernels, pieces, strict=True):
            laid_out = piece.view(kernel.weight.permute(kernel.order).shape)
            kernel.weight.data = laid_out.movedim(tuple(range(4)), kernel.order)

    def direction(self, momentum: float) -> Tensor:
        """Nesterov's, from the gradients, which it clears. No block has more rows than columns."""
        gradients = self._joined([_take_gradient(kernel.weight) for kernel in self._kernels])
        return _wide(gradients.lerp_(self.momentum.lerp_(gradients, 1 - momentum), momentum))

    def move(self, update: Tensor, rate: Tensor, kept: Tensor) -> None:
        tallness = max(1, self._shape[1] / self._shape[2])
        _wide(self._weights).mul_(kept).addcmul_(update, rate, value=-(tallness**0.5))

    def _joined(self, tensors: list[Tensor]) -> Tensor:
        pairs = zip(tensors, self._kernels, strict=True)
        return torch.cat([tensor.permute(k.order).reshape(self._shape) for tensor, k in pairs])


class Optimiser:
    def __init__(self, model: nn.Module, recipe: Recipe, precision: torch.dtype) -> None:
        self._recipe, self._precision = recipe, precision
        by_shape = defaultdict(list)
        for kernel in {each.weight: each for each in _hidden_kernels(model)}.values():
            rows = max(n for n in range(1, _MOST_ROWS + 1) if kernel.filters % n == 0)
            # A kernel with so few inputs is cheap as it is.
            rows = rows if kernel.columns >= _MOST_ROWS else kernel.filters
            by_shape[rows, kernel.columns].append(kernel)
        self._stacks = {shape: _Stack(kernels, shape[0]) for shape, kernels in by_shape.items()}
        self._by_side: dict[int, list[_Stack]] = defaultdict(list)
        for shape, stack in self._stacks.items():
            self._by_side[min(shape)].append(stack)
        hidden = {kernel.weight for kernels in by_shape.values() for kernel in kernels}
        rest = [p for p in model.parameters() if p.requires_grad and p not in hidden]
        self._adam = torch.optim.AdamW(
            rest, betas=(0.9, 0.99), weight_decay=0, fused=True, capturable=rest[0].is_cuda
        )
        self._adam._warned_capturable_if_run_uncaptured = True
        for parameter in rest:  # Made now, not at the first step, so that it can be restored.
            moments = {name: torch.zeros_like(parameter) for name in ("exp_avg", "exp_avg_sq")}
            self._adam.state[parameter] = {"step": parameter.new_zeros(()), **moments}

    def state(self) -> dict[str, Tensor]:
        """The live tensors, by name."""
        muon = {f"muon.{shape}": stack.momentum for shape, stack in self._stacks.items()}
        adam = enumerate(self._adam.state.values())
        return muon | {f"adam.{i}.{name}": v for i, state in adam for name, v in state.items()}

    @torch.no_grad()
    def step(self, rate_factor: Tensor) -> None:
        """Apply the gradients, and clear them. A replayed step would keep a number's old value."""
        recipe, rate = self._recipe, rate_factor * self._recipe.muon_rate
        kept = 1 - rate * recipe.weight_decay
        self._adam.param_groups[0]["lr"] = rate_factor * recipe.adam_rate
        self._adam.step()
        self._adam.zero_grad()

        def move(stacks: list[_Stack]) -> None:
            directions = [stack.direction(recipe.momentum).to(self._precision) for stack in stacks]
            for stack, update in zip(stacks, orthogonalised(directions), strict=True):
                stack.move(update, rate, kept)

        groups = sorted(self._by_side.values(), key=len, reverse=True)
        side_by_side(rate.device, [partial(move, stacks) for stacks in groups])


def orthogonalised(stacks: list[Tensor]) -> list[Tensor]:
    """Push every matrix's singular values towards 1. All have as many rows, and are wide."""
    for number, iterations in enumerate(_ITERATIONS[stacks[0].dtype]):
        grams = torch.cat([stack @ stack.mT for stack in stacks])
        if number:
            factors = _newton_schulz(grams, iterations)
        else:  # This bounds the largest singular value more tightly than the matrix's own norm.
            size = torch.linalg.vector_norm(grams.float(), dim=(1, 2), keepdim=True) + _TINY
            factors = _newton_schulz(grams.div_(size), iterations).mul_(size.rsqrt())
        pieces = factors.split([len(stack) for stack in stacks])
        stacks = [piece @ stack for piece, stack in zip(pieces, stacks, strict=True)]
    return stacks


def _newton_schulz(gram: Tensor, iterations: int) -> Tensor:
    """For each XXᵀ, the Q for which QX is what X would be after these steps."""
    a, b, c = _QUINTIC
    factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
    factor.diagonal(dim1=1, dim2=2).add_(a)
    if iterations == 1:
        return factor
    return _newton_schulz(factor @ gram @ factor, iterations - 1) @ factor


def _wide(matrices: Tensor) -> Tensor:
    return matrices.mT if matrices.shape[1] > matrices.shape[2] else matrices


def _hidden_kernels(model: nn.Module) -> Iterator[_Kernel]:
    head = list(model.get_submodule("model").children())[-1]
    outputs = {m for m in head.modules() if isinstance(m, nn.Conv2d) and m.bias is not None}
    weight: Tensor
    for module in model.modules():
        if isinstance(module, ODConv):
            weight = module.weight
            yield _Kernel(weight, (0, 1, 2, 3), weight.shape[1], weight[0, 0].numel())
        elif isinstance(module, nn.Conv2d) and module not in outputs:
            weight = module.weight
            if isinstance(weight, nn.Parameter) and weight.requires_grad:
                yield _Kernel(weight, (0, 2, 3, 1), len(weight), weight[0].numel())


def _take_gradient(weight: Tensor) -> Tensor:
    gradient, weight.grad = weight.grad, None
    return torch.zeros_like(weight) if gradient is None else gradient
