"""The layers of neural networks on a GPU, forward or with both gradients, beside torch.fft and cuDNN.

cuDNN runs as PyTorch sets it by default, in TF32. Its own FFT convolution needs nvidia-cudnn-frontend.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch

import papilio

from .rows import Draw, Family, Row

# cuDNN sums directly, so it races only up to this many terms.
MOST_TERMS = 1e12

Function = Callable[[Any, Any], Any]


class Layer(NamedTuple):
    """It is causal along one axis, or centred on two. Its kernels have the axes of torch.nn.Conv1d's."""

    batch: int
    inputs: int
    outputs: int
    is_depthwise: bool
    rank: int
    side: int
    taps: int

    @property
    def window(self) -> tuple[slice, ...]:
        start = 0 if self.rank == 1 else self.taps // 2
        return (slice(start, start + self.side),) * self.rank

    @property
    def axes(self) -> tuple[int, ...]:
        return tuple(range(-self.rank, 0))

    def by_papilio(self, x: Any, kernels: Any) -> Any:
        if self.is_depthwise or self.inputs == 1:
            return papilio.convolve(x, kernels.transpose(0, 1), axes=self.axes, window=self.window)
        return papilio.convolve(x[:, None], kernels[None], axes=self.axes, sum_axes=2, window=self.window)

    def by_torch_fft(self, x: Any, kernels: Any) -> Any:
        """The form that people write by hand."""
        lengths = [2 * self.side] * self.rank
        a, b = (torch.fft.rfftn(array.float(), lengths) for array in (x, kernels))
        is_summed = not self.is_depthwise and self.inputs > 1
        product = torch.einsum("ni...,oi...->no...", a, b) if is_summed else a * b.transpose(0, 1)
        return torch.fft.irfftn(product, lengths)[(..., *self.window)].to(x.dtype)

    def by_cudnn(self, x: Any, flipped: Any) -> Any:
        layer = torch.nn.functional.conv1d if self.rank == 1 else torch.nn.functional.conv2d
        padding = self.taps - 1 - self.window[0].start
        cells = layer(x, flipped, padding=padding, groups=self.inputs if self.is_depthwise else 1)
        return cells[(..., *[slice(self.side)] * self.rank)]


def by_cudnn_fft(x: Any, kernels: Any) -> Any:
    from cudnn.ops import fft_causal_conv1d

    return fft_causal_conv1d(x, kernels[:, 0])


def depthwise(draw: Draw, rank: int, side: int, taps: int) -> Layer:
    channels = 8 * draw.size(4, min(96, 2**21 // side**rank))
    return Layer(
        draw.size(1, min(32, 2**25 // (channels * side**rank))), channels, channels, True, rank, side, taps
    )


def any_length(draw: Draw) -> int:
    return 1 << int(draw.random.integers(10, 18))


def long_layer(draw: Draw) -> Layer:
    side = any_length(draw)
    return depthwise(draw, 1, side, side)


def shorter_layer(draw: Draw) -> Layer:
    side = any_length(draw)
    return depthwise(draw, 1, side, draw.size(2, side))


def few_taps(draw: Draw) -> Layer:
    return depthwise(draw, 1, any_length(draw), draw.pick(2, 3, 4))


def plane_layer(draw: Draw) -> Layer:
    side = draw.pick(14, 28, 56, 112)
    return depthwise(draw, 2, side, draw.size(3, min(side - 1, 31)) | 1)


def summed_layer(draw: Draw) -> Layer:
    rank = draw.pick(1, 1, 2)
    side = draw.size(1024, 32768) if rank == 1 else draw.pick(56, 112, 224)
    taps = draw.size(256, 1024) if rank == 1 else draw.size(21, 31) | 1
    inputs, outputs = 8 * draw.size(1, 16), 8 * draw.size(1, 16)
    return Layer(
        draw.size(2, min(32, 2**24 // (max(inputs, outputs) * side**rank))),
        inputs,
        outputs,
        False,
        rank,
        side,
        taps,
    )


def bank(draw: Draw) -> Layer:
    return summed_layer(draw)._replace(inputs=1)


def with_gradients(function: Function, x: Any, kernels: Any, cotangent: Any) -> tuple[Any, ...]:
    return tuple(torch.autograd.grad(function(x, kernels), (x, kernels), cotangent))


def row_of(draw: Draw, layer: Layer, peers: tuple[str, ...], trains: bool) -> Row:
    dtype = draw.pick(torch.float32, torch.bfloat16)
    generator = torch.Generator("cuda").manual_seed(int(draw.random.integers(2**32)))

    def noise(first: int, second: int, side: int) -> Any:
        return torch.randn((first, second) + (side,) * layer.rank, generator=generator, device="cuda").to(
            dtype
        )

    x, cotangent = (noise(layer.batch, channels, layer.side) for channels in (layer.inputs, layer.outputs))
    kernels = noise(layer.outputs, 1 if layer.is_depthwise else layer.inputs, layer.taps)

    def work(function: Function, weights: Any) -> Callable[[], Any]:
        a, b = (array.detach().requires_grad_(trains) for array in (x, weights))
        return partial(with_gradients, function, a, b, cotangent) if trains else partial(function, a, b)

    by_transforms = work(layer.by_torch_fft, kernels)
    rivals = {"torch.fft": by_transforms, "cuDNN FFT": work(by_cudnn_fft, kernels)}
    if cotangent.numel() * kernels[0].numel() < MOST_TERMS:
        rivals["cuDNN"] = work(layer.by_cudnn, kernels.flip(layer.axes))

    def is_right(name: str, result: Any) -> bool:
        found, wanted = (list(each) if trains else [each] for each in (result, by_transforms()))
        if trains and name == "cuDNN":
            found[1] = found[1].flip(layer.axes)
        tolerance = 3e-2 if dtype == torch.bfloat16 else 3e-3 if name == "cuDNN" else 1e-4
        pairs = zip(found, wanted, strict=True)
        return all((one - other).abs().max() <= tolerance * other.abs().max() for one, other in pairs)

    name = f"{str(dtype).removeprefix('torch.')} {tuple(x.shape)} * {tuple(kernels.shape)}"
    chosen = {peer: rivals[peer] for peer in peers if peer in rivals} or {"torch.fft": by_transforms}
    return Row(name, work(layer.by_papilio, kernels), chosen, is_right)


def rows(
    kinds: tuple[Callable[[Draw], Layer], ...], peers: tuple[str, ...], trains: bool, draw: Draw
) -> Iterator[Row]:
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=True):
        for _ in range(draw.rows):
            yield row_of(draw, draw.pick(*kinds)(draw), peers, trains)


KINDS = {
    "learning": ((long_layer, shorter_layer, plane_layer, bank, summed_layer), ("torch.fft", "cuDNN")),
    "causal": ((long_layer,), ("torch.fft",)),
    "causal_cudnn": ((long_layer,), ("cuDNN FFT",)),
    "few_taps": ((few_taps,), ("cuDNN",)),
    "channels": ((summed_layer,), ("cuDNN",)),
}
FAMILIES: dict[str, Family] = {
    name + suffix: partial(rows, kinds, peers, bool(suffix))
    for name, (kinds, peers) in KINDS.items()
    for suffix in ("", "_backward")
}
