"""Wavelet fusion of registered pictures of one scene in several bands."""

from collections.abc import Sequence

import cv2
import numpy as np
import pywt

from polytrait.arrays import Array, Picture
from polytrait.preprocessing.colour import to_bytes, to_grey

_WAVELET, _LEVELS = "sym4", 4


def fuse_spectra(pictures: Sequence[Picture]) -> Picture:
    """One grey picture: the mean of their coarse shades, and at each place and scale the strongest detail.

    After Li, Manjunath and Mitra (Graphical Models and Image Processing 57(3), 1995). They are of one size.
    """
    greys = np.array([to_grey(picture) for picture in pictures], np.float32)
    # A band that was exposed less would otherwise lose every detail to a brighter one.
    brightness = greys.mean(axis=(1, 2), keepdims=True) + 1e-6
    levels = min(_LEVELS, pywt.dwtn_max_level(greys.shape[1:], _WAVELET))
    coarse, *details = pywt.wavedec2(greys * (brightness.mean() / brightness), _WAVELET, level=levels)
    fused = [coarse.mean(axis=0), *([_strongest(band) for band in level] for level in details)]
    return to_bytes(pywt.waverec2(fused, _WAVELET)[: greys.shape[1], : greys.shape[2]])


def _strongest(bands: Array) -> Array:
    """By the energy round each place, so that neighbours come from one picture and noise wins nothing."""
    energies = [cv2.blur(band * band, (5, 5)) for band in bands]
    return np.asarray(np.take_along_axis(bands, np.argmax(energies, axis=0)[None], 0)[0])
