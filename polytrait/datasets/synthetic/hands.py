"""Synthetic fingerprints, palms and wrist veins."""

import numpy as np
from numpy.random import Generator

from polytrait.arrays import Picture
from polytrait.datasets.synthetic.canvas import curve, ellipse, photograph, stroke, texture
from polytrait.preprocessing.restoration import blur


def fingerprint(person: Generator, take: Generator) -> Picture:
    """Ridges follow a phase, and each spiral in it is a minutia. Pressure and contact vary."""
    shape = (256, 224)
    y, x = np.indices(shape, dtype=np.float32)
    across, down = x - person.normal(112, 14), y - person.normal(120, 18)
    # Below the core, a loop's ridges run straight on and a whorl's close.
    down_scaled = np.where(down > 0, person.uniform(0, 1) * down, down)
    distance = np.hypot(across + person.normal(0, 0.25) * down.clip(0), down_scaled)
    phase = 2 * np.pi * (distance + 2.5 * texture(person, shape, 22)) / person.uniform(8, 10)
    for column, row in person.uniform((25, 25), (200, 230), (24, 2)):
        phase += person.choice([-1, 1]) * np.arctan2(y - row, x - column)
    pressure = take.normal(0, 0.15) + 0.45 * texture(person, shape, 12) + 0.2 * texture(take, shape, 8)
    contact = np.zeros(shape, np.uint8)
    axes = person.uniform((72, 95), (92, 115)) + take.normal(0, 2.5, 2)
    ellipse(contact, (112 + take.normal(0, 2), 128 + take.normal(0, 2)), axes.tolist(), 255)
    ink = (0.5 + 0.5 * np.tanh(2.5 * (np.cos(phase) + pressure))) * blur(contact, 3) / 255
    return photograph(235 - 195 * ink, take, shift=4, turn=4, light=0.02)


def palm(person: Generator, take: Generator) -> Picture:
    """The spread of the fingers varies."""
    canvas = np.full((240, 320), 20, np.uint8)
    tone, half_length, half_width = person.uniform(150, 200), person.uniform(62, 80), person.uniform(55, 72)
    ellipse(canvas, (195, 128), (half_length, half_width), tone)
    stroke(canvas, [(240, 128), (330, 128 + person.normal(0, 8))], person.uniform(62, 86), tone)
    thickness, fan = person.uniform(19, 26), person.uniform(0.1, 0.3) + take.normal(0, 0.015)
    for place in (-1.5, -0.5, 0.5, 1.5):
        knuckle = np.array([215 - half_length + 5 * abs(place), 128 + place * half_width / 2.4])
        length = person.uniform(92, 118) - 12 * abs(place)
        stroke(
            canvas,
            [knuckle, knuckle + length * np.array([-np.cos(fan * place), np.sin(fan * place)])],
            thickness,
            tone,
        )
    stroke(
        canvas,
        [(215, 150 - half_width), (person.uniform(150, 200) + take.normal(0, 3), 20)],
        thickness + 5,
        tone,
    )
    for crease in (
        [(160, 100), (175, 150), (165, 178)],
        [(175, 82), (185, 130), (210, 172)],
        [(180, 80), (200, 135), (255, 125)],
    ):
        stroke(canvas, curve(*(crease + person.normal(0, 6, (3, 2)))), 2, 0.55 * tone)
    return photograph(canvas * (1 + 0.04 * texture(person, canvas.shape, 3)), take, shift=2.5, turn=1.5)


def veins(person: Generator, take: Generator) -> Picture:
    """The vessels swell and shrink."""
    vessels = np.zeros((192, 256), np.uint8)
    swelling = take.uniform(0.8, 1.2)
    for _ in range(4):
        start, bend, end = person.uniform(10, 180, 3)
        trunk = curve((-10, start), (128, bend), (266, end))
        stroke(vessels, trunk, swelling * person.uniform(5, 9), 255)
        fork = trunk[person.integers(4, 20)]
        stroke(
            vessels,
            curve(fork, fork + person.normal(0, 30, 2), fork + person.normal(0, 60, 2)),
            4 * swelling,
            200,
        )
    tissue = 160 + 5 * texture(person, vessels.shape, 18) + 3 * texture(take, vessels.shape, 18)
    return photograph(tissue - 0.25 * blur(vessels, 3.5), take, shift=3, turn=2, light=0.04)
