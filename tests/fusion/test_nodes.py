import numpy as np
import pytest

import polytrait
from polytrait.fusion.methods import METHODS
from polytrait.fusion.nodes import FittedNode
from polytrait.gallery.arrays import from_pieces, to_pieces
from polytrait.scores.decisions import UNKNOWN
from polytrait.superclassifiers.opinions import opinion_of
from polytrait.superclassifiers.tree import RULES, Node

RECIPE = """
[traits]
vein = { extractor = "vein-code" }
palm = { extractor = "palm-code" }
[fusion.mega]
rule = "%s"
voters = ["vein", "palm"]
options = { normalise = "z-score" }
"""


@pytest.mark.parametrize(
    "rule", [n for n, (_, method) in METHODS.items() if method.is_plain and n not in RULES]
)
def test_every_plain_method_is_a_node_whose_state_can_be_stored(rule):
    random, node = np.random.default_rng(0), Node("top", rule, tuple(map(Node, "abcd")))

    def attempt(person):
        return {v: opinion_of(random.normal(size=30) + 12 * (np.arange(30) == person), 0) for v in "abcd"}

    fitted = FittedNode.of(node, [(n % 31 - 1, attempt(n % 31 - 1)) for n in range(62)], 30, 0)
    pieces = ((name, place, bytes(data), checksum) for name, place, data, checksum in to_pieces(fitted.state))
    stored = FittedNode(node, from_pieces(pieces, "node"))
    assert [stored(attempt(person)).person for person in (3, 29, UNKNOWN)] == [3, 29, UNKNOWN]


def test_a_recipe_with_a_workbench_rule_trains_grows_and_answers(tmp_path, people):
    recipe, gallery = tmp_path / "mine.toml", tmp_path / "gallery"
    recipe.write_text(RECIPE % "logistic")
    polytrait.train(people("abcdef", ("vein", "palm")), gallery, recipe=recipe)
    polytrait.remove(gallery, "f")
    probes = people("abcdef", ("vein", "palm"), [7])
    assert [polytrait.identify(gallery, probes[name]).person for name in "bf"] == ["b", None]
    assert [polytrait.identify(gallery, probes[name], traits="palm").person for name in "bf"] == ["b", None]

    recipe.write_text(RECIPE % "svm")
    with pytest.raises(polytrait.PolytraitError, match="cannot store what svm learns"):
        polytrait.train(probes, tmp_path / "other", recipe=recipe)


def test_with_nothing_to_learn_from_a_node_names_nobody(tmp_path, people):
    (tmp_path / "mine.toml").write_text(RECIPE % "sum")
    lone = people("abc", takes=[0])
    polytrait.train(lone, tmp_path / "gallery", recipe=tmp_path / "mine.toml")
    answer = polytrait.identify(tmp_path / "gallery", lone["b"])
    assert (answer.person, answer.candidates[0].person) == (None, "b")
