import numpy as np

from scorer import statistics


def test_a_clear_difference_stays_significant_among_many_systems():
    best, hopeless = np.tile([5.0, 10.0], (40, 1)), np.tile([0.0, 10.0], (40, 1))
    assert max(statistics.corrected_p(best, [hopeless] * 600)) < 0.05
