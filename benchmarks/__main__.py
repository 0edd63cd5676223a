"""Print each figure beside its target. Name parts to run only those. Reports go to a temporary folder."""

import os
import platform
import sys
import tempfile
from functools import cache
from pathlib import Path

import polytrait
from benchmarks.accuracy import measure_accuracy
from benchmarks.decisions import Study, measure_cohort, measure_promise
from benchmarks.fusion import measure_fusion, measure_many_scores
from benchmarks.iris_sheets import draw_sheets
from benchmarks.living import measure_enrolment, measure_growth, measure_kills
from benchmarks.matchers import measure_matchers, measure_robustness
from benchmarks.peers import measure_against_peers
from benchmarks.pictures import measure_liveness, measure_merging
from benchmarks.scale import (
    measure_cascade,
    measure_cluster,
    measure_minority,
    measure_scale,
    measure_training,
)
from benchmarks.serving import measure_serving
from benchmarks.speed import measure_speed

# Outside the checkout: what is made from the research data may not be passed on.
output = Path(tempfile.mkdtemp(prefix="polytrait-bench-"))
print(f"Polytrait {polytrait.__version__}, Python {platform.python_version()}, {os.cpu_count()} cores")
print(f"Output: {output}")
study, real = cache(Study.of), {}

if "POLYTRAIT_DATA" in os.environ:
    data = Path(os.environ["POLYTRAIT_DATA"])
    cohorts = [data / "cohort-20.csv", data / "cohort-100.csv"]
    print(
        "Stand-ins: Essex for FEI, infrared for colour UTIRIS, other people's right thumbs for left fingers,"
    )
    print("CEDAR for IAM, back-of-hand veins for wrist veins.")
    real = {
        "matchers": lambda: measure_matchers(data, output),
        "robustness": lambda: measure_robustness(data, output),
        "peers": lambda: measure_against_peers(data, output),
        "promise": lambda: measure_promise(data),
        "growth": lambda: measure_growth(data, output),
        "fusion": lambda: measure_fusion(data, output),
        "liveness": lambda: measure_liveness(data, output),
        "merging": lambda: measure_merging(data, output),
        "cascade": lambda: measure_cascade(data),
        "minority": lambda: measure_minority(data),
        "sheets": lambda: draw_sheets(data, output),
    }
else:
    print("POLYTRAIT_DATA is not set, so this is SYNTHETIC data: small pictures, and no real accuracy.")
    cohorts = [polytrait.synthesise(output / "synthetic", people=20, attempts=3)]

parts = {
    "speed": lambda: [measure_speed(manifest, output) for manifest in cohorts],
    **real,
    "decisions": lambda: [measure_cohort(study(manifest), manifest.stem) for manifest in cohorts],
    "enrolment": lambda: measure_enrolment(study(cohorts[-1]), output),
    "scores": lambda: measure_many_scores(output),
    "scale": lambda: measure_scale(study(cohorts[-1]), cohorts[-1], output),
    "training": lambda: measure_training(output),
    "cluster": lambda: measure_cluster(cohorts[-1], output),
    "serving": lambda: measure_serving(cohorts[-1], output),
    "kills": lambda: measure_kills(output),
    "reproduction": lambda: [measure_accuracy(manifest, output) for manifest in cohorts],
}
if unknown := set(sys.argv[1:]) - parts.keys():
    sys.exit(f"unknown part {unknown.pop()}; choose from {', '.join(parts)}")
for name in sys.argv[1:] or parts:
    parts[name]()
