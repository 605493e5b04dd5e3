"""Simulated research, and the rules' view of it without the cost of a verdict."""

from collections import Counter

import numpy as np

from tests.reporting.ledgers import Chain, weekdays
from trial_ledger.reporting.evidence import gather
from trial_ledger.reporting.family import assemble
from trial_ledger.reporting.rules.context import Context

DAYS = 1260
DAILY = 252**-0.5


def family_of(chain):
    return assemble(gather(chain.entries), "f", {}, chain.read, name="f")


def context_of(chain):
    return Context(gather(chain.entries), {}, chain.read, chained=True)


def chain_of(matrix, **keys):
    chain = Chain()
    chain.trials(matrix / 100, **keys)
    return chain


def correlated(generator, shape, rho):
    """Standard normal returns with correlation `rho` along the last axis."""
    common = generator.normal(size=(*shape[:-1], 1))
    return np.sqrt(1 - rho) * generator.normal(size=shape) + np.sqrt(rho) * common


def dated(periods, start="2015-01-05"):
    times = weekdays(periods, start)
    return {"timestamps": times, "start": times[0].item().isoformat(), "end": times[-1].item().isoformat()}


def rates(outcome, histories):
    """The share of simulated histories with each outcome. `pytest -s` shows them."""
    counts = Counter(outcome(np.random.default_rng(seed)) for seed in range(histories))
    shares = Counter({key: count / histories for key, count in counts.items()})
    print(dict(shares))
    return shares


def rule(chain, number, **options):
    return chain.report(**options).overall.rules[number - 1]
