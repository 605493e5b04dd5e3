"""Simulated histories, each reduced to its clues and to the gain that would have been right for it."""

import math
import pickle
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.calibration.recipes import RECIPES, recipe
from benchmarks.verdict.markets import Array
from benchmarks.verdict.measure import SKILL
from benchmarks.verdict.scenarios import AWKWARD, CORE, CORE_ADAPTIVE, FITTED, OPTUNA, SCENARIOS, SLOW
from trial_ledger.analysis.skill.clues import investigate
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.course import Clues
from trial_ledger.analysis.skill.field import Field
from trial_ledger.analysis.skill.obstacles import obstacle_in_returns
from trial_ledger.analysis.skill.odds import LEVEL, Odds
from trial_ledger.analysis.skill.survey import SAMPLE, Survey
from trial_ledger.settings import write_whole

_SEED = 7_001  # apart from those of the table
UNTESTABLE = -9


@dataclass(frozen=True)
class Search:
    name: str | int  # of a scenario, or the number of a recipe
    histories: int  # without skill; two thirds as many have it
    steered: bool
    weight: float
    strong: int = 0  # more histories, with several times the skill
    shuffled: bool = False
    percent: int = 100  # of its trials, after which it stops
    batches: int = 1  # of that many histories, each with a seed of its own


@dataclass(frozen=True)
class Sample:
    """Arrays have one row a history, and speak of its best trial."""

    search: Search
    names: list[str]
    clues: Array
    skill: Array
    t: Array
    true_t: Array
    passes_under: Array  # it passes the test if the gain is under this
    missed_under: Array  # and its interval lies above the truth if the gain is under this


def searches() -> Iterator[Search]:
    """Many recipes teach what searches have in common. The scenarios pin down the usual ones."""
    steered = CORE_ADAPTIVE | FITTED | OPTUNA
    for name in CORE | AWKWARD | steered:
        histories = 1_500 if name in CORE_ADAPTIVE else 330 if name in steered and name not in SLOW else 120
        weight, batches = (120, 1) if name in CORE else (30, 1 + (name in steered))
        yield Search(name, histories, name in steered, weight, histories // 20, batches=batches)
        if name in steered and name not in SLOW:
            yield Search(name, histories // 9, True, 12 if name in CORE else 3, shuffled=True)
            for percent in (35, 65):
                yield Search(name, histories // 6, True, 24 if name in CORE else 6, percent=percent)
    for number in range(RECIPES):
        drawn = recipe(number)
        long = drawn.trials > SAMPLE
        yield Search(number, 4 if drawn.steered and not long else 2, drawn.steered, 0.9, int(number % 4 == 0))


def kept(folder: Path, search: Search) -> Sample:
    """Simulated once, and then read from the folder."""
    file = folder / f"{search.name}-{search.percent}{'-shuffled' * search.shuffled}.pickle"
    if not file.exists():
        write_whole(file, [pickle.dumps(simulate(search))])
    return pickle.loads(file.read_bytes())


def simulate(search: Search) -> Sample:
    drawn = None if search.name in SCENARIOS else recipe(search.name)
    clues, rows = [], []
    for rng, skill in chain.from_iterable(_skills(search, batch) for batch in range(search.batches)):
        returns = drawn(rng, skill) if drawn else SCENARIOS[search.name](rng, skill).returns
        returns = returns[:, : -(-returns.shape[1] * search.percent // 100)]
        if reduced := _reduce(rng.permutation(returns, axis=1) if search.shuffled else returns):
            clues.append(reduced[0])
            rows.append((skill, *reduced[1:]))
    values = np.array([list(each.values()) for each in clues], np.float32)
    return Sample(
        search, list(clues[0]) if clues else [], values, *np.array(rows, np.float32).reshape(-1, 5).T
    )


def _skills(search: Search, batch: int) -> Iterator[tuple[Generator, float]]:
    """Strong edges keep a high score from being read as a sign of a long climb or a wide blend."""
    name = zlib.crc32(str(search.name).encode())
    seed = [_SEED + 1_000 * batch + 100 - search.percent, name, search.shuffled]
    usual, strong = np.random.default_rng(seed), np.random.default_rng([*seed, 1])
    edges = SKILL * usual.choice([1] * 7 + [2.2], -(-search.histories * 2 // 3))
    yield from ((usual, skill) for skill in [*[0] * search.histories, *edges])
    yield from ((strong, skill) for skill in SKILL * 2.5 * 4 ** strong.random(search.strong))


def _reduce(returns: Array) -> tuple[Clues, float, float, float, float] | None:
    columns = Columns(np.asfortranarray(returns.real))
    if columns.varies.sum() < 3:
        return None
    best = int(np.where(columns.varies, columns.sharpe, -np.inf).argmax())
    field = Field(columns, best, np.arange(returns.shape[1]))
    series = returns[~np.isnan(returns[:, best]), best]
    truth = series.imag.mean() / series.real.std() * math.sqrt(len(series) / field.shape.inflation)
    bar, most = np.quantile(field.draws(field.rivals, range(1)), [1 - LEVEL, 1 - LEVEL / 2])
    score = float(Odds(len(series), field.shape).score(np.array(field.t)))
    if obstacle_in_returns(field.series, field.shape.inflation):
        score = UNTESTABLE
    summed, spread = field.long_run
    clues = investigate(Survey(summed, field.trials, spread))[0]
    return clues, field.t, truth, score - bar, score - truth - most
