import dataclasses
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import polytrait
from polytrait import EnrolmentError, PolytraitError
from polytrait.gallery.store import reading
from polytrait.matchers import hands
from polytrait.pipeline import enrolment
from polytrait.pipeline.extraction import extract

TRAITS = ("vein", "right-finger", "handwriting")
NAMES = [f"synthetic-{letter * 6}" for letter in "abcdef"]
A, B, C = NAMES[:3]


def samples(person, takes=(9,), traits=TRAITS):
    return {trait: [polytrait.draw(trait, person, take) for take in takes] for trait in traits}


@pytest.fixture(scope="module")
def source(people):
    return people(NAMES, TRAITS)


@pytest.fixture(scope="module")
def trained(source, tmp_path_factory):
    polytrait.train(source, path := tmp_path_factory.mktemp("trained") / "g")
    return path


@pytest.fixture
def path(trained, tmp_path):
    return Path(shutil.copy(trained, tmp_path))


@pytest.mark.parametrize("trait", polytrait.TRAITS)
def test_one_person_with_one_sample_is_enough_to_refuse_strangers(tmp_path, trait):
    polytrait.enroll(tmp_path / "g", A, samples(0, [0], [trait]))
    gallery = polytrait.Gallery(tmp_path / "g")
    assert gallery.verify(A, samples(0, [0], [trait])).person == A
    assert [gallery.identify(samples(n, [0], [trait])).person for n in range(1, 5)] == [None] * 4


@pytest.mark.parametrize("few", [400, 0])
def test_a_gallery_grows_without_reading_anyone_again(source, tmp_path, monkeypatch, few):
    read = []
    monkeypatch.setattr(
        enrolment, "extract", lambda sample, **how: read.append(sample) or extract(sample, **how)
    )
    monkeypatch.setattr(enrolment, "_FEW_TEMPLATES", few)
    monkeypatch.setattr(enrolment, "FEW_PEOPLE", 4)
    for name, own in source.items():
        assert polytrait.enroll(tmp_path / "g", name, own).is_new
    assert len(read) == 6 * 9
    gallery = polytrait.Gallery(tmp_path / "g")
    assert [gallery.identify(samples(n)).person for n in range(8)] == [*NAMES, None, None]
    assert [
        gallery.identify(samples(n), traits="handwriting").candidates[0].person for n in range(6)
    ] == NAMES
    assert "9 pairs" in polytrait.info(tmp_path / "g").settings["vein"].basis


def test_more_samples_and_new_traits_are_added_and_copies_are_not(path):
    done = polytrait.enroll(path, A, samples(0, [2, 3]) | samples(0, [0], ["palm"]))
    assert (done.is_new, done.added, done.people) == (False, 4, 6)
    assert polytrait.info(path).people[A] == dict.fromkeys(TRAITS, 4) | {"palm": 1}
    assert polytrait.identify(path, samples(0, traits=["palm"])).person == A


@pytest.mark.parametrize(
    ("person", "given", "message", "flag"),
    [
        ("new", samples(1), f"match {B}", "allow_duplicate"),
        ("new", samples(7) | samples(1, traits=["right-finger"]), f"match {B}", "allow_duplicate"),
        (A, samples(1), f"match {B}", "allow_duplicate"),
        (A, samples(7), "do not match their", "force"),
        ("new", samples(7) | {"palm": np.zeros((9, 9))}, "palm array 1: is blank", "force"),
    ],
)
def test_a_refusal_changes_nothing_and_can_be_overruled(path, person, given, message, flag):
    before = path.read_bytes()
    with pytest.raises(EnrolmentError, match=message):
        polytrait.enroll(path, person, given)
    assert path.read_bytes() == before
    assert polytrait.enroll(path, person, given, **{flag: True}).warnings


def test_replacing_erases_the_old_samples_unless_the_new_are_refused(path):
    with pytest.raises(EnrolmentError):
        polytrait.enroll(path, A, samples(1), replace=True)
    assert polytrait.identify(path, samples(0)).person == A
    polytrait.enroll(path, A, samples(7, [0, 1]), replace=True)
    assert [polytrait.identify(path, samples(n)).person for n in (0, 7)] == [None, A]


def test_train_reports_one_person_under_two_names_and_still_knows_the_rest(source, tmp_path):
    training = polytrait.train(source | {"twin": samples(1, [5, 6])}, tmp_path / "g")
    assert training.duplicates == [(B, "twin")]
    assert polytrait.identify(tmp_path / "g", samples(0), traits="right-finger").person == A


