"""Synthetic signatures and walks."""

import numpy as np
from numpy.random import Generator

from polytrait.arrays import Array, Picture
from polytrait.datasets.synthetic.canvas import ellipse, photograph, stroke

_FRAMES = 16
_FRAMES_A_STRIDE = 8


def signature(person: Generator, take: Generator) -> Picture:
    """A pen that loops as it moves along. Each loop's size, and the slant, vary."""
    loops = int(person.integers(7, 13))
    t = np.linspace(0, loops, 500)

    def per_loop(low: float, high: float, wobble: float) -> Array:
        knots = person.uniform(low, high, loops + 1) + take.normal(0, wobble, loops + 1)
        return np.asarray(np.interp(t, np.arange(loops + 1), knots))

    up = per_loop(6, 42, 2.5) * np.sin(2 * np.pi * t) + per_loop(-18, 18, 1.5)
    along = 50 + 280 * t / loops + per_loop(4, 16, 1) * np.cos(2 * np.pi * t) + per_loop(-8, 8, 1.2)
    slant = person.uniform(-0.2, 0.6) + take.normal(0, 0.04)
    canvas = np.full((160, 384), 235, np.uint8)
    stroke(canvas, np.stack([along + slant * up, 80 - up], axis=1), 2, take.uniform(20, 70))
    return photograph(canvas, take, shift=4, turn=1, light=0.03)


def walk(person: Generator, take: Generator) -> Picture:
    """(frames, height, width) silhouettes from the side. Stride, posture, phase and distance vary."""
    leg, trunk, head = person.uniform((38, 26, 5.5), (50, 36, 8))
    girth, limb = person.uniform((11, 5), (22, 9))
    stride, swing, lean = person.uniform((0.3, 0.15, -0.05), (0.6, 0.7, 0.2)) + take.normal(0, 0.015, 3)
    start, size = take.uniform(0, 2 * np.pi), take.uniform(0.9, 1.05)

    def reach(origin: Array, length: float, angle: float) -> Array:
        return np.asarray(origin + size * length * np.array([np.sin(angle), np.cos(angle)]))

    frames = np.zeros((_FRAMES, 120, 176), np.uint8)
    for number, frame in enumerate(frames):
        hip = np.array([40 + 6 * number, 112 - size * leg])
        neck = reach(hip, trunk, np.pi - lean)
        stroke(frame, [hip, reach(neck, girth / 3, 0)], size * girth, 255)
        ellipse(frame, reach(neck, head, np.pi - lean).tolist(), (size * head, 1.15 * size * head), 255)
        for side in (0, np.pi):
            phase = start + side + 2 * np.pi * number / _FRAMES_A_STRIDE
            knee = reach(hip, leg / 2, stride * np.sin(phase))
            foot = reach(knee, leg / 2, stride * np.sin(phase) - 0.6 * max(0, np.cos(phase)))
            stroke(frame, [hip, knee, foot, reach(foot, 5, np.pi / 2)], size * limb, 255)
            shoulder = reach(neck, 4, 0)
            stroke(
                frame,
                [shoulder, reach(shoulder, 1.05 * trunk, -swing * np.sin(phase))],
                0.7 * size * limb,
                255,
            )
    specks = take.random(frames.shape) < 0.002
    return np.where((frames > 127) ^ specks, 255, 0).astype(np.uint8)
