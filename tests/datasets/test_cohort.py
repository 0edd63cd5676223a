"""The readers go by names alone, so these downloads hold empty files."""

from itertools import product

import pytest

import polytrait
from polytrait.datasets.readers import READERS
from polytrait.datasets.sources import read_source
from polytrait.errors import PolytraitError


def download(root, names):
    for name in names:
        path = root / "unpacked" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return root


def read(reader, root, trait=None):
    found = READERS[reader].read(root, trait or READERS[reader].traits[0])
    return [([p.stem for p in person.enrol], [p.stem for p in person.probe]) for person in found.people]


def fei(people):
    return [
        f"originalimages_part{n % 4 + 1}/{n}-{v:02}.JPG" for n in range(1, people + 1) for v in range(1, 15)
    ]


def put(people):
    combinations = product(
        ("Wrist", "Palm"), range(1, people + 1), ("Left", "Right"), (1, 2, 3), (1, 2, 3, 4)
    )
    return [
        f"{k}/o_{n:03}/{h}/Series_{s}/{k[0]}_o{n:03}_{h[0]}_S{s}_Nr{i}.bmp" for k, n, h, s, i in combinations
    ]


def test_fei_in_numeric_order_without_dark_pictures_or_second_copies(tmp_path):
    people = read("fei", download(tmp_path, [*fei(11), "again/1-01.jpg", "__MACOSX/._1-02.jpg"]))
    assert len(people) == 11
    assert people[1] == (["2-01", "2-10", "2-11", "2-12"], ["2-13", "2-02", "2-09"])


def test_utiris_has_gaps_and_never_mixes_spectra(tmp_path):
    download(tmp_path, [f"Infrared Images/003/003_R/Img_003_R_{n}.bmp" for n in (1, 2, 6)])
    assert read("utiris", tmp_path) == [(["Img_003_R_1"], ["Img_003_R_2", "Img_003_R_6"])]
    download(tmp_path, [f"RGB Images/003/IMG_003_{eye}_{n}.JPG" for eye in "LR" for n in (1, 3, 4, 10)])
    [(enrol, probe)] = read("utiris", tmp_path)
    assert enrol == ["IMG_003_L_1", "IMG_003_L_3", "IMG_003_R_1", "IMG_003_R_3"]
    assert probe == ["IMG_003_L_4", "IMG_003_R_4", "IMG_003_L_10", "IMG_003_R_10"]


@pytest.mark.parametrize(("trait", "hand"), [("right-finger", "R"), ("left-finger", "L")])
def test_casia_fingers(tmp_path, trait, hand):
    download(tmp_path, [f"000/{h}/000_{h}{f}_{i}.bmp" for h, f, i in product("LR", range(4), range(5))])
    [(enrol, probe)] = read("casia-finger", tmp_path, trait)
    assert enrol == [f"000_{hand}{f}_{i}" for f in range(4) for i in range(3)]
    assert probe == [f"000_{hand}{f}_{i}" for i in (3, 4) for f in range(4)]


def test_casia_palms_go_by_folder(tmp_path):
    download(tmp_path, [f"{person}/0178_m_l_{n:02}.jpg" for person in ("0178", "0181") for n in range(1, 9)])
    assert [(len(enrol), len(probe)) for enrol, probe in read("casia-palm", tmp_path)] == [(4, 4), (4, 4)]


def test_casia_gait_a_side_view(tmp_path):
    download(
        tmp_path,
        [f"fyc/{v}_{w}/fyc-{v}_{w}-00{n}.png" for v, w, n in product(("00", "45", "90"), "1234", "12")],
    )
    assert read("casia-gait", tmp_path) == [(["00_1", "00_2"], ["00_3", "00_4"])]


def test_casia_gait_b_normal_walks_side_view(tmp_path):
    walks = [*(f"nm-0{n}" for n in range(1, 7)), "bg-01", "cl-01"]
    download(tmp_path, [f"001/{w}/{v}/001-{w}-{v}-001.png" for w, v in product(walks, ("000", "090"))])
    [person] = READERS["casia-gait"].read(tmp_path, "gait").people
    assert [f"{p.parent.name}/{p.name}" for p in [*person.enrol, *person.probe]] == [
        f"{w}/090" for w in walks[:6]
    ]
    assert len(person.enrol) == 4


def test_put_wrists_split_by_series(tmp_path):
    [(enrol, probe)] = read("put", download(tmp_path, put(1)))
    assert enrol == [f"W_o001_{hand}_S1_Nr{n}" for hand in "LR" for n in (1, 2, 3, 4)]
    assert len(probe) == 16
    assert not any("S1" in name or "P_" in name for name in probe)


@pytest.mark.parametrize("word", ["-00", ""], ids=["words", "lines"])
def test_iam_splits_by_form_and_skips_the_broken_word(tmp_path, word):
    names = [f"{form}-00{word}.png" for form in ("a01-000u", "a01-117", "b02-001")]
    download(tmp_path, [*names, *["a01-117-05-02.png"] * bool(word)])
    with pytest.raises(PolytraitError, match=r"forms\.txt"):
        read("iam", tmp_path)
    (tmp_path / "FORMS.TXT").write_text(
        "# a01-000u 999\na01-000u 000 2 prt\n\na01-117 000 1\nb02-001 001 1\n"
    )
    assert read("iam", tmp_path) == [([f"a01-000u-00{word}"], [f"a01-117-00{word}"])]


@pytest.mark.parametrize("inner", ["", "Face/"])
def test_plain_folders(tmp_path, inner):
    download(tmp_path, [f"a/{inner}{n}.png" for n in (1, 2, 10)])
    assert read("folder", tmp_path / "unpacked") == [(["1", "2"], ["10"])]


def test_a_cohort_of_some_sets_keeps_every_fifth_person_unknown(tmp_path):
    sets = {
        "face": f"fei:{download(tmp_path / 'f', fei(11))}",
        "vein": f"put:{download(tmp_path / 'v', put(6))}",
    }
    assert len({s.person for s in polytrait.cohort(sets, tmp_path / "six.csv").samples}) == 6
    polytrait.cohort(sets, tmp_path / "out" / "c.csv", people=10)
    dataset = read_source(tmp_path / "out" / "c.csv")
    assert {s.person for s in dataset.samples} - {s.person for s in dataset.enrolment()} == {"p005", "p010"}
    assert [len(attempt.samples) for attempt in dataset.attempts()] == [2] * 18 + [1] * 12
    assert all(sample.origin.is_file() for sample in dataset.samples)
    assert "ends after 6 people" in dataset.notes[-1]


@pytest.mark.parametrize(
    ("trait", "spec", "people", "message"),
    [
        ("face", "{}", None, "READER:FOLDER"),
        ("palm", "fei:{}", None, "holds face, not palm"),
        ("face", "fei:{}/absent", None, "no such folder"),
        ("vein", "put:{}", None, "expects W_o001"),
        ("face", "fei:{}", 3, "largest set has 2"),
    ],
)
def test_cohort_errors(tmp_path, trait, spec, people, message):
    with pytest.raises(PolytraitError, match=message):
        polytrait.cohort({trait: spec.format(download(tmp_path, fei(2)))}, tmp_path / "c.csv", people=people)
