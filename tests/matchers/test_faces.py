import importlib.util
import shutil
from pathlib import Path

import cv2
import huggingface_hub
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from skimage import data

import polytrait
from polytrait.errors import PolytraitError, SampleError
from polytrait.matchers.faces.dlib_networks import DlibNetworks
from polytrait.matchers.faces.embedding import DLIB, SFACE
from polytrait.matchers.faces.finding import find_central_face
from polytrait.matchers.faces.opencv_networks import OpenCvNetworks

DLIB_FILES = Path(importlib.util.find_spec("face_recognition_models").origin).with_name("models")
PORTRAIT = data.astronaut()[:260, 100:360]


@pytest.fixture(scope="module")
def dlib():
    return DlibNetworks(*((DLIB_FILES / file.name).read_bytes() for file in DLIB.extractor.files))


@pytest.fixture
def with_dlib(monkeypatch):
    monkeypatch.setenv("POLYTRAIT_MODELS", str(DLIB_FILES))


def test_the_networks_give_what_dlib_20_gives(dlib):
    embedding = [-0.045, 0.0531, -0.0133, 0.0694, -0.1399, 0.0216, -0.0238, -0.1098]
    assert dlib.embed(data.astronaut()[40:190, 150:300])[:8] == pytest.approx(embedding, abs=2e-4)
    landmarks = np.array([255 + 104j, 237 + 105j, 195 + 101j, 212 + 103j, 224 + 135j])
    assert abs(find_central_face(data.astronaut(), networks=dlib).landmarks - landmarks).max() < 3


def test_the_central_face_is_chosen_over_a_larger_one(dlib):
    large = cv2.resize(PORTRAIT, None, fx=1.5, fy=1.5)[:260, 60:320]
    found = find_central_face(np.hstack([large, PORTRAIT, large]), networks=dlib)
    assert abs(found.box.centre.real - 390) < 30


@pytest.mark.usefixtures("with_dlib")
def test_a_picture_without_a_face_is_a_problem():
    with pytest.raises(SampleError, match="no face found"):
        DLIB.extractor.extract([data.brick()])


def model_of(gallery):
    return polytrait.info(gallery).settings["face"].method


def test_a_gallery_keeps_its_model_until_it_is_trained_again(tmp_path, monkeypatch):
    gallery, vein = tmp_path / "g", polytrait.draw("vein", 0)
    training = polytrait.train({"a": {"face": PORTRAIT, "vein": vein}}, gallery)
    assert "No face weights" in training.warnings[0]
    with monkeypatch.context() as patch:
        patch.setenv("POLYTRAIT_MODELS", str(DLIB_FILES))
        assert model_of(gallery) == "face-weight-free"
        assert polytrait.train(gallery, gallery, force=True).warnings == []
        assert (
            polytrait.identify(gallery, {"face": cv2.resize(data.astronaut(), None, fx=1.3, fy=1.3)}).person
            == "a"
        )
    assert model_of(gallery) == "face-dlib"
    with pytest.raises(PolytraitError, match=r"weights are missing.*dlib_face_recognition"):
        polytrait.identify(gallery, {"face": PORTRAIT})
    assert polytrait.identify(gallery, {"vein": vein}).person == "a"


def test_damaged_weights_are_named(tmp_path, monkeypatch):
    for file in DLIB.extractor.files:
        (tmp_path / file.name).write_bytes((DLIB_FILES / file.name).read_bytes()[:400_000])
    monkeypatch.setenv("POLYTRAIT_MODELS", str(tmp_path))
    with pytest.raises(PolytraitError, match=r"mmod_human.*damaged"):
        polytrait.train({"a": {"face": PORTRAIT}}, tmp_path / "g")


def graph(nodes, side, outputs, **weights):
    def value(name, shape):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    constants = [numpy_helper.from_array(array, name) for name, array in weights.items()]
    made = helper.make_graph(
        nodes,
        "stand-in",
        [value("in", [1, 3, side, side])],
        list(map(value, outputs, outputs.values())),
        constants,
    )
    return helper.make_model(made, opset_imports=[helper.make_opsetid("", 11)]).SerializeToString()


