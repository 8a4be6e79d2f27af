"""The Fourier transform, cut short by its bounds, against convolution term by term."""

from functools import reduce

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rasch_engine.estimation.symmetric_functions import conditional
from rasch_engine.models.groups import ScoreGroups
from rasch_engine.models.item_sets import ItemSets
from rasch_engine.models.items import ItemModels, ItemParameters


def convolved(a, b):
    out = np.full(len(a) + len(b) - 1, -np.inf)
    for k, term in enumerate(b):
        out[k : k + len(a)] = np.logaddexp(out[k : k + len(a)], a + term)
    return out


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "tops", [[1] * 300, [4] * 60, [19] * 80, [200] * 5, [60] * 25, [1] * 50 + [100], [30, 30]]
)
def test_logs_and_expected_counts(tops, seed):
    rng, n = np.random.default_rng(seed), len(tops)
    steps = [np.linspace(-1, 1, m) * rng.uniform(0.5, 3) + rng.normal(0, 0.2, m) for m in tops]
    cumulative = np.concatenate([np.r_[0, np.cumsum(own - own.mean())] for own in steps])
    kinds = np.array(["dichotomous" if m == 1 else "partial_credit" for m in tops], object)
    models = ItemModels(np.arange(n).astype(object), kinds, np.array(tops), np.full(n, None))
    parameters = ItemParameters(models, rng.normal(size=n), cumulative)
    logs = np.split(-parameters.kernel[1], models.start[1:-1])
    scores = np.unique(np.r_[1, 2, rng.integers(1, sum(tops), 60), sum(tops) - 1])
    sets = ItemSets(np.array([0, n]), np.arange(n, dtype=np.int32))
    groups = ScoreGroups.of_scores(sets, np.zeros(len(scores), np.int32), scores)
    every = np.arange(len(cumulative))
    found = conditional(groups, np.ones(len(scores)), parameters, every, np.ones(len(every)))

    others = reduce(convolved, logs[:-1])
    gamma = convolved(others, logs[-1])
    assert_allclose(found.log_gamma, gamma[scores], rtol=0, atol=1e-8)
    rest = scores[:, None] - np.arange(tops[-1] + 1)
    joint = np.where((rest >= 0) & (rest < len(others)), others.take(rest, mode="clip"), -np.inf)
    chances = np.exp(joint + logs[-1] - gamma[scores, None])
    assert_allclose(found.expected[models.start[-2] :], chances.sum(axis=0), atol=1e-8)
