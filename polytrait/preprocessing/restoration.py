"""Removing noise and blur. The blur is not known, so it is taken to be a Gaussian of `sigma` pixels."""

import cv2
import numpy as np

from polytrait.arrays import Array, Picture
from polytrait.preprocessing.colour import log_brightness, to_bytes


def blur(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(np.asarray(values, np.float32), (0, 0), sigma)


def line_depth(grey: Picture) -> float:
    """The contrast of features a few pixels wide, in log brightness; 0 if grain drowns them, as in noise."""
    level = log_brightness(grey)
    smooth = blur(level, 1)
    grain, depth = float((level - smooth).std()), float((smooth - blur(smooth, 3)).std())
    return depth if grain < 1.7 * depth else 0


def denoise(picture: Picture) -> Picture:
    """A 3x3 median, which removes specks and keeps edges."""
    return cv2.medianBlur(picture, 3)


def lucy_richardson_deblur(picture: Picture, *, sigma: float = 1.0, iterations: int = 5) -> Picture:
    """The maximum-likelihood iteration of Richardson (1972) and Lucy (1974), on each channel."""
    seen = picture.astype(np.float32)
    estimate = np.ones_like(seen)
    for _ in range(iterations):
        estimate *= blur(seen / (blur(estimate, sigma) + 1e-6), sigma)
    return to_bytes(estimate)


def wiener_deblur(grey: Picture, *, sigma: float = 1.0, noise_to_signal: float = 0.05) -> Picture:
    """Wiener deconvolution, scaled so that even areas keep their brightness."""
    margin = int(8 * sigma)  # mirrored, or the transform would wrap one edge round to the other
    height, width = grey.shape
    below, right = (cv2.getOptimalDFTSize(n + 2 * margin) - n - margin for n in grey.shape)
    padded = cv2.copyMakeBorder(grey, margin, below, margin, right, cv2.BORDER_REFLECT).astype(np.float32)
    squared_frequency = np.fft.fftfreq(padded.shape[0])[:, None] ** 2 + np.fft.rfftfreq(padded.shape[1]) ** 2
    transfer = np.exp(-2 * (np.pi * sigma) ** 2 * squared_frequency).astype(np.float32)
    gain = (1 + noise_to_signal) * transfer / (transfer**2 + noise_to_signal)
    sharp = np.fft.irfft2(np.fft.rfft2(padded) * gain, padded.shape)
    return to_bytes(sharp[margin : margin + height, margin : margin + width])
