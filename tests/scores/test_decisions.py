import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from polytrait.scores.decisions import UNKNOWN, Decisions, Share


@given(st.integers(0, 300), st.integers(0, 300).filter(bool))
def test_the_interval_is_wilsons(count, rest):
    expected = binomtest(count, count + rest).proportion_ci(method="wilson")
    assert Share(count, count + rest).interval == pytest.approx(
        (100 * expected.low, 100 * expected.high), abs=1e-4
    )


@pytest.mark.filterwarnings("ignore:A single label")
@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), min_size=1))
def test_counts_agree_with_scikit_learn(pairs):
    truth, answers = np.array(pairs).T
    decisions, labels = Decisions(truth, answers, truth == answers), [0, 1, 2, 3, UNKNOWN]
    matrix = decisions.confusion(4)
    assert np.array_equal(matrix, confusion_matrix(truth, answers, labels=labels))
    expected = precision_recall_fscore_support(truth, answers, labels=labels, zero_division=np.nan)[:3]
    np.testing.assert_allclose(decisions.per_person(4).T[1:], expected)
    assert decisions.cells(4) == [(*cell, matrix[*cell]) for cell in np.argwhere(matrix)]
    kinds = decisions.right, decisions.strangers_accepted, decisions.refused, decisions.misnamed
    assert sum(share.count for share in kinds) == len(pairs)
