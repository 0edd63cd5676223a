import pytest
from PIL import Image

import polytrait
from polytrait.gallery import drafts
from polytrait.pipeline import extraction, resuming


@pytest.fixture
def source(people, tmp_path):
    for name, own in people("abcd").items():
        (folder := tmp_path / "people" / name / "vein").mkdir(parents=True)
        for take, picture in enumerate(own["vein"]):
            Image.fromarray(picture).save(folder / f"{take}.png")
    (tmp_path / "people/a/vein/broken.png").write_text("no picture")
    return tmp_path / "people"


@pytest.fixture
def read(source, tmp_path, monkeypatch):
    """Training is interrupted after a and b. This lists the samples that are read from then on."""
    keep, extract, labels = resuming.keep_sample, extraction.extract, []

    def until_c(result, draft):
        if result.sample.person == "c":
            raise KeyboardInterrupt
        return keep(result, draft)

    with monkeypatch.context() as patch:
        patch.setattr(drafts, "_SECONDS_A_COMMIT", 0)
        patch.setattr(resuming, "keep_sample", until_c)
        with pytest.raises(KeyboardInterrupt):
            polytrait.train(source, tmp_path / "out/g")
    monkeypatch.setattr(extraction, "extract", lambda s, **how: labels.append(s.person) or extract(s, **how))
    return labels


def test_training_goes_on_where_it_stopped_and_ends_the_same(source, read, tmp_path):
    [draft] = (tmp_path / "out").iterdir()
    assert draft.stat().st_mode & 0o077 == 0
    with pytest.raises(polytrait.PolytraitError, match="no such manifest"):
        polytrait.train(tmp_path / "mistyped", tmp_path / "out/g")
    resumed = polytrait.train(source, tmp_path / "out/g")
    assert sorted(read) == [*"cccddd"]
    assert list((tmp_path / "out").iterdir()) == [tmp_path / "out/g"]
    assert resumed == polytrait.train(source, tmp_path / "whole")
    attempt = {"vein": polytrait.draw("vein", 1, 9)}
    assert polytrait.identify(tmp_path / "out/g", attempt) == polytrait.identify(tmp_path / "whole", attempt)


def test_what_changed_meanwhile_is_read_again_or_erased(source, read, tmp_path):
    Image.fromarray(polytrait.draw("vein", 0, 7)).save(source / "a/vein/0.png")
    (source / "b").rename(tmp_path / "withdrawn")
    polytrait.train(source, tmp_path / "out/g")
    assert sorted(read) == [*"acccddd"]
    assert polytrait.info(tmp_path / "out/g").people == {name: {"vein": 3} for name in "acd"}


def test_a_damaged_draft_starts_afresh(source, read, tmp_path):
    [draft] = (tmp_path / "out").iterdir()
    draft.write_bytes(b"damaged" * 999)
    assert polytrait.train(source, tmp_path / "out/g").samples == len(read) - 1 == 12


def test_two_trainings_do_not_share_a_draft(source, tmp_path):
    with (
        drafts.drafting(tmp_path / "g", overwrite=False),
        pytest.raises(polytrait.PolytraitError, match="another process"),
    ):
        polytrait.train(source, tmp_path / "g")
