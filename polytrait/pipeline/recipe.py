"""A recipe is data: an extractor and a scorer for each trait, and a tree of votes above them."""

import tomllib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from polytrait.errors import PolytraitError
from polytrait.files import PathLike
from polytrait.matchers.base import Extractor, Scorer
from polytrait.pipeline.parts import (
    ANY_FACE,
    EXTRACTORS,
    OWN,
    SCORERS,
    choose_face_model,
    matcher,
)
from polytrait.superclassifiers.tree import CALIBRATED, RULES, Node
from polytrait.traits import TRAITS

_BUILT_IN = {path.stem: path for path in Path(__file__).with_name("recipes").glob("*.toml")}
_MAX_GROUPS = 50


@dataclass(frozen=True)
class Parts:
    """One trait's parts, by name."""

    extractor: str
    scorer: str
    options: Mapping[str, Any]

    @property
    def method(self) -> str:
        """What reports call it."""
        if self.scorer == OWN:
            return self.extractor
        return self.scorer if self.extractor.endswith("-pixels") else f"{self.extractor}, {self.scorer}"


@dataclass(frozen=True)
class Recipe:
    name: str
    traits: Mapping[str, Parts]
    fusion: Node
    warnings: Sequence[str] = ()

    def extractor(self, trait: str) -> Extractor:
        return matcher(self.traits[trait].extractor).extractor

    def scorer(self, trait: str) -> Scorer[Any]:
        parts = self.traits[trait]
        own = matcher(parts.extractor).scorer
        return own if own and parts.scorer == OWN else SCORERS[parts.scorer](parts.options)

    def settled(self, traits: Collection[str]) -> "Recipe":
        """With a face model chosen, so that a gallery names it. Only if `traits` need one is it fetched."""
        undecided = [t for t, parts in self.traits.items() if parts.extractor == ANY_FACE and t in traits]
        if not undecided:
            return self
        model, warnings = choose_face_model()
        chosen = {trait: replace(self.traits[trait], extractor=model) for trait in undecided}
        return replace(self, traits={**self.traits, **chosen}, warnings=warnings)

    def with_scorer(self, scorer: str) -> "Recipe":
        """The same, with one scorer for every trait."""
        traits = {
            t: m if m.scorer == scorer else Parts(m.extractor, scorer, {}) for t, m in self.traits.items()
        }
        return replace(self, traits=traits)

    def to_data(self) -> dict[str, Any]:
        """In the shape of a recipe file."""
        fusion = {
            g.name: {"rule": g.rule, "voters": [v.name for v in g.voters], "options": g.options}
            for g in self.fusion.groups
        }
        return {"name": self.name, "traits": {t: asdict(m) for t, m in self.traits.items()}, "fusion": fusion}


def load_recipe(recipe: PathLike) -> Recipe:
    """A built-in recipe by name, or a TOML file."""
    path = _BUILT_IN.get(str(recipe).lower(), Path(recipe))
    if not path.is_file():
        raise PolytraitError(f"{recipe}: no such recipe; name {' or '.join(_BUILT_IN)}, or a TOML file")
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise PolytraitError(f"{path}: is not TOML in UTF-8: {error}") from error
    return parse_recipe({"name": path.stem} | data, path)


def recipe_with(trait: str, recipe: PathLike) -> Recipe:
    if trait not in (loaded := load_recipe(recipe)).traits:
        raise PolytraitError(f"{recipe}: the recipe has no {trait}")
    return loaded


def parse_recipe(data: Mapping[str, Any], where: object) -> Recipe:
    try:
        _table(data, "the recipe", {"name", "base", "traits", "fusion"})
        base = load_recipe(_choice(data["base"], "base", _BUILT_IN)).to_data() if "base" in data else {}
        traits, fusion = (
            _overlaid(base.get(part, {}), data.get(part, {}), part) for part in ("traits", "fusion")
        )
        matchers = {
            _choice(trait, "trait", TRAITS): _matcher(trait, entry) for trait, entry in traits.items()
        }
        tree = _tree(fusion, matchers)
        return Recipe(str(data["name"]), {trait: matchers[trait] for trait in tree.traits}, tree)
    except ValueError as error:
        raise PolytraitError(f"{where}: {error}") from error


