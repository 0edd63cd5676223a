import numpy as np
import pytest
from PIL import Image

import polytrait
from polytrait.errors import PolytraitError


@pytest.fixture(scope="module")
def loaded(either_gallery):
    return polytrait.Gallery(either_gallery)


def test_the_enrolled_are_named_and_the_stranger_is_not(loaded, cohort):
    answers = list(loaded.identify_batch(cohort, top=None))
    assert [a.person and a.person[-1] for a in answers] == ["1", "2", "3", "4", None, "6"]
    for answer in answers:
        scores = [candidate.score for candidate in answer.candidates]
        assert scores == sorted(set(scores), reverse=True)
        assert len(scores) == 5
        assert (answer.reason is None) == (answer.person is not None)


def test_the_papers_probability_is_the_least_of_its_voters(paper_gallery, attempt):
    answer = polytrait.identify(paper_gallery, attempt)
    assert answer.confidence == min(trait.probability for trait in answer.traits.values())


def test_a_folder_a_batch_and_arrays_agree(loaded, cohort, attempt):
    assert loaded.identify(attempt) == next(loaded.identify_batch(cohort))
    path = next((attempt / "face").iterdir())
    assert loaded.identify({"face": np.asarray(Image.open(path))}) == loaded.identify({"face": path})


@pytest.mark.parametrize("trait", polytrait.TRAITS)
def test_one_trait_alone_decides(loaded, attempt, trait):
    answer = loaded.identify(attempt, traits=trait)
    assert [name for name, found in answer.traits.items() if found.score is not None] == [trait]
    assert answer.person == answer.traits[trait].person
    assert answer.candidates[0].person == answer.traits[trait].closest


@pytest.mark.parametrize(("label", "fed"), [("eye", ["iris", "eye"]), ("iris", ["iris"])])
def test_what_an_eye_picture_feeds(loaded, attempt, label, fed):
    answer = loaded.identify({label: attempt / "eye"})
    assert [name for name, found in answer.traits.items() if found.score is not None] == fed


def test_bad_samples_become_problems_and_the_rest_decide(loaded, attempt, tmp_path):
    (tmp_path / "bad.png").write_text("text")
    good = {trait: attempt / trait for trait in ("handwriting", "gait", "eye")}
    answer = loaded.identify(good | {"face": tmp_path / "bad.png", "palm": np.zeros((9, 9))})
    assert (answer.person, answer.candidates) == ("synthetic-001", loaded.identify(good).candidates)
    assert "bad.png: not a JPEG" in answer.traits["face"].problem
    assert "blank" in answer.traits["palm"].problem
    assert (answer.traits["face"].score, answer.traits["vein"].problem) == (None, "no sample")


def test_noise_in_every_trait_is_unknown(loaded):
    noise = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
    assert loaded.identify(dict.fromkeys(polytrait.TRAITS, noise)).person is None


def test_a_bad_attempt_does_not_stop_a_batch(loaded, attempt, tmp_path):
    vein = next((attempt / "vein").iterdir())
    (tmp_path / "m.csv").write_text(
        f"trait,path\nface,absent.png\nface,.\nface,{'x' * 300}\nface,a\0b\nvein,{vein}\n"
    )
    answers = list(loaded.identify_batch(tmp_path / "m.csv"))
    assert [a.reason for a in answers] == [*["no usable sample"] * 4, None]


def test_traits_that_the_gallery_lacks(people, tmp_path):
    polytrait.train(people("abc"), tmp_path / "g")
    samples = {"vein": polytrait.draw("vein", 1, 1), "face": polytrait.draw("face", 1)}
    answer = polytrait.identify(tmp_path / "g", samples)
    assert (answer.person, answer.traits["face"].problem) == ("b", "not in the gallery")
    with pytest.raises(PolytraitError, match="none of the chosen traits"):
        polytrait.identify(tmp_path / "g", samples, traits=["face"])


def test_inspect_draws_the_steps_before_a_problem(tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (200, 1))
    inspection = polytrait.inspect("iris", ramp, tmp_path / "steps.png")
    assert inspection.problem == "no iris found"
    assert inspection.stages[0].name == "input"
    assert Image.open(tmp_path / "steps.png").width > 500
