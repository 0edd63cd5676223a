import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image

import polytrait
from polytrait.errors import LimitError, SampleError
from polytrait.preprocessing.decoding import decode, encode, from_array, picture_files

COLOUR = polytrait.draw("face", 0)
GREY = polytrait.draw("vein", 0)


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(int) - b).mean()


@pytest.mark.parametrize("picture", [COLOUR, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG"])
def test_every_format_reads_alike_under_a_wrong_name(tmp_path, picture, kind):
    path = tmp_path / "Größe 写真.JPG"
    options = {"WEBP": {"lossless": True}, "JPEG": {"quality": 98, "subsampling": 0}}.get(kind, {})
    Image.fromarray(picture).save(path, kind, **options)
    assert difference(decode(path), picture) <= (2 if kind == "JPEG" else 0)


@pytest.mark.parametrize(
    ("mode", "kind"), [("RGB", "BMP"), ("RGBA", "PNG"), ("LA", "PNG"), ("P", "PNG"), ("CMYK", "TIFF")]
)
def test_grey_stays_the_same_grey_in_every_mode(tmp_path, mode, kind):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "x", kind)
    assert np.array_equal(decode(tmp_path / "x"), GREY)


def test_cmyk_jpeg(tmp_path):
    Image.fromarray(COLOUR).convert("CMYK").save(tmp_path / "x.jpg", quality=98)
    assert difference(decode(tmp_path / "x.jpg"), COLOUR) < 2


@pytest.mark.parametrize("picture", [COLOUR, GREY], ids=["colour", "grey"])
@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_deep_pictures_keep_all_eight_bits(tmp_path, picture, bits, suffix):
    deep = np.rint(picture * ((2**bits - 1) / 255)).astype(np.uint16)
    cv2.imwrite(str(tmp_path / f"x.{suffix}"), deep if deep.ndim == 2 else deep[..., ::-1])
    assert np.array_equal(decode(tmp_path / f"x.{suffix}"), picture)


@pytest.mark.parametrize("white", [4095, 65535])
def test_twelve_bit_pgm_whether_or_not_its_header_says_so(white):
    header = f"P5 {GREY.shape[1]} {GREY.shape[0]} {white}\n".encode()
    assert difference(decode(header + (GREY.astype(int) * 16).astype(">u2").tobytes()), GREY) < 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
@pytest.mark.parametrize("picture", [COLOUR, GREY], ids=["colour", "grey"])
def test_exif_rotation(tmp_path, picture, kind, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"WEBP": {"lossless": True}, "JPEG": {"quality": 98, "subsampling": 0}}.get(kind, {})
    Image.fromarray(np.rot90(picture, turns)).save(tmp_path / "x", kind, exif=exif, **options)
    assert difference(decode(tmp_path / "x"), picture) < 2


@pytest.mark.parametrize(("ink", "backdrop"), [(0, 255), (255, 0)])
def test_a_cut_out_shows_against_its_backdrop(ink, backdrop):
    pixels = np.full((8, 8, 4), ink, np.uint8)
    pixels[..., 3] = 255 * np.eye(8)
    assert np.array_equal(from_array(pixels), np.where(np.eye(8), ink, backdrop))


@pytest.mark.parametrize("array", [GREY / 255, GREY.astype(float), GREY.astype(int), GREY[..., None]])
def test_arrays_of_any_type(array):
    assert np.array_equal(from_array(array), GREY)


@pytest.mark.parametrize(
    "array", [np.zeros(4), np.zeros((0, 4)), np.full((4, 4), np.nan), -np.ones((4, 4)), np.full((4, 4), "a")]
)
def test_arrays_that_are_no_pictures(array):
    with pytest.raises(SampleError):
        from_array(array)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_001, 60_000])
def test_an_oversized_picture_is_refused_from_its_header(side):
    png = bytearray(encode(GREY))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(LimitError, match="100 megapixels"):
        decode(bytes(png))


@pytest.mark.filterwarnings("ignore:::PIL")
@pytest.mark.parametrize("suffix", ["png", "jpg", "bmp", "tif", "ppm", "webp"])
def test_damaged_files_decode_or_give_a_sample_error(tmp_path, suffix):
    Image.fromarray(COLOUR[::8, ::8]).save(tmp_path / f"x.{suffix}")
    whole = (tmp_path / f"x.{suffix}").read_bytes()
    with pytest.raises(SampleError):
        decode(whole[: len(whole) // 2])
    random = np.random.default_rng(0)
    for _ in range(150):
        data = bytearray(whole)
        data[random.integers(min(200, len(data)))] = random.integers(256)
        try:
            picture = decode(bytes(data))
        except SampleError:
            continue
        assert picture.dtype == np.uint8


def test_stray_files_are_ignored_and_oddly_named_pictures_are_not(tmp_path):
    for name in ("Thumbs.db", ".DS_Store", "notes.txt", "broken.png", "phone.HEIC"):
        (tmp_path / name).write_text("text")
    (tmp_path / "scan.dat").write_bytes(encode(GREY))
    assert [path.name for path in picture_files(tmp_path)] == ["broken.png", "phone.HEIC", "scan.dat"]


@pytest.mark.parametrize("picture", [COLOUR, GREY], ids=["colour", "grey"])
def test_encoding_is_lossless(picture):
    assert np.array_equal(decode(encode(picture)), picture)
