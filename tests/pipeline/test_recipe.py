import pytest

import polytrait
from polytrait.errors import PolytraitError
from polytrait.pipeline.recipe import load_recipe, parse_recipe

BASE = 'base = "paper"\n'


def test_the_paper_recipe_is_the_papers_table():
    recipe = load_recipe("paper")
    assert [[recipe.traits[t].scorer for t in group.traits] for group in recipe.fusion.voters] == [
        ["moca-rbfn", "som-rbfn", "malsburg-bpn"],
        ["oca-rbfn", "hbc-rbfn", "malsburg-bpn"],
        ["moca-rbfn", "som-rbfn", "oca-rbfn"],
    ]
    assert tuple(recipe.fusion.traits) == polytrait.TRAITS
    assert parse_recipe(recipe.to_data(), "") == recipe


def test_a_file_swaps_parts_and_the_gallery_remembers(tmp_path, people):
    (tmp_path / "mine.toml").write_text(
        BASE
        + '[traits.vein]\nscorer = "som-rbfn"\noptions.clusterer__side = 2\n'
        + '[fusion.mega]\nrule = "majority"'
    )
    polytrait.train(people("abc"), tmp_path / "g", recipe=tmp_path / "mine.toml")
    (tmp_path / "mine.toml").unlink()
    info = polytrait.info(tmp_path / "g")
    assert (info.recipe, info.settings["vein"].method, info.settings["mega"].method) == (
        "mine",
        "som-rbfn",
        "majority",
    )
    assert len(polytrait.Gallery(tmp_path / "g").model.classifiers["vein"].state["centres"]) <= 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[", "not TOML"),
        ("", "needs one super-classifier"),
        ('base = "other"', "unknown base"),
        (BASE + "trait = 1", "unknown key"),
        (BASE + "traits = 1", "must be a table"),
        (BASE + "[traits.ear]", "unknown trait 'ear'"),
        (BASE + '[traits.face]\nscorer = "svm"', "unknown face scorer"),
        (BASE + '[fusion.mega]\nrule = "sum"', "unknown mega rule"),
        (BASE + '[fusion.super-1]\nvoters = ["face", "vein"]', "vein votes twice"),
        (BASE + '[fusion.super-1]\nvoters = ["mega"]', "needs one super-classifier"),
        (BASE + '[fusion."../x"]\nvoters = ["mega"]', "needs a name"),
        (BASE + "[traits.vein]\noptions = { depth = 2 }", "options.*depth"),
        (BASE + "[traits.vein]\noptions = { alpha = -1 }", "options.*alpha"),
        (BASE + "[traits.face]\noptions = { when = 2027-01-01 }", "options"),
    ],
)
def test_bad_recipes(tmp_path, people, text, message):
    (tmp_path / "r.toml").write_text(text)
    with pytest.raises(PolytraitError, match=message):
        polytrait.train(people("ab"), tmp_path / "g", recipe=tmp_path / "r.toml")
    assert not (tmp_path / "g").exists()
