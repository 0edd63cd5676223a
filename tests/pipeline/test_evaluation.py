from dataclasses import replace

import numpy as np
import pytest

import polytrait
from polytrait.datasets.samples import Dataset
from polytrait.datasets.sources import read_source
from polytrait.errors import PolytraitError
from polytrait.scores.decisions import Share


def counts(results):
    return {name: (o.decisions.right, o.decisions.rank_1) for name, o in results.outcomes.items()}


def test_reproduce_evaluate_and_identify_agree(paper_gallery, gallery, cohort, tmp_path):
    evaluated = polytrait.evaluate(paper_gallery, cohort, tmp_path / "e")
    reproduced = polytrait.reproduce(cohort, tmp_path / "r")
    assert len(evaluated.outcomes) == 13
    assert counts(evaluated) == counts(reproduced)
    answers = list(polytrait.Gallery(paper_gallery).identify_batch(cohort))
    truth = [a.attempt[:-2] if a.attempt[:-2] in evaluated.people else None for a in answers]
    for trait in polytrait.TRAITS:
        right = sum(a.traits[trait].person == person for a, person in zip(answers, truth, strict=True))
        assert evaluated.outcomes[trait].decisions.right == Share(right, 6)
    assert counts(reproduced.beside) == counts(polytrait.evaluate(gallery, cohort, tmp_path / "s"))
    assert reproduced.majority["mega"].decisions.right.total == 6


def test_enrolled_samples_are_refused_as_probes_in_any_format(gallery, cohort, tmp_path):
    with pytest.raises(PolytraitError, match="is an enrolled sample"):
        polytrait.evaluate(gallery, cohort.parent / "people", tmp_path / "r")
    with pytest.raises(PolytraitError, match="is an enrolled sample"):
        polytrait.evaluate(gallery, {"x": {"vein": polytrait.draw("vein", 0) / 255}}, tmp_path / "r")
    assert not (tmp_path / "r").exists()


def test_an_attempt_of_two_people_cannot_be_judged(gallery, tmp_path):
    (tmp_path / "m.csv").write_text("person,trait,path,attempt\na,face,x,1\nb,face,y,1\n")
    with pytest.raises(PolytraitError, match="both a and b"):
        polytrait.evaluate(gallery, tmp_path / "m.csv", tmp_path / "r")


def test_an_unreadable_probe_is_an_error(gallery, tmp_path):
    results = polytrait.evaluate(gallery, {"synthetic-001": {"face": np.zeros((9, 9))}}, tmp_path)
    assert (results.final.right, results.final.rank_1) == (Share(0, 1), Share(0, 1))
    assert results.outcomes["face"].unusable == 1


def test_someone_whose_enrolment_failed_is_no_stranger(cohort, tmp_path):
    samples = [
        replace(s, origin=tmp_path / "absent") if (s.person, s.split) == ("synthetic-001", "enroll") else s
        for s in read_source(cohort).samples
        if s.trait == "vein"
    ]
    results = polytrait.reproduce(Dataset("x", samples), tmp_path / "r")
    assert (results.final.rank_1, results.final.strangers_accepted.total) == (Share(4, 5), 1)


def test_without_a_split_one_is_made_saved_and_free_of_copies(tmp_path):
    polytrait.synthesise(tmp_path, people=6, traits="vein")
    veins = tmp_path / "people/synthetic-001/vein"
    for name in "abc":
        (veins / f"{name}.png").write_bytes((veins / "1.png").read_bytes())
    first = polytrait.reproduce(tmp_path / "people", tmp_path / "a", all_classifiers=True)
    again = polytrait.reproduce(tmp_path / "a/split.csv", tmp_path / "b")
    assert counts(first) == counts(again)
    assert first.final.strangers_accepted.total > 0
    assert first.notes == again.notes
    assert "Absent, for want of enrolled samples or of probes: face, iris" in first.notes[-1]
    assert len(first.alternatives) == 5
    assert first.alternatives["oca-rbfn"]["vein"].decisions.right == first.final.right


def test_rank_one_on_the_real_cohort(real_data, tmp_path):
    assert polytrait.reproduce(real_data / "cohort-20.csv", tmp_path).final.rank_1.percent >= 90
