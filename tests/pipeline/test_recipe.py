import pytest

import polytrait
from polytrait.errors import PolytraitError
from polytrait.pipeline.recipe import load_recipe, parse_recipe

BASE = 'base = "paper"\n'
STANDARD = 'base = "standard"\n'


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
        (BASE + '[fusion.mega]\nrule = "best"', "unknown mega rule"),
        (BASE + "[fusion.mega]\noptions = { fmr = 1 }", "takes no options"),
        (BASE + '[fusion.mega]\nrule = "sum"\noptions = { normalise = [] }', "sum: "),
        (BASE + '[fusion.mega]\nrule = "calibrated"', "must be the only"),
        (BASE + '[traits.face]\nscorer = "own"', "no scorer of its own"),
        (STANDARD + '[traits.left-finger]\nscorer = "som-rbfn"', "needs templates of fixed length"),
        (STANDARD + "[traits.vein]\noptions = { depth = 2 }", "options are for"),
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


@pytest.mark.parametrize("base", ["standard", "paper"])
def test_a_network_learns_any_fixed_length_template(tmp_path, people, base):
    extractors = {"eye": "iris-code", "handwriting": "strokes", "gait": "gait-edges"}
    tables = (f'[traits.{t}]\nextractor = "{e}"\nscorer = "oca-rbfn"\n' for t, e in extractors.items())
    (tmp_path / "r.toml").write_text(f'base = "{base}"\n' + "".join(tables))
    polytrait.train(people("abc", extractors), tmp_path / "g", recipe=tmp_path / "r.toml")
    answer = polytrait.identify(tmp_path / "g", people("ab", extractors, takes=[7])["b"])
    assert [answer.traits[trait].closest for trait in extractors] == ["b"] * 3
    assert polytrait.info(tmp_path / "g").settings["gait"].method == "gait-edges, oca-rbfn"
