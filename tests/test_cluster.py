"""On a real Dask cluster of two processes on this machine."""

import os
import signal
import subprocess
import sys

import dask
import pytest
from distributed import Client, LocalCluster

import polytrait
from polytrait.datasets.sources import read_source
from polytrait.pipeline import extraction
from polytrait.work import run_all


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    # Dask tries a dead worker for this long.
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "3s"}),
        LocalCluster(**options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_training_and_evaluating_give_the_same_and_run_on_the_workers(
    client, cohort, gallery, tmp_path, monkeypatch
):
    expected = polytrait.evaluate(gallery, cohort, tmp_path / "here")
    monkeypatch.setattr(extraction, "extract", None)  # here, but not in the workers
    with polytrait.on_cluster(client.scheduler.address):
        polytrait.train(cohort, tmp_path / "gallery")
        found = polytrait.evaluate(tmp_path / "gallery", cohort, tmp_path / "there")
    assert found.final.right == expected.final.right
    for name in ("accuracy.csv", "scores/fused/mega.csv"):
        assert (tmp_path / "there" / name).read_text() == (tmp_path / "here" / name).read_text()


def test_bad_samples_are_told_alike_and_workers_need_no_files(client, cohort, gallery, tmp_path):
    (tmp_path / "broken.png").write_text("no picture")
    (tmp_path / "cut.png").write_bytes(next(cohort.parent.rglob("*.png")).read_bytes()[:200])
    (tmp_path / "walk").mkdir()
    (tmp_path / "walk/1.png").write_text("no picture")
    rows = ["vein,broken.png", "vein,cut.png", "vein,missing.png", "gait,walk"]
    (manifest := tmp_path / "bad.csv").write_text("\n".join(["trait,path", *rows]))
    command = [sys.executable, "-m", "polytrait", "identify", gallery, "--batch", manifest, "--json"]
    there = subprocess.check_output([*command, "--scheduler", client.scheduler.address], text=True)
    assert there.splitlines() == [
        answer.to_json() for answer in polytrait.Gallery(gallery).identify_batch(manifest)
    ]
    for sample in read_source(cohort).attempts()[0].samples:
        assert str(cohort.parent) not in repr(sample.carried().origin)


def test_a_killed_worker_loses_nothing(client, cohort, gallery, tmp_path):
    def die_once(number):
        if number == 20 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    loaded, attempts = polytrait.Gallery(gallery), cohort.parent / "attempts"
    expected = list(loaded.identify_batch(attempts))
    with polytrait.on_cluster(client.scheduler.address):
        assert list(run_all(die_once, range(99), None, far=True)) == list(range(99))
        assert (tmp_path / "died").exists()
        client.wait_for_workers(2)
        victim, answers = min(client.run(os.getpid).values()), loaded.identify_batch(attempts)
        first = next(answers)
        os.kill(victim, signal.SIGKILL)
        assert [first, *answers] == expected


def test_an_address_that_is_none():
    with (
        pytest.raises(polytrait.PolytraitError, match="no Dask scheduler"),
        polytrait.on_cluster("nonsense://"),
    ):
        pass
