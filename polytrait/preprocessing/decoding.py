"""Files and arrays of every common kind to 8-bit pictures, upright and without metadata."""

import io
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from polytrait.arrays import Array, Picture
from polytrait.errors import LimitError, SampleError
from polytrait.files import entries
from polytrait.preprocessing.colour import to_bytes

MAX_PIXELS = 100_000_000

_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP")
_READABLE = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".pbm", ".webp"}
# Pictures all the same: they are reported as unreadable, never passed over as stray files.
_UNREADABLE = {".avif", ".gif", ".heic", ".heif", ".jp2", ".jxl", ".wsq"}
_SENSOR_DEPTHS = (8, 10, 12, 14, 16)
_TOO_LARGE = f"is over the limit of {MAX_PIXELS // 10**6} megapixels"


def picture_files(folder: Path) -> list[Path]:
    """The pictures directly in `folder`, known by their extension or else by their content."""
    return [path for path in entries(folder) if not path.is_dir() and is_picture(path)]


def is_picture(path: Path) -> bool:
    if path.suffix.lower() in _READABLE | _UNREADABLE:
        return True
    try:
        with _opened(path) as file:
            Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError:
        return True
    except (OSError, ValueError, SampleError):
        return False
    return True


def decode(source: Path | bytes) -> Picture:
    """Read a picture. A `SampleError` gives the cause; the caller knows what to call the source."""
    try:
        with _opened(source) as file, Image.open(file, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise LimitError(f"{image.width}x{image.height} {_TOO_LARGE}")
            return from_array(_pixels(image, file))
    except Image.DecompressionBombError as error:
        raise LimitError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise SampleError("not a JPEG, PNG, BMP, TIFF, PGM or WebP picture") from error
    except (OSError, ValueError, SyntaxError, EOFError, cv2.error) as error:
        raise SampleError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from error


def read_file(path: Path) -> bytes:
    """Its content, if its header is that of a picture within the limit."""
    try:
        with _opened(path) as file:
            if (image := Image.open(file, formats=_FORMATS)).width * image.height > MAX_PIXELS:
                raise LimitError(_TOO_LARGE)
            file.seek(0)
            return file.read()
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise SampleError("cannot be read") from error


def _opened(source: Path | bytes) -> BinaryIO:
    """Given a name, Pillow maps the file into memory, and then garbles a grey TIFF that is stored turned."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not source.is_file():
        raise SampleError("is a folder, not a picture" if source.is_dir() else "no such file")
    return source.open("rb")


def _pixels(image: Image.Image, file: BinaryIO) -> Array:
    tiles = getattr(image, "tile", ())
    deep_colour = image.mode in {"RGB", "RGBA"} and any(";16" in str(tile.args) for tile in tiles)
    deep_colour &= image.format in {"PNG", "TIFF"}
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    mode = "RGBA" if image.has_transparency_data else "L" if image.mode in {"1", "L"} else "RGB"
    pixels = np.array(image if image.mode == mode else image.convert(mode))
    if deep_colour:
        # Pillow keeps the high byte alone, which leaves 4 bits of a 12-bit picture.
        file.seek(0)
        data = np.frombuffer(file.read(), np.uint8)
        deep = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR)
        if deep is None:
            raise ValueError("its 16-bit colour data is damaged")
        pixels[..., :3] = _to_eight_bits(deep[..., ::-1])
    return pixels


def from_array(pixels: Array) -> Picture:
    """From grey, RGB or either with alpha; booleans, integers of up to 16 bits, or floats from 0 to 1."""
    if pixels.ndim not in {2, 3} or pixels.size == 0 or np.atleast_3d(pixels).shape[2] > 4:
        raise SampleError(f"an array of shape {pixels.shape} is not a picture")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise LimitError(f"{pixels.shape[1]}x{pixels.shape[0]} {_TOO_LARGE}")
    pixels = np.atleast_3d(pixels)
    if pixels.shape[2] in {2, 4}:
        picture = _on_backdrop(_to_eight_bits(pixels[..., :-1]), _to_eight_bits(pixels[..., -1:]))
    else:
        picture = _to_eight_bits(pixels)
    first = picture[..., 0]
    is_grey = all(np.array_equal(first, picture[..., n]) for n in range(1, picture.shape[2]))
    return np.ascontiguousarray(first if is_grey else picture)


def _to_eight_bits(values: Array) -> Array:
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "buif":
        raise SampleError(f"an array of {values.dtype} is not a picture")
    low, high = float(values.min()), float(values.max())
    if not 0 <= low <= high < 2**16:
        raise SampleError(f"pixel values run from {low:g} to {high:g}, outside 0 to 65535")
    # Sensors store 10 to 14 bits in 16 without saying so; the brightest pixel tells.
    is_fraction = values.dtype.kind in "bf" and high < 2
    white = 1 if is_fraction else next(2**bits - 1 for bits in _SENSOR_DEPTHS if high < 2**bits)
    return to_bytes(values.astype(np.float32) * (255 / white))


def _on_backdrop(colour: Array, alpha: Array) -> Array:
    """Transparent is white paper, unless all that shows is white too, as in a cut-out silhouette."""
    if alpha.min() == 255:
        return colour
    backdrop = 0 if colour[alpha[..., 0] > 0].min(initial=255) > 200 else 255
    share = alpha / np.float32(255)
    return to_bytes(colour * share + backdrop * (1 - share))


def encode(picture: Picture) -> bytes:
    """The pixels alone, as a PNG."""
    return cv2.imencode(".png", picture if picture.ndim == 2 else picture[..., ::-1])[1].tobytes()
