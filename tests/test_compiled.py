import os
import subprocess
import sys

SCORE_PRINTS = """
import numpy as np
import polytrait
from polytrait.matchers.pairing import FINGER

prints = [FINGER.extractor.extract([polytrait.draw("right-finger", n // 2, n % 2)]) for n in range(8)]
state = FINGER.scorer.fit(prints, np.arange(8), 0)
print(*FINGER.scorer.score(state, [[one] for one in prints]).ravel().tolist())
"""


def test_the_run_that_compiles_scores_to_the_last_bit_as_later_runs_do(tmp_path):
    def scores():
        settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", SCORE_PRINTS], env=settings, text=True).split()

    first = scores()
    assert len(first) == 64
    assert list(tmp_path.rglob("*.nbc"))
    assert scores() == first
