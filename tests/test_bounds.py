"""Under `make bounds`: proof that the checks are on, for Sortal's own instructions too."""

import numpy as np
import pytest
from numba.core import config

from sortal.base.sparse import Rows
from sortal.index.spans import Spans
from sortal.learners.linear import LinearModel

pytestmark = pytest.mark.skipif(not config.BOUNDSCHECK, reason="runs under `make bounds`")

ROW = Rows.of_ones(np.array([1]), np.array([2]), 3)


@pytest.mark.parametrize(
    "stray",
    [
        ROW._replace(width=2).column_counts,
        Spans.end_to_end(np.zeros(15, np.uint8), np.array([3], np.int32)).hashes,
        lambda: LinearModel(np.zeros((5, 4), np.float32), np.zeros(4)).margins(ROW),
    ],
    ids=["index", "word", "lanes"],
)
def test_a_step_out_of_bounds_is_caught(stray):
    with pytest.raises(IndexError):
        stray()
