import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("notebook", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_run_and_draw(notebook, tmp_path):
    document = nbformat.read(notebook, as_version=4)
    assert not any(cell.get("outputs") for cell in document.cells), "commit notebooks without outputs"
    NotebookClient(document, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    assert any(
        "image/png" in output.get("data", {}) for cell in document.cells for output in cell.get("outputs", [])
    )


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    files = (
        path for path in ROOT.glob("polytrait/**/*") if path.is_file() and "__pycache__" not in path.parts
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {path.relative_to(ROOT).as_posix() for path in files} < set(wheel.namelist())


def test_the_demo_runs_outside_the_checkout(tmp_path):
    shown = subprocess.check_output([sys.executable, "-m", "polytrait", "demo"], cwd=tmp_path, text=True)
    assert "synthetic-001-1: synthetic-001" in shown
    assert "synthetic-005-1: unknown" in shown
    assert "Synthetic data" in shown
    assert (tmp_path / "polytrait-demo/report/report.html").exists()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_the_repository_holds_text_and_only_the_listed_generated_files():
    generated = {"docs/station.png", *(f"tests/gallery/format-{n}.gallery" for n in (1, 3))}
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")
    present = (name for name in tracked if (ROOT / name).is_file())
    assert {name for name in present if b"\0" in (ROOT / name).read_bytes()} == generated
