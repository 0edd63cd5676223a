"""The forward pass of a trained network. It needs numpy alone, so identifying imports no training library."""

import numpy as np

from polytrait.arrays import Array, State


def squared_distances(patterns: Array, centres: Array) -> Array:
    """(patterns, centres)."""
    squared = np.einsum("ij,ij->i", patterns, patterns)[:, None] + np.einsum("ij,ij->i", centres, centres)
    distances: Array = np.maximum(squared - 2 * patterns @ centres.T, 0)
    return distances


def log_gaussians(patterns: Array, centres: Array, widths: Array) -> Array:
    exponents: Array = -squared_distances(patterns, centres) / (2 * widths**2)
    return exponents


def directions(patterns: Array, origin: Array) -> Array:
    """Unit vectors from `origin`; zero for a pattern that lies on it."""
    offsets = patterns - origin
    lengths = np.linalg.norm(offsets, axis=1, keepdims=True)
    units: Array = offsets / np.where(lengths > 0, lengths, 1)
    return units


def sigmoid(values: Array) -> Array:
    squashed: Array = np.exp(-np.logaddexp(0, -values))
    return squashed


def hidden_layer(state: State, patterns: Array) -> Array:
    """Gaussian units if the state has centres, else sigmoid units."""
    if "centres" in state:
        return np.asarray(np.exp(log_gaussians(patterns, state["centres"], state["widths"])))
    return sigmoid(directions(patterns, state["origin"]) @ state["hidden_weights"] + state["hidden_bias"])


def outputs(state: State, patterns: Array) -> Array:
    """(patterns, classes): each output unit's activation, from 0 to 1."""
    sums = hidden_layer(state, patterns) @ state["output_weights"] + state["output_bias"]
    return sigmoid(sums.astype(np.float64))
