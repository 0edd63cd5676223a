import os
import subprocess
import sys

SCORE_PRINTS = """
import logging
import numpy as np
import polytrait
from polytrait.matchers.pairing import FINGER

logging.basicConfig(level="INFO")
prints = [FINGER.extractor.extract([polytrait.draw("right-finger", n // 2, n % 2)]) for n in range(8)]
state = FINGER.scorer.fit(prints, np.arange(8), 0)
print(*FINGER.scorer.score(state, [[one] for one in prints]).ravel().tolist())
"""


def test_the_run_that_compiles_says_so_and_scores_to_the_last_bit_as_later_runs_do(tmp_path):
    command, settings = [sys.executable, "-c", SCORE_PRINTS], os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.run(command, env=settings, text=True, capture_output=True, check=True) for _ in range(2)
    )
    assert len(first.stdout.split()) == 64
    assert later.stdout == first.stdout
    assert (first.stderr.count("Compiling"), later.stderr) == (1, "")