def _overlaid(base: Mapping[str, Any], changes: object, what: str) -> dict[str, dict[str, Any]]:
    changed = {
        name: base.get(name, {}) | _table(entry, f"{what}.{name}")
        for name, entry in _table(changes, what).items()
    }
    return {**base, **changed}


def _matcher(trait: str, entry: dict[str, Any]) -> Parts:
    _table(entry, f"traits.{trait}", {"extractor", "scorer", "options"})
    extractor = _choice(entry.get("extractor"), f"{trait} extractor", EXTRACTORS)
    scorer = _choice(entry.get("scorer", OWN), f"{trait} scorer", [OWN, *SCORERS])
    options = _table(entry.get("options", {}), f"traits.{trait}.options")
    if not all(isinstance(value, str | int | float) for value in options.values()):
        raise ValueError(f"traits.{trait}.options must be numbers, texts or booleans")
    if scorer == OWN and options:
        raise ValueError(f"traits.{trait}.options are for the scorers {', '.join(SCORERS)}")
    named = matcher(extractor)
    if scorer == OWN and named.scorer is None:
        raise ValueError(f"{extractor} has no scorer of its own; choose from {', '.join(SCORERS)}")
    if scorer != OWN and not issubclass(named.extractor.makes, SCORERS[scorer](options).takes):
        raise ValueError(f"{scorer} needs templates of fixed length, which {extractor} does not make")
    return Parts(extractor, scorer, options)


def _tree(groups: Mapping[str, dict[str, Any]], traits: Collection[str]) -> Node:
    if len(groups) > _MAX_GROUPS:
        raise ValueError(f"{len(groups)} super-classifiers are over the limit of {_MAX_GROUPS}")
    for name, entry in groups.items():
        voters = _table(entry, f"fusion.{name}", {"rule", "voters", "options"}).get("voters")
        if name in TRAITS or not name.replace("-", "").isalnum():
            raise ValueError(
                f"fusion.{name} needs a name of letters, digits and hyphens that is not a trait's"
            )
        if not isinstance(voters, list) or not voters:
            raise ValueError(f"fusion.{name} needs a list of voters")
    uses = Counter(
        _choice(voter, "voter", [*traits, *groups]) for entry in groups.values() for voter in entry["voters"]
    )
    if twice := [name for name, count in uses.items() if count > 1]:
        raise ValueError(f"{twice[0]} votes twice")
    tops = [name for name in groups if name not in uses]
    if len(tops) != 1:
        raise ValueError(f"fusion needs one super-classifier that votes in no other, and has {len(tops)}")

    if len(groups) > 1 and any(entry.get("rule") == CALIBRATED for entry in groups.values()):
        raise ValueError(f"the {CALIBRATED} rule must be the only super-classifier")

    def node(name: str) -> Node:
        if name not in groups:
            return Node(name)
        voters, options = (
            groups[name]["voters"],
            _table(groups[name].get("options", {}), f"fusion.{name}.options"),
        )
        return Node(
            name,
            _rule(name, groups[name].get("rule"), options, len(voters)),
            tuple(map(node, voters)),
            options,
        )

    return node(tops[0])


def _rule(group: str, rule: object, options: Mapping[str, Any], voters: int) -> str:
    if isinstance(rule, str) and rule in RULES:
        if options:
            raise ValueError(f"the {rule} rule takes no options")
        return rule
    from polytrait.fusion.methods import METHODS, configured

    plain = [name for name, listed in METHODS.items() if listed.method.is_plain and name not in RULES]
    if isinstance(rule, str) and rule in METHODS and rule not in plain:
        raise ValueError(f"a gallery cannot store what {rule} learns; it is for `polytrait fuse` only")
    if not isinstance(options.get("weights", []), list):
        raise ValueError(f"fusion.{group}.options.weights must be a list")
    configured(chosen := _choice(rule, f"{group} rule", [*RULES, *plain]), options, voters)
    return chosen


def _table(value: object, what: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{what} must be a table")
    for key in value if keys else ():
        _choice(key, f"key of {what}", sorted(keys or ()))
    return value


def _choice(value: object, what: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
    return value
