import json

import cv2
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import polytrait
from polytrait.classifiers import ABagging, AStacking
from polytrait.liveness.texture import describe_texture, local_binary_patterns, local_phase, residual_runs


def finger(person, take=0, *, fake=False):
    """A cast loses the finest grain."""
    picture = polytrait.draw("right-finger", person, take)
    return cv2.GaussianBlur(picture, (0, 0), 0.8) if fake else picture


def lay_out(folder, people):
    for person in people:
        for name, fake in (("LIVE", False), (f"Spoof/{['Wood Glue', 'Latex'][person % 2]}", True)):
            (folder / name).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / name / f"{person}.png"), finger(person, fake=fake))
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("liveness")
    polytrait.train_liveness(lay_out(folder / "training", range(10, 20)), folder / "model")
    return folder / "model"


def test_local_binary_patterns_of_a_worked_example():
    # Ojala, Pietikäinen and Harwood's neighbourhood (Pattern Recognition 29(1), 1996), read clockwise.
    assert local_binary_patterns(np.array([[6, 5, 2], [7, 6, 1], [9, 8, 7]], np.uint8))[1, 1] == 0b11110001


def test_local_phase_is_the_signs_of_a_windows_transform():
    window = np.random.default_rng(0).uniform(0, 255, (5, 5)).astype(np.float32)
    across, down, both, against = np.fft.fft2(np.fft.ifftshift(window)).conj()[[0, 1, 1, -1], [1, 0, 1, 1]]
    signs = [part > 0 for value in (across, down, both, against) for part in (value.real, value.imag)]
    assert local_phase(window, side=5)[2, 2] == np.packbits(signs, bitorder="little")[0]


def test_residual_runs_of_a_ramp():
    ramp, inside = np.tile(3 * np.arange(20, dtype=np.float32), (20, 1)), np.pad(np.ones((8, 8), np.uint8), 6)
    runs = residual_runs(ramp, inside, (-1, 1), 3).reshape(5, 5, 5, 5)
    assert [runs[n, n, n, n] for n in range(5)] == [0, 0.25, 0.5, 0.25, 0]


@parametrize_with_checks(
    [ABagging(random_state=0), AStacking([("line", LogisticRegression())], random_state=0)]
)
def test_the_ensembles_are_estimators(estimator, check):
    check(estimator)


def test_experts_share_no_data_and_a_cluster_may_hold_one_class():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 2)) + np.repeat([[0, 0], [0, 30], [0, 60]], 100, axis=0)
    y = np.where((X[:, 0] > 0) | (X[:, 1] > 45), "live", "fake")
    bagging, stacking = (kind(random_state=0).fit(X, y) for kind in (ABagging, AStacking))
    assert np.mean(bagging.clusters_ == -1) == pytest.approx(0.2, abs=0.01)
    assert [len(set(bagging.clusters_[n : n + 100]) - {-1}) for n in (0, 100, 200)] == [1, 1, 1]
    answers = np.array([expert.predict(X) for expert in bagging.estimators_])
    assert bagging.predict_proba(X)[:, 1] == pytest.approx(
        np.average(answers, axis=0, weights=bagging.accuracies_)
    )
    assert stacking.score(X, y) > 0.8


def test_evaluation_gives_each_materials_rates(model, tmp_path):
    lay_out(tmp_path, range(4))
    cv2.imwrite(str(tmp_path / "Spoof/Latex/passes.png"), finger(5))
    (tmp_path / "LIVE/broken.png").write_text("no picture")
    found = json.loads(polytrait.evaluate_liveness(model, tmp_path).to_json())
    assert (found["apcer"], found["bpcer"], found["acer"]) == (20, 20, 20)
    assert {name: round(own["apcer"]) for name, own in found["materials"].items()} == {
        "Latex": 33,
        "Wood Glue": 0,
    }
    assert "broken.png" in found["unusable"][0]


def test_a_picture_unlike_all_the_training_ones_is_not_live(model):
    noise = np.random.default_rng(0).integers(256, size=(300, 300), dtype=np.uint8)
    assert "another sensor" in polytrait.check_liveness(model, noise).reason
    with pytest.raises(polytrait.PolytraitError, match="no ridges"):
        polytrait.check_liveness(model, np.zeros((300, 300), np.uint8))


def test_a_fake_finger_is_unknown_and_is_never_enrolled(model, tmp_path):
    gallery, vein = tmp_path / "gallery", polytrait.draw("vein", 1)
    live, fake = ({"left-finger": finger(1, 1, fake=fake), "vein": vein} for fake in (False, True))
    with pytest.raises(polytrait.EnrolmentError, match="left-finger array 1 is judged fake"):
        polytrait.enroll(gallery, "one", fake, liveness=model, force=True, allow_duplicate=True)
    assert not gallery.exists()
    polytrait.enroll(gallery, "one", {"left-finger": finger(1), "vein": vein}, liveness=model)
    guarded = polytrait.Gallery(gallery, liveness=model)
    assert polytrait.identify(gallery, fake).person == guarded.identify(live).person == "one"
    answers = guarded.identify(fake), guarded.verify("one", fake), *guarded.identify_batch({"x": fake})
    assert all(answer.person is None and answer.reason.startswith("spoof: ") for answer in answers)


def test_the_papers_comparison_runs_both_ways(model, tmp_path):
    results = polytrait.compare_ensembles(model.with_name("training"), lay_out(tmp_path, range(3)))
    assert list(results) == ["balanced", "imbalanced"]
    assert {"stacking", "A-Stacking", "bagging", "A-Bagging"} < results["imbalanced"].keys()
    assert results["balanced"]["default"].acer == results["balanced"]["stacking"].acer == 0


def test_bad_models_and_folders(model, tmp_path):
    for text, message in [
        ("[]", "not a liveness"),
        (model.read_text()[:-99], "damaged"),
        (model.read_text().replace('"format": 1', '"format": 2'), "format 2"),
    ]:
        (tmp_path / "bad").write_text(text)
        with pytest.raises(polytrait.PolytraitError, match=f"bad: .*{message}"):
            polytrait.check_liveness(tmp_path / "bad", finger(0))
    with pytest.raises(polytrait.PolytraitError, match="already exists"):
        polytrait.train_liveness(tmp_path, model)
    for part in ("train", "test"):
        lay_out(tmp_path / "sets" / part, [0])
    with pytest.raises(polytrait.PolytraitError, match="holds several sets"):
        polytrait.train_liveness(tmp_path / "sets", tmp_path / "new")
    with pytest.raises(polytrait.PolytraitError, match="has 1 usable live pictures"):
        polytrait.train_liveness(tmp_path / "sets/train", tmp_path / "new")


def test_the_texture_that_stored_models_of_format_1_rest_on_has_not_changed():
    found = [np.sqrt(own) @ np.linspace(0, 1, len(own)) for own in describe_texture(finger(0))]
    expected = [1.71, 1.66, 1.92, 2.52, 2.28, 3.38, 3.57, 2.38, 6.47, 6.75]
    expected += [8.07, 7.19, 5.97, 7.34, 10.85, 9.33, 11.57, 6.17, 9.1]
    assert found == pytest.approx(expected, rel=0.02)
