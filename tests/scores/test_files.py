import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polytrait
from polytrait.scores.files import read_list
from polytrait.scores.sets import join

BOB = "probe_template_id,probe_key,probe_subject_id,bio_ref_template_id,bio_ref_subject_id,score\n"
EXPECTED = {("a", "a"): 2.5, ("a", "b"): -1.0, ("b", "a"): 0.25, ("b", "b"): 3.0}
TABLE = "probe,reference,score\na,a,2.5\na,b,-1\nb,a,0.25\nb,b,3\n"
LAYOUTS = {
    "table": TABLE,
    "windows": "\ufeffA title\r\n\r\nScore;Reference;PROBE\r\n2,5;a;a\r\n;;\r\n-1; b ;a\r\n0,25;a;b\r\n3;b;b",
    "bob": BOB + "p1,k1,a,r1,a,2.5\np1,k1,a,r2,b,-1\n\np2,k2,b,r1,a,.25\n" + BOB + "p2,k2,b,r2,b,3e0\n",
    "four columns": "# claimed real label score\na a p1 2.5\nb  a\tp1 -1\n\n a b p2 0.25\nb b p2 3\n",
    "five columns": "a m1 a p1 2.5\nb m2 a p1 -1\na m1 b p2 0.25\nb m2 b p2 3\n",
    "matrix": ",a,b\na,2.5,-1\nb,0.25,3\n",
    "matrix with a title": "Run 2\t\t\nid\tb\ta\nb\t3\t0,25\n\t\t\na\t-1\t2,5\n",
    "matrix from R": '"a","b"\n"a",2.5,-1\n"b",0.25,3\n',
}


@pytest.fixture
def read(tmp_path):
    def reading(text, name="s.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return polytrait.read_scores(tmp_path / name, **options)

    return reading


def by_people(scores):
    probes, references = (
        [i.split("\0")[0] for i in ids.to_pylist()] for ids in (scores.probes, scores.references)
    )
    pairs = zip(scores.pairs.probe, scores.pairs.reference, scores.scores, strict=True)
    return {(probes[p], references[r]): score for p, r, score in pairs}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_scores(read, text):
    scores = read(text)
    assert by_people(scores) == EXPECTED
    assert sorted(scores.scores[scores.pairs.genuine]) == [2.5, 3]


def test_columns_distances_and_failures(read):
    assert by_people(read(LAYOUTS["matrix"], probes="columns"))["b", "a"] == -1
    found = by_people(read(",a,b\na,2.5,-1.0\nb,FTA,\n", distance=True, failure=["-1", "fta"]))
    assert found["a", "a"] == -2.5
    assert np.isnan([found["a", "b"], found["b", "a"], found["b", "b"]]).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE + "\n  \nc,a\n", "line 8: has 2 cells"),
        (TABLE + "# note\nc,a,high\n", "line 7: 'high' is not a number"),
        (TABLE + "\na,b,1\n", "line 7: probe 'a' and reference 'b' are paired twice, first on line 3"),
        (TABLE + ",a,1\n", "line 6: the probe's id is empty"),
        (LAYOUTS["five columns"] + "\na b c 1\n", "line 6: has 4 cells"),
        (LAYOUTS["matrix"] + "c,1\n", "line 4: has 2 cells"),
        (LAYOUTS["matrix"] + "a,1,1\n", "line 4: .* paired twice"),
        ("probe\treference\tscore\na\ta\t1,234\na\tb\t12\n", "line 2: '1,234' has a comma"),
        ("probe,reference,value\na,a,1\n", "line 1: has no 'score' column"),
        (LAYOUTS["matrix"] + "Total,1,1\n", "line 4: 'Total' is no person's row"),
        (",A,b\nb,1,2\na,1,2\n", "line 3: 'a' does not meet 'A'"),
        ("probe,reference,score\n", "holds no scores"),
        ("0.5\n0.7\n", "line 1: is not the start"),
        ("1,2,0.5\n1,3,0.7\n", "line 1: is not the start"),
        (TABLE.encode("utf-16"), "is not UTF-8"),
        (TABLE.encode() + b"".join(b"c,%d,1\n" % n for n in range(3000)) + b"\xe9,a,1\n", "is not UTF-8"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_a_fault_names_the_file_and_the_line(read, text, message):
    with pytest.raises(polytrait.PolytraitError, match=rf"s\.csv[,:] {message}"):
        read(text)


def test_line_numbers_hold_far_into_a_file(read):
    rows = "".join(
        f"probe-{n // 500},reference-{n % 500},1\n" + " \n" * (n % 1000 == 0) for n in range(200_000)
    )
    with pytest.raises(polytrait.PolytraitError, match="line 200202: 'x' is not"):
        read(f"probe,reference,score\n{rows}a,a,x\n")


def test_joining_goes_by_ids_and_keeps_rows_that_lack_scores(read):
    joined = join([read(TABLE), read("probe,reference,score\nc,a,7\nb,b,5\n", "t.csv")])
    expected = [[2.5, np.nan], [-1, np.nan], [0.25, np.nan], [3, 5], [np.nan, 7]]
    np.testing.assert_equal(joined.pairs.scores, expected)
    assert joined.pairs.genuine.tolist() == [True, False, False, True, False]


def test_ids_that_do_not_meet(read):
    with pytest.raises(polytrait.PolytraitError, match=r"s\.csv, line 2: no pair.* is in another file"):
        join([read(TABLE), read(",x,y\nx,1,2\n", "t.csv")])
    with pytest.raises(polytrait.PolytraitError, match=r"s\.csv, line 3: '007' does not meet '7'"):
        join([read(",a,b\na,1,2\n007,1,2\n"), read(",a,b\na,1,2\n7,1,2\n", "t.csv")])


def test_probes_are_told_apart_by_their_keys_if_their_names_repeat(read):
    assert len(read(BOB + "a,k1,a,a,a,1\na,k2,a,a,a,2\n").probes) == 2


@pytest.mark.parametrize(
    "text", ["1.5\n\n-2\n", "x y 1.5\nx z -2\n", "id,score\n1,1.5\n2,-2\n", "x;1,5\ny;-2\n"]
)
def test_lists_of_scores(tmp_path, text):
    (tmp_path / "list").write_text(text)
    assert read_list(tmp_path / "list").tolist() == [1.5, -2]


def test_a_list_of_decimal_commas_is_not_taken_for_two_columns(tmp_path):
    (tmp_path / "list").write_text("0,5\n0,25\n")
    with pytest.raises(polytrait.PolytraitError, match="one number or in two"):
        read_list(tmp_path / "list")


@given(
    st.lists(
        st.text("ab0=+'\",; é", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=4, unique=True
    ),
    st.data(),
)
def test_what_is_written_reads_back_and_holds_no_formula(tmp_path_factory, people, data):
    values = data.draw(st.lists(st.floats(), min_size=len(people) ** 2, max_size=len(people) ** 2))
    scores = polytrait.ScoreSet.from_matrix(np.reshape(values, (len(people), -1)), people, people)
    polytrait.write_scores(scores, path := tmp_path_factory.getbasetemp() / "round.csv")
    np.testing.assert_equal(by_people(polytrait.read_scores(path)), by_people(scores))
    with path.open(encoding="utf-8") as file:
        assert not any(cell[0] in "=+" for row in csv.reader(file) for cell in row[:5])
