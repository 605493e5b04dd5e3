"""The skill test on a matrix of returns."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from trial_ledger.analysis.domains import require
from trial_ledger.analysis.skill.columns import Columns, Indices
from trial_ledger.analysis.skill.field import Field
from trial_ledger.analysis.skill.obstacles import FEWEST_PERIODS, Obstacle, obstacle_in_returns
from trial_ledger.analysis.skill.odds import LEVEL, Odds
from trial_ledger.analysis.skill.views import Record, strongest_view
from trial_ledger.analysis.threads import one_thread

_CLOSE_CALL_BATCHES = 8
_CLOSE_CALL_CELLS = 40_000_000


@dataclass(frozen=True)
class SkillTest:
    """`p_value` is how often the same search, with no skill, does as well as the judged trial."""

    p_value: float
    search: Literal["fixed", "adaptive"]
    draws: int
    chasing_p_value: float | None  # None for fewer than three trials that vary, or copies of one
    subject: int | None  # the column that was judged; None if none can win, and then p is 1
    t: float
    odds: Odds
    obstacle: Obstacle | None = None  # why the judged trial can't be tested, and then p is 1


@one_thread()
def skill_test(returns: ArrayLike, *, search: str | None = None, unseen: float = 0) -> SkillTest:
    """Test whether the trial with the best Sharpe ratio has a true Sharpe above zero.

    `returns`, shape (periods, trials), holds excess returns with NaN where a trial has none, and its
    columns are in the order in which they ran. Flat, constant and ruined columns count and never win.
    `search="adaptive"` says that the search followed its results, which can only raise the bar; otherwise
    the evidence decides, even against `"fixed"`. `unseen` counts trials whose returns were not kept.

    White (2000), "A Reality Check for Data Snooping"; Hansen (2005), "A Test for Superior Predictive
    Ability". docs/verdict.md explains what is added to them.
    """
    require(search in (None, "fixed", "adaptive"), f"search is {search!r}. Pass fixed, adaptive or None.")
    require(0 <= unseen < math.inf, f"unseen is {unseen}. Pass a number of trials, zero or more.")
    columns = Columns(returns)
    may_win = columns.varies & ~columns.ruined
    if not may_win.any():
        return SkillTest(1.0, "fixed", 0, None, None, 0.0, Odds(len(columns.matrix)))
    subject = int(np.where(may_win, columns.sharpe, -np.inf).argmax())
    return judge_column(
        columns, subject, np.arange(len(may_win)), Record(search == "adaptive", unseen, lost=unseen)
    )


def judge_column(columns: Columns, subject: int, order: Indices, record: Record) -> SkillTest:
    """Judge one column that varies against all those in `order`, of which `record` speaks."""
    families = record.families
    kin = None if families is None else order[families == families[order == subject]]
    field = Field(columns, subject, order, kin)
    rivals, series, shape, t, scores = field.rivals, field.series, field.shape, field.t, field.best_scores
    unseen = record.unseen + len(order) - len(field.trials)
    families = None if families is None else families[columns.varies[order]]
    adaptation = strongest_view(field, replace(record, unseen=unseen, families=families))
    # To dodge a crash is a greater surprise than normal returns allow, and would pass for a sign of an edge.
    gain = max(adaptation.gain, adaptation.net_gain) if shape.crashes else adaptation.net_gain
    credit = adaptation.gain - gain

    if columns.stride > 1:
        # Summed into a few rows, brief trials would seem alike.
        unseen += int(np.sum(columns.count[rivals] < FEWEST_PERIODS * columns.stride))
    odds = Odds(len(series), shape, np.sort(scores), len(rivals), gain, unseen, credit=credit)
    if abs(odds.exceedance(t) - LEVEL) < 2.5 * math.sqrt(LEVEL * (1 - LEVEL) / len(scores)):
        batches = int(np.clip(_CLOSE_CALL_CELLS // (len(rivals) * columns.rows), 3, _CLOSE_CALL_BATCHES))
        odds = replace(odds, draws=np.sort([*scores, *field.draws(rivals, range(1, batches))]))
    obstacle = obstacle_in_returns(series, shape.inflation)
    return SkillTest(
        p_value=1.0 if obstacle else float(odds.exceedance(t)),
        search="adaptive" if record.adaptive or adaptation.evident else "fixed",
        draws=len(odds.draws),
        chasing_p_value=adaptation.chasing_p_value,
        subject=subject,
        t=t,
        odds=odds,
        obstacle=obstacle,
    )
