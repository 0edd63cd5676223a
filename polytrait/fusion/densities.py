"""Likelihood ratios from estimated densities (Dass, Nandakumar and Jain, AVBPA 2005).

A density is generalised: a score that many pairs share, such as a matcher's 0, keeps its own probability.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from polytrait.arrays import Array, State
from polytrait.fusion.base import NORMAL_SCORES, NORMAL_SHARES, Method, nonzero, thinned
from polytrait.fusion.normalisers import median_and_deviation
from polytrait.scores.pairs import Pairs, rows_by_group

_POINTS = 1024
# A discrete component holds this share of a class, and many times as much as the values beside it.
_ATOM_SHARE, _ATOM_LEAD, _MOST_ATOMS = 0.02, 3, 8
_MOST_ROWS, _ROWS_A_COMPONENT = 20_000, 20


def _atoms(scores: Array) -> Array:
    values, counts = np.unique(scores, return_counts=True)
    beside = np.maximum(np.append(counts[1:], 0), np.append(0, counts[:-1]))
    return np.asarray(values[counts >= np.maximum(max(5, _ATOM_SHARE * len(scores)), _ATOM_LEAD * beside)])


def _smoothed(scores: Array, grid: Array, least_width: float) -> Array:
    """The share of scores about each grid point, by Gaussian kernels of Silverman's width."""
    step = grid[1] - grid[0]
    counts = np.bincount(np.rint((scores - grid[0]) / step).astype(int), minlength=len(grid))
    spread = min(scores.std(), 1.4826 * median_and_deviation(scores)[1]) if len(scores) else 0
    width = max(0.9 * spread * max(len(scores), 1) ** -0.2, least_width, step)
    offsets = np.arange(1 - len(grid), len(grid)) * step / width
    kernel = np.exp(-(offsets**2) / 2)
    # One more score, spread evenly, keeps a stretch that a class never reached from being impossible.
    shares = np.convolve(counts, kernel / kernel.sum(), "valid") + 1 / len(grid)
    return np.asarray(shares / (len(scores) + 1))


def _squeezed(state: State, scores: Array) -> Array:
    """Linear near the impostors and logarithmic far off, which tames outliers and changes no ratio."""
    return np.asarray(np.arcsinh((scores - state["middle"]) / state["spread"]))


def fit_marginals(pairs: Pairs) -> State:
    """Tables have a row for each matcher; `shares` and `masses` first one for genuine, one for impostor."""
    classes = pairs.classes()
    middle, spread = np.array([median_and_deviation(impostor) for _, impostor in classes]).T
    state = {"middle": middle, "spread": 3 * nonzero(spread)}
    atoms, masses = np.full((pairs.matchers, _MOST_ATOMS), np.nan), np.zeros((2, pairs.matchers, _MOST_ATOMS))
    grids, shares = np.empty((pairs.matchers, _POINTS)), np.empty((2, pairs.matchers, _POINTS))
    for n, sides in enumerate(pairs.with_scores(_squeezed(state, pairs.scores)).classes()):
        values = np.unique(np.concatenate(sides))
        found = np.union1d(*map(_atoms, classes[n]))[:_MOST_ATOMS]
        atoms[n, : len(found)], grids[n] = found, np.linspace(values[0] - 0.1, values[-1] + 0.1, _POINTS)
        # Whole-number scores would otherwise give a comb.
        gap = float(np.diff(values).max(initial=0, where=values[1:] < np.quantile(sides[1], 0.9)))
        for side, (raw, own) in enumerate(zip(classes[n], sides, strict=True)):
            counts = (raw[:, None] == found).sum(axis=0) + 0.5
            masses[side, n, : len(found)] = counts / (len(raw) + 0.5 * len(found) + 0.5)
            rest = _smoothed(own[~np.isin(raw, found)], grids[n], min(gap / 2, 0.25))
            shares[side, n] = rest * (1 - masses[side, n].sum())
    return state | {"atoms": atoms, "masses": masses, "grids": grids, "shares": shares}


def _looked_up(state: State, pairs: Pairs, continuous: Array, discrete: Array) -> Array:
    """For each score, its entry in one of two tables: by its place on the grid, or by its atom."""
    columns = zip(_squeezed(state, pairs.scores).T, state["grids"], continuous, strict=True)
    values = np.stack([np.interp(*column) for column in columns], axis=1)
    for matcher, atom in np.argwhere(~np.isnan(state["atoms"])):
        values[pairs.scores[:, matcher] == state["atoms"][matcher, atom], matcher] = discrete[matcher, atom]
    return values


def marginal_ratios(state: State, pairs: Pairs) -> Array:
    """Each score's log-likelihood ratio; 0 where there is none."""
    with np.errstate(invalid="ignore", divide="ignore"):
        ratios, discrete = (
            np.log(genuine / impostor) for genuine, impostor in (state["shares"], state["masses"])
        )
    # Genuine scores thin out too, far above the impostors. A higher score there must not count for less.
    rising = (
        np.maximum.accumulate(np.where(state["grids"] > 0, ratios, -np.inf), axis=1) + 1e-3 * state["grids"]
    )
    return np.nan_to_num(_looked_up(state, pairs, np.where(state["grids"] > 0, rising, ratios), discrete))


class LikelihoodRatio(Method):
    """The product of the matchers' ratios, as if they were independent."""

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        return fit_marginals(pairs)

    def fuse(self, state: State, pairs: Pairs) -> Array:
        return np.asarray(marginal_ratios(state, pairs).sum(axis=1))


