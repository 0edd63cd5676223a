"""Runs in the peers' environment: bob.measure's and pyeer's figures for one bob CSV file, in percent."""

import json
import sys
from collections import defaultdict
from csv import DictReader
from pathlib import Path

import bob.measure
import numpy as np
from bob.bio.base.score.load import cmc, split
from bob.measure.calibration import cllr
from pyeer.cmc_stats import get_cmc_curve
from pyeer.eer_info import get_eer_stats

vars(np)["float"] = float  # pyeer uses this alias, which numpy has dropped
path = sys.argv[1]
impostor, genuine = split(path)
stats = get_eer_stats(genuine, impostor)
searches = defaultdict(lambda: ([], []))
for row in DictReader(Path(path).read_text().splitlines()):
    mates, candidates = searches[row["probe_key"]]
    mates[:] = [row["probe_subject_id"]]
    candidates.append((row["bio_ref_subject_id"], float(row["score"])))
ranked = {key: (mates, sorted(own, key=lambda pair: -pair[1])) for key, (mates, own) in searches.items()}
figures = {
    "bob": [
        100 * bob.measure.eer(impostor, genuine),
        *(
            100 * bob.measure.farfrr(impostor, genuine, bob.measure.far_threshold(impostor, genuine, fmr))[1]
            for fmr in (0.01, 0.001, 0.0001)
        ),
        *(100 * np.array(bob.measure.cmc(cmc(path)))[[0, 4]]),
        cllr(impostor, genuine),
    ],
    "pyeer": [
        100 * value
        for value in (
            stats.eer,
            stats.fmr100,
            stats.fmr1000,
            stats.fmr10,
            *np.array(get_cmc_curve(ranked, 5))[[0, 4]],
        )
    ],
}
figures["pyeer"][3] = 100 * stats.fnmr[np.argmin(abs(stats.fmr - 0.0001))]  # as it finds the others
print(json.dumps(figures))
