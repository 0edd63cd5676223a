import csv
import json
import re

import polytrait
from polytrait.datasets.synthetic.marking import WARNING

HOSTILE = ["<script>alert(1)</script>", "=1+1", "(unknown)", "$\\x$ 名前", "007", "7"]


def read_csv(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_the_page_stands_alone_and_the_csv_files_match_the_json(paper_gallery, cohort, tmp_path):
    polytrait.evaluate(paper_gallery, cohort, tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert page.count('class="matrix"') == 13
    assert "98.89%" in page
    assert WARNING[-40:] in page
    tables = json.loads((tmp_path / "report.json").read_text())["tables"]
    assert {path.stem for path in tmp_path.glob("*.csv")} == set(tables)
    assert set(tables) > {"accuracy", "per-person", "times", "weights", "moca-sweep", "confusion-mega"}
    for name, table in tables.items():
        expected = [["" if cell is None else str(cell) for cell in row] for row in table["rows"]]
        assert read_csv(tmp_path / f"{name}.csv") == [table["columns"], *expected]
    for row in tables["accuracy"]["rows"]:
        figures = dict(zip(tables["accuracy"]["columns"], row, strict=True))
        matrix = [cells[1:] for cells in tables[f"confusion-{row[0]}"]["rows"]]
        assert sum(cells[n] for n, cells in enumerate(matrix)) == figures["right count"]
        assert sum(map(sum, matrix)) == figures["right total"]


def test_the_report_shows_the_promise_and_what_each_trait_adds(gallery, cohort, tmp_path):
    polytrait.evaluate(gallery, cohort, tmp_path, fpir=0.01)
    tables = json.loads((tmp_path / "report.json").read_text())["tables"]
    assert [row[0] for row in tables["without"]["rows"]] == ["nothing", *polytrait.TRAITS]
    medians = {row[0]: row[-1] for row in tables["without"]["rows"]}
    assert medians["right-finger"] < medians["nothing"]
    assert {row[1] for row in tables["curves"]["rows"]} == {"CMC", "DET", "open set"}
    assert tables["promise"]["rows"][1][:4] == ["mega", "0.01", 0, 1]
    assert "fpir of 0.01" in (tmp_path / "report.html").read_text()


def test_an_explanation_shows_every_trait_and_loads_nothing(gallery, attempt, tmp_path):
    polytrait.identify(gallery, attempt, explain=tmp_path / "x.html")
    page = (tmp_path / "x.html").read_text()
    assert re.findall("<h2>(.*)</h2>", page) == list(polytrait.TRAITS)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert int(re.search(r"(\d+) paired minutiae", page)[1]) > 8
    assert min(map(int, re.findall(r"agreeing bits, in white: (\d+)%", page))) > 65


def test_names_stay_text(people, tmp_path):
    polytrait.train(people(HOSTILE), tmp_path / "g")
    polytrait.evaluate(tmp_path / "g", people(HOSTILE, takes=[9]), tmp_path)
    assert "<script" not in (tmp_path / "report.html").read_text()
    polytrait.verify(tmp_path / "g", HOSTILE[0], people("a")["a"], explain=tmp_path / "x.html")
    assert "&lt;script" in (tmp_path / "x.html").read_text()
    header = read_csv(tmp_path / "confusion-mega.csv")[0]
    assert set(header[1:]) == {*HOSTILE, "'=1+1", "((unknown))"} - {"=1+1"}


def test_a_new_report_removes_the_last_ones_tables_and_nothing_else(paper_gallery, cohort, attempt, tmp_path):
    polytrait.evaluate(paper_gallery, cohort, tmp_path)
    (tmp_path / "confusion-mine.csv").touch()
    polytrait.evaluate(paper_gallery, {"synthetic-001": {"vein": attempt / "vein"}}, tmp_path)
    assert {path.stem[10:] for path in tmp_path.glob("confusion-*")} == {"vein", "super-3", "mega", "mine"}


def test_a_large_gallerys_confusion_is_a_list(gallery, cohort, tmp_path, monkeypatch):
    monkeypatch.setattr("polytrait.reports.tables._MOST_IN_A_MATRIX", 2)
    polytrait.evaluate(gallery, cohort, tmp_path)
    table = json.loads((tmp_path / "report.json").read_text())["tables"]["confusion-mega"]
    assert table["rows"][0] == ["synthetic-001", "synthetic-001", 1]
    assert table["rows"][-1] == ["(unknown)", "(unknown)", 1]
    assert 'class="matrix"' not in (tmp_path / "report.html").read_text()