def _by_pattern(values: Array) -> Iterator[tuple[Array, Array]]:
    """Rows that lack the same columns, and the columns that they have."""
    present = ~np.isnan(values)
    for rows in rows_by_group(present @ (1 << np.arange(values.shape[1]))):
        yield rows, np.flatnonzero(present[rows[0]])


def log_mixture(values: Array, weights: Array, means: Array, covariances: Array) -> Array:
    """The log density of a Gaussian mixture, with each row's missing columns integrated out."""
    density = np.zeros(len(values))
    for rows, kept in _by_pattern(values):
        own, parts = values[np.ix_(rows, kept)], []
        for weight, mean, covariance in zip(weights, means[:, kept], covariances, strict=True):
            root = np.linalg.cholesky(covariance[np.ix_(kept, kept)])
            distances = (((own - mean) @ np.linalg.inv(root).T) ** 2).sum(axis=1)
            parts.append(
                np.log(weight / root.diagonal().prod()) - (distances + len(kept) * np.log(2 * np.pi)) / 2
            )
        density[rows] = np.logaddexp.reduce(parts, axis=0)
    return density


class Copula(LikelihoodRatio):
    """The same marginals, joined in each class by a Gaussian copula."""

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        state = fit_marginals(pairs)
        classes = (pairs.rows(pairs.genuine), pairs.rows(~pairs.genuine))
        return state | {
            "correlations": np.array([correlations(_normal(state, own, n)) for n, own in enumerate(classes)])
        }

    def fuse(self, state: State, pairs: Pairs) -> Array:
        dependence = []
        for side, correlation in enumerate(state["correlations"]):
            normal, one = _normal(state, pairs, side), (np.ones(1), np.zeros((1, pairs.matchers)))
            joint, apart = (log_mixture(normal, *one, c[None]) for c in (correlation, np.eye(pairs.matchers)))
            dependence.append(joint - apart)
        return np.asarray(super().fuse(state, pairs) + dependence[0] - dependence[1])


def _normal(state: State, pairs: Pairs, side: int) -> Array:
    """Scores as standard normal ones, by one class's distribution. An atom takes the middle of its step."""
    shares, masses, atoms = (
        state["shares"][side].copy(),
        state["masses"][side],
        _squeezed(state, state["atoms"].T).T,
    )
    places = np.array(
        [np.searchsorted(*own).clip(max=_POINTS - 1) for own in zip(state["grids"], atoms, strict=True)]
    )
    np.add.at(shares, (np.arange(len(shares))[:, None], places), masses)
    below = (shares.cumsum(axis=1) - shares / 2) / shares.sum(axis=1, keepdims=True)
    normal = np.interp(below, NORMAL_SHARES, NORMAL_SCORES)
    return _looked_up(state, pairs, normal, np.take_along_axis(normal, places, 1))


def correlations(values: Array) -> Array:
    """From the rows that have both of two columns, drawn toward none where those are few. Never singular."""
    present = ~np.isnan(values)
    centred = np.nan_to_num((values - np.nanmean(values, axis=0)) / nonzero(np.nanstd(values, axis=0)))
    found = centred.T @ centred / (present.T @ present.astype(float) + values.shape[1])
    np.fill_diagonal(found, 1)
    variances, directions = np.linalg.eigh(found)
    found = directions * variances.clip(0.01) @ directions.T
    return np.asarray(found / np.sqrt(np.outer(found.diagonal(), found.diagonal())))


@dataclass(frozen=True)
class JointLikelihoodRatio(Method):
    """A Gaussian mixture for each class (Nandakumar, Chen, Dass and Jain, IEEE TPAMI 30(2), 2008).

    Its size, up to `components`, is chosen by BIC. A score at a discrete component adds that one's own ratio.
    """

    components: int = 6

    def fit(self, pairs: Pairs, seed: int = 0) -> State:
        from sklearn.mixture import GaussianMixture

        state, random = fit_marginals(pairs), np.random.default_rng(seed)
        for side, flags in (("genuine", pairs.genuine), ("impostor", ~pairs.genuine)):
            own = pairs.rows(thinned(np.flatnonzero(flags), _MOST_ROWS, seed).repeat(1 + (flags.sum() < 2)))
            values = self._continuous(state, own)
            for column in values.T:  # a gap is filled with another of the class's scores
                gaps = np.isnan(column)
                column[gaps] = 0 if gaps.all() else random.choice(column[~gaps], gaps.sum())
            most = min(
                self.components, 1 + len(np.unique(values, axis=0)) // (_ROWS_A_COMPONENT * pairs.matchers)
            )
            mixtures = (
                GaussianMixture(n + 1, reg_covar=0.003, random_state=seed).fit(values) for n in range(most)
            )
            best = min(mixtures, key=lambda mixture: mixture.bic(values))
            state |= {
                f"{side} {name}": getattr(best, f"{name}_") for name in ("weights", "means", "covariances")
            }
        return state

    def _continuous(self, state: State, pairs: Pairs) -> Array:
        at_atom = (pairs.scores[..., None] == state["atoms"]).any(axis=2)
        inside = _squeezed(state, pairs.scores).clip(state["grids"][:, 0], state["grids"][:, -1])
        return np.where(at_atom, np.nan, inside)

    def fuse(self, state: State, pairs: Pairs) -> Array:
        values = self._continuous(state, pairs)
        genuine, impostor = (
            log_mixture(values, *(state[f"{side} {name}"] for name in ("weights", "means", "covariances")))
            for side in ("genuine", "impostor")
        )
        off_atoms = np.log(np.divide(*(1 - state["masses"].sum(axis=2))))
        discrete = np.where(np.isnan(values), marginal_ratios(state, pairs), off_atoms)
        return np.asarray(genuine - impostor + discrete.sum(axis=1))
