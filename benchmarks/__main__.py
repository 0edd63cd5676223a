"""Print each figure beside its target. Reports and contact sheets go to a temporary folder."""

import os
import platform
import tempfile
from pathlib import Path

import polytrait
from benchmarks.accuracy import measure_accuracy
from benchmarks.iris_sheets import draw_sheets
from benchmarks.speed import measure_speed

# Outside the checkout: what is made from the research data may not be passed on.
output = Path(tempfile.mkdtemp(prefix="polytrait-bench-"))
print(f"Polytrait {polytrait.__version__}, Python {platform.python_version()}, {os.cpu_count()} cores")
print(f"Output: {output}")

if "POLYTRAIT_DATA" in os.environ:
    data = Path(os.environ["POLYTRAIT_DATA"])
    cohorts = [data / "cohort-20.csv", data / "cohort-100.csv"]
    print(
        "Stand-ins: Essex for FEI, infrared for colour UTIRIS, other people's right thumbs for left fingers,"
    )
    print("CEDAR for IAM, back-of-hand veins for wrist veins.")
    draw_sheets(data, output)
else:
    print("POLYTRAIT_DATA is not set, so this is SYNTHETIC data: small pictures, and no real accuracy.")
    cohorts = [polytrait.synthesise(output / "synthetic", people=20, attempts=3)]

for manifest in cohorts:
    measure_speed(manifest, output)
    measure_accuracy(manifest, output)
print("\nTargets on cohort-20: rank-1 of at least 90%; train under 120 s and 2 GB; a loaded identification")
print("under 0.5 s; --help under 0.3 s. Right decisions stand beside the paper's 98.89%.")
