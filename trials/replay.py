"""Record a step's GPU work once as a CUDA graph, and replay it.

A small detector's step is thousands of kernels of a few microseconds each. Python takes several
times longer to launch them than the GPU takes to run them.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from trials.streams import stream


class Replay:
    """For a function that never waits for the GPU, and that keeps no state outside its tensors."""

    def __init__(self) -> None:
        self._graph: torch.cuda.CUDAGraph | None = None
        self._inputs: list[Tensor] = []
        self._output = torch.empty(0)

    def __call__(self, work: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        """`work(*inputs)`. It is recorded anew whenever their shapes change."""
        with torch.cuda.device(inputs[0].device):
            if not self._graph or [x.shape for x in inputs] != [x.shape for x in self._inputs]:
                return self._record(work, inputs)
            for recorded, new in zip(self._inputs, inputs, strict=True):
                recorded.copy_(new)
            self._graph.replay()
            return self._output.clone()

    def _record(self, work: Callable[..., Tensor], inputs: tuple[Tensor, ...]) -> Tensor:
        """The work is done once first: it chooses kernels, which a recording may not."""
        own, graph = stream(inputs[0].device), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        self._graph, self._inputs, self._output = None, [x.clone() for x in inputs], torch.empty(0)
        torch.cuda.empty_cache()
        own.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(own):
            result = work(*self._inputs)
        with torch.cuda.graph(graph, stream=own):
            self._output = work(*self._inputs)
        self._graph = graph
        return result.clone()
