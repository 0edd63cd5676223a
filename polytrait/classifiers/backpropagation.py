"""Training layers of sigmoid units with torch."""

from collections.abc import Sequence

import numpy as np
import torch

from polytrait.arrays import Array

Layer = tuple[Array, Array]  # weights (inputs, units) and bias (units,)


def silent_layer(inputs: int, units: int) -> Layer:
    """Output units that start out naming nobody."""
    return np.zeros((inputs, units)), np.full(units, -np.log(units))


def with_nobody(inputs: Array, targets: Array) -> tuple[Array, Array]:
    """Add an input of zeros whose every target is 0."""
    return np.pad(inputs, ((0, 1), (0, 0))), np.pad(targets, ((0, 1), (0, 0)))


def backpropagate(
    layers: Sequence[Layer], inputs: Array, targets: Array, *, alpha: float, max_iter: int
) -> tuple[list[Layer], int]:
    """Minimise cross-entropy plus `alpha` / 2 times the weights' squared distance from where they started.

    An input of zeros is learned as nobody, so that what resembles nothing gets low outputs.
    The gradients drive L-BFGS on the whole set, which needs no learning rate and no random order.
    """
    signals, wanted = (torch.tensor(rows, dtype=torch.float32) for rows in with_nobody(inputs, targets))
    learned = [
        [torch.tensor(a, dtype=torch.float32).contiguous().requires_grad_() for a in layer]
        for layer in layers
    ]
    starts = [weights.detach().clone() for weights, _ in learned]
    parameters = [part for layer in learned for part in layer]
    optimiser = torch.optim.LBFGS(
        parameters, max_iter=max_iter, history_size=10, line_search_fn="strong_wolfe"
    )

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        signal, drift = signals, torch.zeros(())
        for depth, ((weights, bias), start) in enumerate(zip(learned, starts, strict=True)):
            signal = (signal.sigmoid() if depth else signal) @ weights + bias
            drift = drift + (weights - start).square().sum()
        error = torch.nn.functional.binary_cross_entropy_with_logits(signal, wanted, reduction="sum")
        total = (error + alpha / 2 * drift) / len(signals)
        torch.autograd.backward(total)
        return total.detach()

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    trained = [(w.detach().double().numpy(), b.detach().double().numpy()) for w, b in learned]
    return trained, max(1, optimiser.state[parameters[0]]["n_iter"])
