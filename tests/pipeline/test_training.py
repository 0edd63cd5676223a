import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import polytrait
from polytrait.errors import PolytraitError, SampleError
from polytrait.matchers import hands
from polytrait.pipeline import fitting, training
from polytrait.pipeline.folds import plan_folds

BLANK = np.full((50, 50), 200, np.uint8)


@given(
    st.lists(st.tuples(st.integers(1, 12), st.integers(1, 3)), min_size=1, max_size=15),
    st.integers(0, 9),
    st.booleans(),
)
def test_folds_hold_out_each_person_once_and_learn_nothing_that_they_test(counts, seed, bounded):
    owners = {
        trait: np.repeat(np.arange(len(counts)), column)
        for trait, column in zip("ab", np.array(counts).T, strict=True)
    }
    folds = plan_folds(owners, len(counts), seed, bounded=bounded)
    for trait, own in owners.items():
        assert (sum(fold.strangers for fold in folds[trait]) == 1).all()
        for fold in folds[trait]:
            assert not (fold.learned & fold.asked).any()
            assert set(own[fold.learned]) == set(own) - set(own[fold.strangers])
    for a, b in zip(folds["a"], folds["b"], strict=True):
        assert set(owners["a"][a.strangers]) == set(owners["b"][b.strangers])


def test_probes_change_nothing_that_is_fitted(cohort, gallery, tmp_path):
    polytrait.train(cohort.parent / "people", tmp_path / "g")
    with_probes, without = (polytrait.Gallery(path).model for path in (gallery, tmp_path / "g"))
    assert with_probes.held_out == without.held_out
    for one, other in zip(with_probes.classifiers.values(), without.classifiers.values(), strict=True):
        assert np.array_equal(one.decider.strangers, other.decider.strangers)


def test_a_gallery_trains_the_same_again_from_its_own_samples_in_other_processes(
    paper_gallery, attempt, tmp_path, monkeypatch
):
    monkeypatch.setattr(fitting, "_WORTH_PROCESSES", 0)
    polytrait.train(paper_gallery, tmp_path / "g", recipe="paper")
    assert polytrait.identify(tmp_path / "g", attempt) == polytrait.identify(paper_gallery, attempt)


def test_weights_are_normalised_held_out_accuracies(paper_gallery):
    settings = polytrait.info(paper_gallery).settings
    for group in (["face", "iris", "eye"], ["super-1", "super-2", "super-3"]):
        percents = np.array([settings[name].held_out.percent for name in group])
        assert [settings[name].weight for name in group] == pytest.approx(percents / percents.sum())


def test_unusable_samples_and_their_people_are_listed(people, tmp_path):
    source = people("ab") | {"c": {"vein": BLANK, "face": tmp_path / "absent.png"}, "d": {}}
    source["a"]["eye"] = np.tile(np.arange(256, dtype=np.uint8), (200, 1))
    done = polytrait.train(source, tmp_path / "g", recipe="paper")
    assert (done.people, done.left_out, done.samples, done.undecided) == (["a", "b"], ["c", "d"], 7, ["eye"])
    assert done.unusable == [
        "eye array 1 of a: no iris found (still used for eye)",
        "vein array 1 of c: is blank",
        f"{tmp_path / 'absent.png'}: no such file",
    ]


def test_training_fails_only_if_nobody_remains(tmp_path):
    with pytest.raises(PolytraitError, match=r"nobody has a usable sample.*blank"):
        polytrait.train({"a": {"face": BLANK}}, tmp_path / "g")
    assert not list(tmp_path.iterdir())


def test_too_many_samples_are_refused_before_any_is_read(tmp_path):
    with pytest.raises(PolytraitError, match="over the limit"):
        polytrait.train(
            {"a": {"face": [BLANK] * (training.MAX_SAMPLES_PER_TRAIT + 1)}}, tmp_path / "g", recipe="paper"
        )


def test_one_person_trains_but_is_never_guessed(people, tmp_path):
    polytrait.train(people("a", ["vein", "eye"]), tmp_path / "g", recipe="paper")
    answer = polytrait.identify(
        tmp_path / "g", {trait: polytrait.draw(trait, 1) for trait in ("vein", "eye")}
    )
    assert answer.person is None
    assert "two enrolled people" in answer.reason


@pytest.mark.parametrize("takes", [1, 2])
def test_two_people_are_enough(people, tmp_path, takes):
    source = people(["007", "7"], ["vein", "handwriting"], range(takes))
    assert bool(polytrait.train(source, tmp_path / "g", recipe="paper").strict) == (takes == 1)
    gallery = polytrait.Gallery(tmp_path / "g")
    assert all(classifier.decider >= 0.5 for classifier in gallery.model.classifiers.values())
    assert [gallery.identify(samples).person for samples in source.values()] == ["007", "7"]
    assert (
        gallery.identify({trait: polytrait.draw(trait, 5) for trait in ("vein", "handwriting")}).person
        is None
    )


def test_the_stored_copy_has_no_metadata_and_no_path(tmp_path):
    exif = Image.Exif()
    exif[0x010E] = "taken at home"
    Image.fromarray(polytrait.draw("face", 0)).save(tmp_path / "holiday.jpg", exif=exif)
    polytrait.train({"a": {"face": tmp_path / "holiday.jpg"}}, tmp_path / "g")
    assert b"taken at home" not in (tmp_path / "g").read_bytes()
    assert b"holiday" not in (tmp_path / "g").read_bytes()


def test_a_changed_extractor_rebuilds_the_gallery_and_loses_no_sample(people, tmp_path, monkeypatch):
    polytrait.train(people("abc", ["vein", "palm"]), tmp_path / "g")
    before = polytrait.info(tmp_path / "g").people

    def find_nothing(picture, shared):
        raise SampleError("no hand found")

    changed = dataclasses.replace(hands.PALM.extractor, chain=find_nothing, version=99)
    with monkeypatch.context() as patch:
        patch.setattr(hands, "PALM", dataclasses.replace(hands.PALM, extractor=changed))
        assert list(polytrait.Gallery(tmp_path / "g").model.classifiers) == ["vein"]
    assert list(polytrait.Gallery(tmp_path / "g").model.classifiers) == ["palm", "vein"]
    assert polytrait.info(tmp_path / "g").people == before
