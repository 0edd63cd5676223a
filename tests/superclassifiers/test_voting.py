import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polytrait.scores.decisions import UNKNOWN
from polytrait.superclassifiers.opinions import Opinion, halfway_threshold, opinion_of
from polytrait.superclassifiers.tree import Node
from polytrait.superclassifiers.voting import boosting, majority, normalised


def says(person, probability=0.9, activations=(0.1, 0.1, 0.1)):
    return Opinion(person, probability, 1.0 * (np.arange(3) == person), np.array(activations))


def test_the_papers_worked_example():
    accuracies = [69 / 90, 82 / 90, 87 / 90]
    opinions = [says(2, 0.39164), says(1, 0.8), says(0, 0.7)]
    assert normalised(accuracies) == pytest.approx([0.2899, 0.3445, 0.3656], abs=1e-4)
    decided = boosting(opinions, accuracies)
    assert (decided.person, decided.probability) == (0, 0.39164)
    assert majority(opinions, accuracies).person == UNKNOWN


@pytest.mark.parametrize(
    ("answers", "accuracies", "boosted", "plain"),
    [
        ([1, 1, 0], [0.6, 0.6, 0.9], 1, 1),
        ([1, 1, 0], [0.2, 0.2, 0.9], 0, 1),
        ([UNKNOWN, UNKNOWN, 0], [0.6, 0.6, 0.9], UNKNOWN, UNKNOWN),
        ([UNKNOWN, 1, 0], [0.6, 0.6, 0.9], 0, UNKNOWN),
        ([UNKNOWN, 0], [0.7, 0.7], UNKNOWN, UNKNOWN),
        ([2], [0], 2, 2),
    ],
)
def test_who_wins(answers, accuracies, boosted, plain):
    opinions = [says(answer) for answer in answers]
    assert (boosting(opinions, accuracies).person, majority(opinions, accuracies).person) == (boosted, plain)


def test_activation_breaks_ties_and_never_outweighs_a_vote():
    decided = boosting(
        [says(0, activations=(0.01, 0.9, 0.99)), says(UNKNOWN, activations=(0, 0.5, 0.99))], [0.01, 1]
    )
    assert decided.person == UNKNOWN
    assert np.argsort(-decided.scores).tolist() == [0, 2, 1]


voters = st.lists(
    st.tuples(st.lists(st.floats(0.01, 0.99), min_size=4, max_size=4), st.floats(0, 1), st.floats(0.01, 1)),
    min_size=1,
    max_size=5,
)


@given(voters)
def test_a_named_person_leads_the_candidates_and_was_named_by_a_voter(voters):
    opinions = [opinion_of(np.array(outputs), threshold) for outputs, threshold, _ in voters]
    decided = boosting(opinions, [accuracy for *_, accuracy in voters])
    assert decided.votes.sum() <= 1 + 1e-9
    assert all(decided.probability <= opinion.probability for opinion in opinions)
    assert decided.person in {opinion.person for opinion in opinions}
    assert decided.person in {UNKNOWN, decided.scores.argmax()}


def test_missing_traits_and_empty_groups_abstain():
    first, second = (
        Node(name, "boosting", tuple(map(Node, traits))) for name, traits in (("x", "abc"), ("y", "d"))
    )
    accuracies = {"a": 0.3, "b": 0.1, "c": 0.9, "d": 0.9, "x": 0.1, "y": 0.9}
    opinions = Node("top", "boosting", (first, second)).consult({"a": says(1), "b": says(2)}, accuracies)
    assert opinions["x"].votes == pytest.approx([0, 0.75, 0.25])
    assert "y" not in opinions
    assert opinions["top"].votes.tolist() == [0, 1, 0]


def test_the_threshold_is_halfway_and_unreachable_without_strangers():
    assert halfway_threshold(np.array([0.9, 0.7]), np.array([0.1, 0.3])) == pytest.approx(0.5)
    assert opinion_of(np.ones(1), halfway_threshold(np.ones(1), np.array([]))).person == UNKNOWN
    assert opinion_of(np.array([0.2, 0.6]), 0.5).probability == pytest.approx(0.75)
