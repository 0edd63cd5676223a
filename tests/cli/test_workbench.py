"""In this process, since the other tests of the command line cover how it starts and ends."""

import csv
import json

import cv2
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import polytrait
from polytrait.cli.commands import app
from polytrait.fusion.methods import METHODS


def run(*arguments, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


@pytest.fixture
def files(tmp_path):
    """A matrix of similarities with a failure, and a shuffled table of distances."""
    random, names = np.random.default_rng(0), [f"{n:03}" for n in range(12)]
    alike, apart = random.normal(size=(2, 12, 12)) + 4 * np.eye(12)
    alike[0, 1] = -99
    rows = [["", *names], *([name, *row] for name, row in zip(names, alike, strict=True))]
    (tmp_path / "a.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    pairs = [f"{names[p]};{names[r]};{-apart[p, r]}" for p, r in random.permutation(np.argwhere(apart))]
    (tmp_path / "b.csv").write_text("\n".join(["probe;reference;score", *pairs]))
    return [tmp_path / "a.csv", tmp_path / "b.csv", "--distance", tmp_path / "b.csv", "--failure", "-99"]


def test_fuse_then_metrics(files, tmp_path):
    assert "a.csv has no score for 1 of the pairs" in run(
        "fuse", *files, "--folds", 2, "-o", tmp_path / "f.csv"
    )
    with (tmp_path / "f.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[1]["probe_subject_id"], rows[1]["bio_ref_subject_id"]) == (144, "000", "001")
    found = json.loads(run("metrics", tmp_path / "f.csv", "--json", "--plot", tmp_path / "plot.png"))
    assert (found["eer"], found["cmc"]["1"], found["genuine"]) == (0, 100, 12)
    assert Image.open(tmp_path / "plot.png").width > 1000
    assert "pass --distance" in run("metrics", files[1])
    run("fuse", *files, "--method", "sum(max(a), b)", "--normalise", "tanh", "-o", tmp_path / "f.csv")
    with pytest.raises(polytrait.PolytraitError, match="is also an input"):
        run("fuse", *files, "-o", files[0])


def test_all_ranks_every_method(files, tmp_path):
    shown = run("fuse", *files, "--method", "all", "--folds", 2, "-o", tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert {row["method"] for row in rows} > {*METHODS, "a.csv", "sum, tanh"}
    assert float(rows[0]["FNMR at 1%"]) < float(rows[-1]["FNMR at 1%"])
    assert all(name in shown for name in METHODS)
    assert "normalise=min-max" in run("methods")


def test_pyeers_pair_of_files(tmp_path):
    (tmp_path / "g").write_text("a 3\nb 1\n")
    (tmp_path / "i").write_text("2\n0\n")
    assert (
        json.loads(run("metrics", "--genuine", tmp_path / "g", "--impostor", tmp_path / "i", "--json"))["eer"]
        == 50
    )


def test_what_evaluate_exports_can_be_fused_and_measured(gallery, cohort, tmp_path):
    results = polytrait.evaluate(gallery, cohort, tmp_path)
    assert {path.stem for path in (tmp_path / "scores").glob("*.csv")} == set(polytrait.TRAITS)
    for name in ("gait", "fused/mega"):
        expected = results.outcomes[name.removeprefix("fused/")].decisions.rank_1.percent
        assert polytrait.metrics(tmp_path / f"scores/{name}.csv").cmc[1].value == expected
    fused = polytrait.fuse(sorted((tmp_path / "scores").glob("*.csv")), method="quality-weighted")
    assert (polytrait.metrics(fused).cmc[1].value, fused.notes) == (100, [])


def test_liveness_and_merge(gallery, tmp_path):
    for take in range(4):
        picture = polytrait.draw("right-finger", 0, take)
        for kind, shown in (("Live", picture), ("Fake", cv2.GaussianBlur(picture, (0, 0), 0.8))):
            (tmp_path / kind).mkdir(exist_ok=True)
            cv2.imwrite(str(tmp_path / kind / f"{take}.png"), shown)
    model, live, fake = tmp_path / "model", tmp_path / "Live/0.png", tmp_path / "Fake/0.png"
    run("liveness", "train", tmp_path, "-o", model)
    assert json.loads(run("liveness", "evaluate", model, tmp_path, "--json"))["acer"] == 0
    assert "is judged live" in run("liveness", "check", model, live)
    assert "is judged fake" in run("liveness", "check", model, fake, status=1)
    assert "unknown (spoof:" in run(
        "identify", gallery, "--right-finger", fake, "--liveness", model, status=1
    )
    for how in ("mosaic", "spectra"):
        run("merge", how, live, live.with_stem("1"), "-o", tmp_path / f"{how}.png")
        assert Image.open(tmp_path / f"{how}.png").mode == "L"
