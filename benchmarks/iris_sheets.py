"""Contact sheets of the iris boundaries, to be judged by eye: the sets have no ground truth."""

import random
from pathlib import Path

from PIL import Image, ImageDraw

import polytrait
from polytrait.datasets.sources import read_source

TASKS = ("eye-utiris", "eye-utiris-colour", "iris-casia")
PICTURES, COLUMNS, CELL = 100, 10, (256, 224)


def draw_sheets(data: Path, output: Path) -> None:
    print("\nIris boundaries (target: right in 90% of each sheet)")
    for task in TASKS:
        samples = read_source(data / f"{task}.csv").samples
        chosen = random.Random(2018).sample(samples, min(PICTURES, len(samples)))
        sheet = Image.new("RGB", (COLUMNS * CELL[0], -(-len(chosen) // COLUMNS) * CELL[1]))
        for number, sample in enumerate(chosen):
            inspection = polytrait.inspect("iris", sample.origin, recipe="paper")
            views = {stage.name: stage.view for stage in inspection.stages}
            corner = number % COLUMNS * CELL[0], number // COLUMNS * CELL[1]
            sheet.paste(Image.fromarray(views.get("hough circles", views["mode compress"])), corner)
            ImageDraw.Draw(sheet).text(
                corner, f"{number + 1} {inspection.problem or ''}", "red", font_size=20
            )
        sheet.save(output / f"{task}.png")
        print(f"  {len(chosen)} pictures: {output / task}.png")
