"""Every method by name, and trees of them written as `sum(max(a, b), c)`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from polytrait.fusion import (
    DEFAULT_METHOD,
    architectures,
    decisions,
    densities,
    evidence,
    learners,
    ranks,
    rules,
)
from polytrait.fusion.adaptive import AdaptiveRatio
from polytrait.fusion.architectures import Tree
from polytrait.fusion.base import Method
from polytrait.fusion.normalisers import NORMALISERS


class Listed(NamedTuple):
    family: str
    method: Method


_FAMILIES: dict[str, dict[str, Method]] = {
    "fixed": {
        "sum": rules.FixedRule(rules.total),
        "product": rules.FixedRule(rules.product),
        "max": rules.FixedRule(partial(np.max, axis=1)),
        "min": rules.FixedRule(partial(np.min, axis=1)),
        "median": rules.FixedRule(partial(np.median, axis=1)),
        "weighted-sum": rules.WeightedSum(),
    },
    "density": {
        "likelihood-ratio": densities.LikelihoodRatio(),
        "joint-likelihood-ratio": densities.JointLikelihoodRatio(),
        "copula": densities.Copula(),
    },
    "trained": {
        "logistic": learners.Logistic(),
        "lda": learners.Discriminant(),
        **{
            name: learners.Learner(name)
            for name in ("svm", "mlp", "k-nn", "decision-tree", "random-forest", "adaboost", "stacking")
        },
        "conciliation": evidence.Conciliation(),
        "dempster-shafer": evidence.DempsterShafer(),
        "choquet-integral": evidence.FuzzyIntegral(),
        "sugeno-integral": evidence.FuzzyIntegral(is_sugeno=True),
        "local-experts": learners.LocalExperts(),
    },
    "adaptive": {
        DEFAULT_METHOD: AdaptiveRatio(),
        "quality-weighted": rules.QualityWeighted(),
        "user-specific": rules.UserSpecific(),
        "selection": learners.Selection(),
    },
    "rank": {
        "highest-rank": ranks.HighestRank(),
        "borda": ranks.Borda(),
        "weighted-borda": ranks.WeightedBorda(),
        "bayes-fuse": ranks.BayesFuse(),
        "nanson": ranks.Nanson(),
        "quota-borda": ranks.QuotaBorda(),
    },
    "decision": {
        "and": decisions.Vote("all"),
        "or": decisions.Vote("any"),
        "majority": decisions.Vote("most"),
        "weighted-vote": decisions.WeightedVote("most"),
        "boosting": decisions.ProgrammingBoosting(),
    },
    "architecture": {"tree": architectures.GrownTree(), "cascade": architectures.Cascade()},
}
METHODS = {name: Listed(family, method) for family, own in _FAMILIES.items() for name, method in own.items()}

# The options that a user may set, and the range of each number.
_RANGES = {
    "fmr": (0, 1),
    "seats": (1, 100),
    "components": (1, 50),
    "experts": (1, 20),
    "regions": (1, 200),
    "total": (0.01, 50),
    "keep": (1e-6, 1),
    "sure": (0, 1000),
}
_OPTIONS = {"normalise", "weights", *_RANGES}
_DEEPEST = 20


def options_of(method: Method) -> list[str]:
    return [field.name for field in fields(method) if field.name in _OPTIONS]


def configured(name: str, options: Mapping[str, Any], matchers: int) -> Method:
    """A method by name. Options may be given as text. Raises `ValueError`."""
    if name not in METHODS:
        raise ValueError(f"unknown method {name!r}; choose from {', '.join(METHODS)}")
    method = METHODS[name].method
    if unknown := [option for option in options if option not in options_of(method)]:
        raise ValueError(
            f"{name} has no option {unknown[0]!r}; it has {', '.join(options_of(method)) or 'none'}"
        )
    try:
        return replace(method, **{o: _checked(o, value, method, matchers) for o, value in options.items()})
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name}: {error}") from error


def _checked(option: str, value: Any, method: Method, matchers: int) -> Any:
    if option == "normalise":
        if value not in NORMALISERS:
            raise ValueError(f"unknown normaliser {value!r}; choose from {', '.join(NORMALISERS)}")
        return value
    if option == "weights":
        weights = tuple(map(float, value.split(",") if isinstance(value, str) else value))
        if len(weights) != matchers or not 0 < sum(weights) < np.inf or min(weights) < 0:
            raise ValueError(f"weights must be {matchers} numbers, none negative and not all 0")
        return weights
    (low, high), number = _RANGES[option], type(getattr(method, option))(value)
    if not low <= number <= high:
        raise ValueError(f"{option} is {number:g}, and must be from {low:g} to {high:g}")
    return number


def parse_method(text: str, options: Mapping[str, Any], matchers: Sequence[str]) -> Method:
    """In a tree, a matcher goes by its name or its place from 1. `normalise` goes to all that take it."""
    if "(" not in text:
        return configured(text.strip().lower(), options, len(matchers))
    if set(options) - {"normalise"}:
        raise ValueError("a tree takes no option but normalise")
    tokens, used = (
        iter([token.strip() for token in re.split(r"([(),])", text) if token.strip()]),
        Counter[int](),
    )

    def tree(name: str, depth: int) -> Tree:
        voters = tuple(children(depth))
        takes = name in METHODS and "normalise" in options_of(METHODS[name].method)
        return Tree(configured(name, options if takes else {}, len(voters)), voters)

    def children(depth: int) -> Iterator[int | Tree]:
        mark = ","
        while mark == ",":
            name, mark = next(tokens, ""), next(tokens, "")
            if mark == "(" and depth < _DEEPEST:
                yield tree(name.lower(), depth + 1)
                mark = next(tokens, "")
            else:
                used[number := _matcher(name, matchers)] += 1
                yield number
        if mark != ")":
            raise ValueError(f"{text!r} is not a tree such as sum(max(a, b), c)")

    name, _ = next(tokens), next(tokens, "")
    top = tree(name.lower(), 0)
    if next(tokens, None) is not None:
        raise ValueError(f"{text!r} goes on after its last bracket")
    if unused := [name for number, name in enumerate(matchers) if not used[number]]:
        raise ValueError(f"the tree leaves out {unused[0]}")
    return top


def _matcher(name: str, matchers: Sequence[str]) -> int:
    if matchers.count(name) == 1:
        return matchers.index(name)
    if name.isdecimal() and 1 <= int(name) <= len(matchers):
        return int(name) - 1
    raise ValueError(
        f"the tree names {name!r}; the matchers are {', '.join(matchers)}, or 1 to {len(matchers)}"
    )
