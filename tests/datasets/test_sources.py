import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import polytrait
from polytrait.datasets.manifests import write_manifest
from polytrait.datasets.samples import MAX_FRAMES, Dataset, Sample, digest
from polytrait.datasets.sources import read_samples, read_source
from polytrait.datasets.splitting import seeded_split
from polytrait.datasets.synthetic.marking import WARNING
from polytrait.errors import LimitError, PolytraitError

CLEAN = "person,trait,path,split,attempt\n007,right-finger,a/é.png,enroll,\n7,face,b.png,probe,x\n"


def rows(dataset):
    return [(s.person, s.trait, s.origin, s.split, s.attempt) for s in dataset.samples]


def manifest(folder, text, **options):
    (folder / "m.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_source(folder / "m.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("a/", "a\\"),
        CLEAN.replace("enroll,", "Enrol")
        .replace("right-finger", "Right Finger")
        .replace("person,trait", "PERSON,Trait"),
        "Our people, 2027\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        'x,PATH,attempt,split,trait,person\n",",a/é.png,,enroll,right_finger,"007"\n,b.png,x,probe,face,7',
    ],
)
def test_manifests_as_people_save_them(tmp_path, text):
    assert rows(manifest(tmp_path, text)) == [
        ("007", "right-finger", tmp_path / "a/é.png", "enroll", ""),
        ("7", "face", tmp_path / "b.png", "probe", "x"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("person,path\na,b", "no 'trait' column"),
        ("trait,path\nface,b", "no 'person' column"),
        ("person,trait,path,path\n", "two 'path' columns"),
        ("title\n" + CLEAN.replace("face", "ear"), "line 4: unknown trait 'ear'"),
        (CLEAN.replace("probe", "later"), "line 3: split is 'later'"),
        (CLEAN.replace("probe", ""), "line 3: split is ''"),
        (CLEAN.replace("007", ""), "line 2: the 'person' cell is empty"),
        (CLEAN.replace("007", "a\x1b[2J"), "control character"),
        (CLEAN.replace("007", "a" * 201), "over the limit"),
        ("person,trait,path\na,face,b,c.png", "line 2: has more cells"),
        ('person,trait,path\na,face,"b.png\nc,face,d.png\n', "not closed"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_manifests_name_the_file_and_the_cause(tmp_path, text, message):
    with pytest.raises(PolytraitError, match=rf"m\.csv.*{message}"):
        manifest(tmp_path, text)


def test_rows_without_an_attempt_stand_alone_and_a_batch_needs_no_person(tmp_path):
    dataset = manifest(
        tmp_path, "trait,path,attempt\nface,a,x\nface,b,\nface,b,\nvein,c,x\n", need_people=False
    )
    assert [(a.name, len(a.samples)) for a in dataset.attempts()] == [("x", 2), ("b", 1), ("b", 1)]


def test_a_written_manifest_reads_back_with_its_notes(tmp_path):
    written = Dataset("", [Sample("face", tmp_path / "-a, b.png", "", "=1+1", "probe", "@x")], ["A note."])
    write_manifest(written, tmp_path / "m.csv")
    assert rows(read_source(tmp_path / "m.csv")) == rows(written)
    assert read_source(tmp_path / "m.csv").notes == ["A note."]


def test_folders(tmp_path):
    for name in (
        "Jose\u0301/Right_Finger/thumb/1.PNG",
        "Jose\u0301/gait/w1/1.png",
        "Jose\u0301/gait/gei.png",
        "Jose\u0301/gait/Thumbs.db",
        "__MACOSX/x/y.png",
        "b/.DS_Store",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    dataset = read_source(tmp_path)
    found = [(s.person, s.trait, s.origin.name) for s in dataset.samples]
    assert found == [("José", "gait", "gei.png"), ("José", "gait", "w1"), ("José", "right-finger", "1.PNG")]
    assert dataset.empty == ["b"]
    (tmp_path / "b" / "ear").mkdir()
    with pytest.raises(PolytraitError, match="ear: unknown trait"):
        read_source(tmp_path)


def test_two_spellings_of_an_id_lose_no_sample_and_a_split_forgets_nobody():
    dataset = read_source({"José": {"face": "a.png"}, "Jose\u0301": {"face": "b.png"}, "c": {}})
    assert [(s.person, s.label) for s in dataset.samples] == [("José", "a.png"), ("José", "b.png")]
    assert seeded_split(dataset, 0).empty == ["c"]


def test_a_walk_is_the_same_as_a_folder_a_stack_or_a_list(attempt):
    folder = next((attempt / "gait").iterdir())
    files = sorted(folder.iterdir())
    stack = np.stack([Image.open(file) for file in files])
    forms = [folder, folder.parent, stack, [list(stack)], [files]]
    assert len({digest(sample.read()) for form in forms for sample in read_samples({"gait": form})}) == 1


def test_an_endless_walk_is_refused():
    with pytest.raises(LimitError, match="frames"):
        read_samples({"gait": np.zeros((MAX_FRAMES + 1, 8, 8))})[0].read()


@given(st.lists(st.integers(2, 6), min_size=1, max_size=23), st.integers(0, 99))
def test_a_split_shares_no_sample_and_keeps_strangers_out(counts, seed):
    samples = [
        Sample(t, (), f"{n}{t}{k}", f"p{n}")
        for n, c in enumerate(counts)
        for t in ("face", "eye")
        for k in range(c)
    ]
    split = seeded_split(Dataset("", samples), seed)
    labels = [sample.label for sample in split.samples]
    assert len(set(labels)) == len(labels)
    strangers = {s.person for s in samples} - {s.person for s in split.enrolment()}
    assert len(strangers) == (1 if len(counts) in {3, 4} else len(counts) // 5)
    assert all(sorted(s.trait for s in attempt.samples) == ["eye", "face"] for attempt in split.attempts())
    assert labels == [sample.label for sample in seeded_split(Dataset("", samples), seed).samples]


@pytest.mark.parametrize("trait", polytrait.TRAITS)
def test_drawings_are_seeded_and_takes_differ(trait):
    first = polytrait.draw(trait, 3, 1, seed=5)
    assert np.array_equal(first, polytrait.draw(trait, 3, 1, seed=5))
    for other in (polytrait.draw(trait, 3, 2, seed=5), polytrait.draw(trait, 3, 1, seed=6)):
        assert np.abs(first.astype(int) - other).mean() > 2


def test_generated_data_says_that_it_is_synthetic(cohort, gallery):
    assert all(Image.open(path).text["Comment"] == WARNING for path in cohort.parent.glob("*/*/face/*.png"))
    assert read_source(cohort).notes == polytrait.info(gallery).notes == [WARNING]


def test_generating_never_overwrites_other_files(tmp_path):
    (tmp_path / "cohort.csv").write_text("mine")
    with pytest.raises(PolytraitError, match="already exists"):
        polytrait.synthesise(tmp_path)
