"""A tree of votes: traits at the leaves, super-classifiers above them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from polytrait.superclassifiers.opinions import ANYONE, Opinion, Question
from polytrait.superclassifiers.voting import Rule, boosting, majority, normalised
from polytrait.superclassifiers.weighing import calibrated

CALIBRATED = "calibrated"
RULES: dict[str, Rule] = {"boosting": boosting, "majority": majority, CALIBRATED: calibrated}

Learned = Mapping[str, Callable[[Mapping[str, Opinion]], Opinion]]
"""By name, the super-classifiers whose rule is not one of those, but was fitted on their voters' scores."""


@dataclass(frozen=True)
class Node:
    """A trait if it has no voters, else a super-classifier."""

    name: str
    rule: str | None = None
    voters: tuple["Node", ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    def __iter__(self) -> Iterator["Node"]:
        """Every node, each after its voters."""
        for voter in self.voters:
            yield from voter
        yield self

    @property
    def traits(self) -> list[str]:
        return [node.name for node in self if not node.voters]

    @property
    def groups(self) -> list["Node"]:
        """The super-classifiers, this one last."""
        return [node for node in self if node.voters]

    @property
    def is_calibrated(self) -> bool:
        """Whether it wants its voters' likelihood ratios, and not their votes."""
        return self.rule == CALIBRATED

    @property
    def learns(self) -> bool:
        return self.rule not in {None, *RULES}

    def with_rule(self, rule: str) -> "Node":
        voters = tuple(voter.with_rule(rule) for voter in self.voters)
        return replace(self, rule=rule, voters=voters) if voters else self

    def weights(self, accuracies: Mapping[str, float]) -> dict[str, float]:
        """Each voter's weight when all that have an accuracy are present."""
        names = [voter.name for voter in self.voters if voter.name in accuracies]
        if self.is_calibrated or self.learns:
            return {}
        return dict(
            zip(
                names,
                normalised([accuracies[name] for name in names]).tolist(),
                strict=True,
            )
        )

    def vote(
        self,
        opinions: Mapping[str, Opinion],
        accuracies: Mapping[str, float],
        question: Question = ANYONE,
        learned: Learned | None = None,
    ) -> dict[str, Opinion]:
        """This node's opinion under its name. A voter without an opinion abstains; so does a node of such."""
        present = [voter.name for voter in self.voters if voter.name in opinions]
        if self.rule is None or not present:
            return {}
        if learned and self.learns:
            return {self.name: learned[self.name](opinions)}
        return {
            self.name: RULES[self.rule](
                [opinions[n] for n in present], [accuracies[n] for n in present], question
            )
        }

    def consult(
        self,
        traits: Mapping[str, Opinion],
        accuracies: Mapping[str, float],
        question: Question = ANYONE,
        learned: Learned | None = None,
    ) -> dict[str, Opinion]:
        """The traits' opinions, and those of every super-classifier above them."""
        opinions = dict(traits)
        for group in self.groups:
            opinions |= group.vote(opinions, accuracies, question, learned)
        return opinions