@pytest.mark.parametrize("recipe", ["standard", "paper"])
def test_removal_leaves_no_byte_and_no_influence(source, tmp_path, recipe):
    (folder := tmp_path / "only").mkdir()
    polytrait.train(
        {name: own for name, own in source.items() if name != NAMES[5]}, path := folder / "g", recipe=recipe
    )
    polytrait.enroll(path, NAMES[5], source[NAMES[5]], allow_duplicate=True)
    secrets = []
    with reading(path) as reader:
        for sample in reader.samples(name=[B]):
            arrays = [a for template in reader.templates(sample.id).values() for a in template.values()]
            secrets += [*reader.pngs(sample.id), sample.digest.encode()]
            secrets += [array.tobytes() for array in arrays if array.nbytes > 500]
    assert secrets
    loaded = polytrait.Gallery(path)
    polytrait.remove(path, B)
    assert list(folder.iterdir()) == [path]
    left = path.read_bytes()
    pieces = (data[at : at + 48] for data in secrets for at in range(len(data) % 48, len(data), 2400))
    assert not [piece for piece in pieces if len(set(piece)) > 20 and piece in left]
    assert B.encode() not in left
    polytrait.train(
        {name: own for name, own in source.items() if name != B}, tmp_path / "without", recipe=recipe
    )
    assert loaded.identify(samples(0), top=None) == polytrait.identify(
        tmp_path / "without", samples(0), top=None
    )


def test_the_last_person_can_leave_and_another_come(tmp_path):
    polytrait.enroll(path := tmp_path / "g", A, samples(0))
    polytrait.remove(path, A)
    assert (polytrait.info(path).people, polytrait.identify(path, samples(0)).reason) == (
        {},
        "nobody is enrolled",
    )
    polytrait.enroll(path, B, samples(0, [1]))
    assert polytrait.identify(path, samples(0)).person == B


def test_mixed_attempts_name_who_each_trait_pointed_to(trained):
    answer = polytrait.identify(trained, samples(0, traits=["vein"]) | samples(1, traits=["right-finger"]))
    assert (answer.person, answer.confidence) == (None, None)
    assert f"{B} by right-finger; {A} by vein" in answer.reason


def test_required_traits_must_each_bear_the_answer_out(trained):
    given = samples(0, traits=["right-finger"]) | samples(7, traits=["vein"])
    assert polytrait.identify(trained, given, require="right-finger").person == A
    for lacking in ("vein", "handwriting"):
        answer = polytrait.identify(trained, given, require=["right-finger", lacking])
        assert (answer.person, answer.reason) == (None, f"{A} is not borne out by the required {lacking}")
    with pytest.raises(PolytraitError, match="face is required, but is not enrolled"):
        polytrait.identify(trained, given, require="face")


def test_verify_answers_the_claim_and_nothing_else(either_gallery, attempt):
    answers = [polytrait.verify(either_gallery, f"synthetic-00{n}", attempt) for n in (1, 2)]
    assert [answer.person for answer in answers] == ["synthetic-001", None]


def test_a_stricter_rate_raises_the_threshold(trained, paper_gallery, attempt):
    thresholds = [
        polytrait.identify(trained, samples(0), fpir=rate).traits["vein"].threshold
        for rate in (0.01, 1e-4, 1e-8)
    ]
    assert thresholds == sorted(set(thresholds))
    with pytest.raises(PolytraitError, match="can promise no fpir"):
        polytrait.identify(paper_gallery, attempt, fpir=0.01)


STORED = Path(__file__).parents[1] / "gallery"


@pytest.mark.parametrize("version", [1, 3])
@pytest.mark.parametrize("raised", [0, 1])
def test_a_stored_gallery_opens_whole(tmp_path, monkeypatch, raised, version):
    """Each holds takes 0 and 1 of the drawn veins and right fingers of people 0 and 1."""
    newer = dataclasses.replace(hands.VEIN.extractor, version=hands.VEIN.extractor.version + raised)
    monkeypatch.setattr(hands, "VEIN", dataclasses.replace(hands.VEIN, extractor=newer))
    path, traits = Path(shutil.copy(STORED / f"format-{version}.gallery", tmp_path)), ["vein", "right-finger"]
    assert polytrait.info(path).people == dict.fromkeys(
        ["synthetic-0", "synthetic-1"], dict.fromkeys(traits, 2)
    )
    assert [polytrait.identify(path, samples(n, traits=traits)).person for n in range(3)] == [
        "synthetic-0",
        "synthetic-1",
        None,
    ]
    assert not raised or path.read_bytes() != (STORED / path.name).read_bytes()
    first = f"{STORED.as_uri()}/format-1.gallery?mode=ro"
    with closing(sqlite3.connect(first, uri=True)) as old, reading(path) as new:
        assert new.fact("extractor versions")["vein"] == newer.version
        frames = old.execute("SELECT png FROM frames ORDER BY sample, position").fetchall()
        assert [(png,) for sample in new.samples() for png in new.pngs(sample.id)] == frames
    polytrait.remove(path, "synthetic-0")
    assert frames[0][0][100:200] not in path.read_bytes()


def test_removal_does_not_wait_on_a_rebuild(path, monkeypatch):
    broken = dataclasses.replace(hands.VEIN.extractor, chain=None, version=2)
    with monkeypatch.context() as patch:
        patch.setattr(hands, "VEIN", dataclasses.replace(hands.VEIN, extractor=broken))
        polytrait.remove(path, B)
    assert B.encode() not in path.read_bytes()
    assert polytrait.identify(path, samples(2)).person == C
