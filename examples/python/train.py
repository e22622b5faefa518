"""Trains a small long-convolution model under torch.compile, once with Papilio and once with torch.fft.

The model learns to pick an echo out of a sequence. Both runs start from the same weights and see the same
data, so their losses agree up to rounding.
"""

import argparse
from collections.abc import Callable

import torch
from torch import Tensor, nn

import papilio

Convolution = Callable[[Tensor, Tensor], Tensor]


def by_papilio(x: Tensor, kernel: Tensor) -> Tensor:
    """Convolves each channel of x[item, channel, time] with its kernel, and keeps the causal part."""
    return papilio.convolve(x, kernel, axes=2, window=slice(0, x.shape[2]))


def by_torch_fft(x: Tensor, kernel: Tensor) -> Tensor:
    length = x.shape[2]
    spectrum = torch.fft.rfft(x, 2 * length) * torch.fft.rfft(kernel, 2 * length)
    return torch.fft.irfft(spectrum, 2 * length)[..., :length]


class Model(nn.Module):
    """Mixes channels, convolves each along time with a kernel as long as the sequence, and gates it."""

    def __init__(self, convolution: Convolution, channels: int, length: int) -> None:
        super().__init__()
        self.convolution = convolution
        self.spread = nn.Linear(1, 2 * channels)
        self.kernel = nn.Parameter(torch.randn(1, channels, length) / length)
        self.gather = nn.Linear(channels, 1)

    def forward(self, series: Tensor) -> Tensor:
        values, gates = self.spread(series[..., None]).chunk(2, dim=2)
        mixed = self.convolution(values.mT, self.kernel).mT
        return self.gather(mixed * gates.sigmoid())[..., 0]


def train(convolution: Convolution, options: argparse.Namespace) -> list[float]:
    torch.manual_seed(0)
    model = Model(convolution, options.channels, options.length).to(options.device)
    compiled = torch.compile(model, fullgraph=True, backend=options.backend)
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    delay = options.length // 3
    losses = []
    for _ in range(options.steps):
        series = torch.randn(options.batch, options.length, device=options.device)
        echo = nn.functional.pad(series[:, :-delay], (delay, 0))
        loss = nn.functional.mse_loss(compiled(series), echo)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--backend", default="inductor", help="that of torch.compile")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--channels", type=int, default=16)
    parser.add_argument("--length", type=int, default=1024)
    options = parser.parse_args()
    ours, theirs = train(by_papilio, options), train(by_torch_fft, options)
    print("step   papilio torch.fft")
    for step in sorted({*range(0, options.steps, 20), options.steps - 1}):
        print(f"{step:4} {ours[step]:9.6f} {theirs[step]:9.6f}")


if __name__ == "__main__":
    main()
