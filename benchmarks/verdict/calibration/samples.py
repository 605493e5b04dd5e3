"""Simulated histories, each reduced to its clues and to the gain that would have been right for it."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.verdict.calibration.recipes import RECIPES, recipe
from benchmarks.verdict.markets import Array
from benchmarks.verdict.measure import SKILL
from benchmarks.verdict.scenarios import AWKWARD, CORE, CORE_FIXED, FITTED, OPTUNA, SCENARIOS, SLOW
from trial_ledger.analysis.skill.clues import SAMPLE
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.odds import LEVEL
from trial_ledger.analysis.skill.test import judge_column

_SEED = 7_001  # apart from those of the table


@dataclass(frozen=True)
class Search:
    name: str | int  # of a scenario, or the number of a recipe
    histories: int  # without skill; half as many have it
    steered: bool
    weight: float


@dataclass(frozen=True)
class Sample:
    """Arrays have one row a history."""

    search: Search
    names: list[str]
    clues: Array
    skill: Array
    t: Array
    passes_under: Array  # the best trial passes the test if the gain is under this
    missed_under: Array  # and its interval lies above the truth if the gain is under this


def searches() -> Iterator[Search]:
    """Many recipes teach what searches have in common. The scenarios pin down the usual ones."""
    for name in [*CORE, *AWKWARD, *FITTED, *OPTUNA]:
        histories = 2_600 if name in CORE else 150 if name in SLOW else 400 if name in AWKWARD else 640
        yield Search(name, histories, name not in CORE_FIXED | AWKWARD, 60 if name in CORE else 15)
    for number in range(RECIPES):
        drawn = recipe(number)
        yield Search(number, 4 if drawn.trials > SAMPLE else 6, drawn.steered, 1)


def simulate(search: Search) -> Sample:
    rng = np.random.default_rng([_SEED, zlib.crc32(str(search.name).encode())])
    drawn = None if search.name in SCENARIOS else recipe(search.name)
    # A few strong edges keep a high score from being read as a sign of a long climb.
    skills = [*[0] * search.histories, *SKILL * rng.choice([1, 1, 1, 1, 1, 2.2], search.histories // 2)]
    clues, rows = [], []
    for skill in skills:
        returns = drawn(rng, skill) if drawn else SCENARIOS[search.name](rng, skill).returns
        columns = Columns(np.asfortranarray(returns.real))
        if columns.varies.sum() < 3:
            continue
        best = int(np.where(columns.varies, columns.sharpe, -np.inf).argmax())
        views = []
        test = judge_column(
            columns,
            best,
            np.arange(returns.shape[1]),
            gauge=lambda found, views=views: views.append(found) or 0,
        )
        clues.append(views[0])
        series = returns[~np.isnan(returns[:, best]), best]
        truth = series.imag.mean() / series.real.std() * math.sqrt(len(series) / test.odds.shape.inflation)
        bar, most = np.quantile(test.odds.draws, [1 - LEVEL, 1 - LEVEL / 2])
        score = -9 if test.obstacle else float(test.odds.score(np.array(test.t)))
        rows.append((skill, test.t, score - bar, score - truth - most))
    values = np.array([list(each.values()) for each in clues], np.float32)
    return Sample(
        search, list(clues[0]) if clues else [], values, *np.array(rows, np.float32).reshape(-1, 4).T
    )
