"""The cascade and the handling of large galleries, with their sizes turned down."""

import numpy as np
import pytest

import polytrait
from polytrait.matchers import discriminant
from polytrait.matchers.hands import VEIN
from polytrait.matchers.shifting import ShiftScorer
from polytrait.pipeline import cascade, enrolment, large

TRAITS, NAMES = ("vein", "right-finger", "handwriting"), [f"p{n}" for n in range(24)]


def probe(person, traits=TRAITS):
    return {trait: polytrait.draw(trait, person, 9) for trait in traits}


@pytest.fixture(autouse=True)
def _small_sizes(monkeypatch):
    for module in (large, discriminant):
        monkeypatch.setattr(module, "TEACHERS", 15)
    monkeypatch.setattr(large, "_PEOPLE_AT_ONCE", 4)
    monkeypatch.setattr(enrolment, "_REFITTED", 0)
    monkeypatch.setattr(enrolment, "_FEW_TEMPLATES", 0)
    monkeypatch.setattr(cascade, "_SHORTEST", 4)


@pytest.fixture(scope="module")
def trained(people, tmp_path_factory):
    source, path = people(NAMES, TRAITS, range(2)), tmp_path_factory.mktemp("large") / "gallery"
    del source["p20"]["handwriting"], source["p20"]["right-finger"]
    source["p3"]["palm"] = polytrait.draw("palm", 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large, "TEACHERS", 15)
        patch.setattr(large, "_PEOPLE_AT_ONCE", 4)
        polytrait.train(source, path)
    return path


@pytest.fixture
def path(trained, tmp_path):
    (tmp_path / "gallery").write_bytes(trained.read_bytes())
    return tmp_path / "gallery"


@pytest.mark.parametrize("traits", [TRAITS, *([trait] for trait in TRAITS)], ids=" ".join)
def test_the_cascade_gives_a_full_searchs_answer_score_and_threshold(trained, traits):
    gallery = polytrait.Gallery(trained)
    for person in (0, 14, 20, 23, 30, 31):
        full, quick = (gallery.identify(probe(person, traits), top=top) for top in (None, 2))
        assert (len(full.candidates), len(quick.candidates), quick.person) == (24, 2, full.person)
        if full.person:
            assert quick.candidates[0].score == pytest.approx(full.candidates[0].score)
        assert [t.threshold for t in quick.traits.values()] == pytest.approx(
            [t.threshold for t in full.traits.values()]
        )
        assert full.person == (f"p{person}" if person < 24 else None) or len(traits) == 1


def test_the_cascade_compares_few_in_full(trained, monkeypatch):
    compared, comparing = [], ShiftScorer.comparing
    monkeypatch.setattr(cascade, "_TYPICAL", 4)
    monkeypatch.setattr(
        ShiftScorer, "comparing", lambda *given: lambda rows: compared.extend(rows) or comparing(*given)(rows)
    )
    assert polytrait.identify(trained, probe(7, ["vein"]), top=1).person == "p7"
    assert len(compared) <= 2 * (4 + 4 + 1)


def test_a_trait_is_loaded_when_first_needed_and_answers_the_same(trained):
    lazy, whole = polytrait.Gallery(trained, preload=False), polytrait.Gallery(trained)
    assert polytrait.info(lazy) == polytrait.info(whole)
    for count in range(1, 4):
        assert lazy.identify(probe(7, TRAITS[:count])) == whole.identify(probe(7, TRAITS[:count]))
        assert {trait for trait, c in lazy.outline.classifiers.items() if c.state} == set(TRAITS[:count])
    assert lazy.model.classifiers["palm"].state


def test_a_claim_off_the_shortlist_and_a_conflict(trained):
    gallery = polytrait.Gallery(trained, shortlist=2)
    assert [gallery.verify(name, probe(5), top=1).person for name in ("p5", "p17")] == ["p5", None]
    assert gallery.identify(probe(5, ["vein"]) | probe(9, ["right-finger"]), top=1).reason.startswith(
        "conflict"
    )


def test_enrolment_into_a_large_gallery_finds_duplicates_and_adds_people(path):
    with pytest.raises(polytrait.EnrolmentError, match="match p21"):
        polytrait.enroll(path, "twin", probe(40) | probe(21, ["vein"]))
    for name, person in (("new", 40), ("p18", 18)):
        polytrait.enroll(path, name, {trait: polytrait.draw(trait, person, 5) for trait in TRAITS})
        assert polytrait.identify(path, probe(person)).person == name


@pytest.mark.parametrize("gone", [3, 19, 23])
def test_removal_from_a_large_gallery_leaves_no_byte_and_everyone_else(path, gone):
    model = polytrait.Gallery(path).model
    states = {trait: model.classifiers[trait] for trait in TRAITS}
    columns = {trait: list(c.people).index(model.people.index(f"p{gone}")) for trait, c in states.items()}
    vein, strokes = states["vein"].state, states["handwriting"].state
    traces = [vein[name][vein["owners"] == columns["vein"]][0] for name in ("blocks", "rough")]
    traces += [strokes["pooled"][columns["handwriting"]], *([strokes["centre"]] if gone < 15 else [])]

    def found():  # the end of a page may cut one part
        stored = path.read_bytes()
        return [any(trace.tobytes()[at : at + 100] in stored for at in (0, 100)) for trace in traces]

    assert all(found())
    polytrait.remove(path, f"p{gone}")
    assert not any(found())
    gallery = polytrait.Gallery(path)
    assert ("palm" in gallery.model.classifiers) == (gone != 3)
    for person in (2, 3, 19, 22, 23):
        answer = gallery.identify(probe(person))
        assert answer.person == (None if person == gone else f"p{person}")
        assert person == gone or {answer.traits[trait].closest for trait in TRAITS} == {answer.person}


def test_rows_can_be_joined_and_dropped_in_any_order():
    codes, scorer = [VEIN.extractor.extract([polytrait.draw("vein", n)]) for n in range(6)], VEIN.scorer
    first, second = (scorer.fit(own, np.array([0, 1, 0]), 0) for own in (codes[:3], codes[3:]))
    state = scorer.without(scorer.joined(first, [second]), 0)
    expected = scorer.fit([codes[n] for n in (4, 1, 3, 5)], np.array([0, 1, 2, 2]), 0)
    assert np.array_equal(*(scorer.score(own, [[code] for code in codes]) for own in (state, expected)))