def stand_in_detector():
    """With YuNet's outputs. It sees a face, four cells wide, in any cell of 32 pixels that is mostly red."""
    box = [0.5, 0.5, np.log(2), np.log(2)]
    marks = ((OpenCvNetworks.landmarks - 56 - 56j) / 56 + 0.5 + 0.5j).view(float)
    nodes, weights = [], {}
    for stride in (8, 16, 32):
        nodes.append(
            helper.make_node(
                "AveragePool", ["in"], [f"p{stride}"], kernel_shape=[stride] * 2, strides=[stride] * 2
            )
        )
        for head, bias in (("cls", [0]), ("obj", [1]), ("bbox", box), ("kps", marks)):
            name, kernel = f"{head}_{stride}", np.zeros((len(bias), 3, 1, 1), np.float32)
            kernel[0, :, 0, 0] = [-1 / 255, 0, 1 / 255] if name == "cls_32" else 0
            weights |= {
                f"w{name}": kernel,
                f"b{name}": np.float32(bias),
                f"s{name}": np.array([1, -1, len(bias)]),
            }
            nodes += [
                helper.make_node(
                    "Conv", [f"p{stride}", f"w{name}", f"b{name}"], [f"c{name}"], kernel_shape=[1, 1]
                ),
                helper.make_node("Transpose", [f"c{name}"], [f"t{name}"], perm=[0, 2, 3, 1]),
                helper.make_node("Reshape", [f"t{name}", f"s{name}"], [name]),
            ]
    widths = {"cls": 1, "obj": 1, "bbox": 4, "kps": 10}
    outputs = {f"{head}_{n}": [1, (640 // n) ** 2, widths[head]] for head in widths for n in (8, 16, 32)}
    return graph(nodes, 640, outputs, **weights)


def stand_in_embedder(scale=1.0):
    """With SFace's input. Its embedding is the face's mean red, green and blue."""
    nodes = [
        helper.make_node("GlobalAveragePool", ["in"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["flat"]),
        helper.make_node("Gemm", ["flat", "weights", "bias"], ["out"]),
    ]
    return graph(
        nodes,
        112,
        {"out": [1, 128]},
        weights=np.float32(scale * np.eye(3, 128)),
        bias=np.zeros(128, np.float32),
    )


def red_square():
    picture = np.zeros((300, 300, 3), np.uint8)
    picture[40:260, 40:260] = 255, 60, 0
    return picture


def test_opencvs_models_are_downloaded_once_and_fed_the_right_colours(tmp_path, monkeypatch):
    asked = []

    def download(repository, name, local_dir):
        asked.append(repository)
        local_dir.mkdir(parents=True, exist_ok=True)
        (local_dir / name).write_bytes(stand_in_detector() if "yunet" in name else stand_in_embedder())
        return str(local_dir / name)

    monkeypatch.delenv("POLYTRAIT_MODELS")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    for name in "ab":
        polytrait.train({"a": {"face": red_square()}}, tmp_path / name)
    assert asked == ["opencv/face_detection_yunet", "opencv/face_recognition_sface"]
    assert model_of(tmp_path / "b") == "face-sface"
    red, green, blue = SFACE.extractor.extract([red_square()]).rows[0, :3]
    assert (green / red, blue) == pytest.approx((60 / 255, 0), abs=0.01)
    with pytest.raises(SampleError, match="no face found"):
        SFACE.extractor.extract([np.ascontiguousarray(red_square()[..., ::-1])])

    before = SFACE.extractor.version
    (tmp_path / "cache/polytrait" / SFACE.extractor.files[1].name).write_bytes(stand_in_embedder(-1))
    assert SFACE.extractor.version != before
    assert polytrait.identify(tmp_path / "b", {"face": red_square()}).person == "a"


def test_a_failed_download_falls_back_and_a_named_folder_never_downloads(tmp_path, monkeypatch):
    asked = []

    def fail(repository, *_, **__):
        asked.append(repository)
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "get_hf_file_metadata", lambda url: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", fail)
    source = {"a": {"face": PORTRAIT}}
    assert "does not hold" in polytrait.train(source, tmp_path / "a").warnings[0]
    monkeypatch.delenv("POLYTRAIT_MODELS")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    polytrait.train({"a": {"vein": polytrait.draw("vein", 0)}}, tmp_path / "b")
    assert asked == []
    assert "could not be downloaded" in polytrait.train(source, tmp_path / "c").warnings[0]
    shutil.copytree(DLIB_FILES, tmp_path / "polytrait/dlib", ignore=shutil.ignore_patterns("*68*"))
    assert polytrait.train(source, tmp_path / "d").warnings == []
