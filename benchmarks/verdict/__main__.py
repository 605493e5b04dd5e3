"""Prints the verdict's error rates beside its peers', and exits 1 if a goal is missed."""

import argparse
import sys
from concurrent.futures import Executor
from functools import partial

from benchmarks.verdict import goals
from benchmarks.verdict.measure import Row, measure, spa_rates, trap_outcomes, watching_rate
from benchmarks.verdict.scenarios import CORE, GROUPS, SCENARIOS, SLOW, TRAPS, WATCHED
from benchmarks.verdict.workers import workers

SETS = {"core": CORE, "traps": TRAPS, "watching": ["watching"]}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdict", description=__doc__)
    parser.add_argument("names", nargs="*", help="scenarios, `core`, `traps` or `watching`; all if none")
    parser.add_argument(
        "--histories", type=int, default=1000, help="a round in the core; others get half, slow ones a tenth"
    )
    parser.add_argument("--rounds", type=int, default=8, help="at most, for power that is near its goal")
    parser.add_argument("--spa", type=int, default=40, help="histories a cell for arch's SPA; 0 for none")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.names) - {*SETS, *SCENARIOS}:
        parser.error(f"Unknown name {min(unknown)!r}. Choose from: {', '.join([*SETS, *SCENARIOS])}.")
    if options.histories < 10 or options.rounds < 1:
        parser.error("Pass at least 10 histories and 1 round.")
    names = {name for each in options.names or [*SETS, *SCENARIOS] for name in SETS.get(each, [each])}

    rows = {}
    with workers() as pool:
        for title, group in GROUPS.items():
            if chosen := [name for name in group if name in names]:
                rows |= print_group(pool, title, chosen, options)
        checks = goals.check(rows) if rows else []
        if chosen := [name for name in TRAPS if name in names]:
            checks.append(print_traps(pool, chosen, options.histories // 2, options.seed))
        if "watching" in names:
            checks.append(print_watching(pool, options.histories // 4, options.seed))
    print_head("Goals", "Goal", "Measured", "Met")
    for goal in checks:
        print_row(goal.name, goal.measured, "yes" if goal.met else "no")
    sys.exit(not all(goal.met for goal in checks))


def print_group(pool: Executor, title: str, names: list[str], options: argparse.Namespace) -> dict[str, Row]:
    with_spa = options.spa and names[0] in CORE
    peers = ["Deflated Sharpe", *(["SPA"] if with_spa else [])]
    print_head(title, "Search", "Histories", *peers, "Verdict", "Ceiling", "Interval covers")
    counts = [options.histories // (1 if name in CORE else 10 if name in SLOW else 2) for name in names]
    found = pool.map(partial(measure, seed=options.seed, rounds=options.rounds), names, counts)
    spas = pool.map(partial(spa_rates, count=options.spa, seed=options.seed), names if with_spa else [])
    rows = {}
    for name, row in zip(names, found, strict=True):
        rows[name], spa = row, [str(next(spas))] if with_spa else []
        rates = str(row.deflated), *spa, str(row.verdict)
        print_row(f"`{name}`", f"{row.histories:,}", *rates, f"{row.ceiling:.0%}", f"{row.covered:.1%}")
    return rows


def print_traps(pool: Executor, names: list[str], count: int, seed: int) -> goals.Goal:
    print_head("Traps", "No skill", "`beats_luck`", "`cannot_tell`")
    alarms = {}
    for name, found in zip(
        names, pool.map(partial(trap_outcomes, count=count, seed=seed), names), strict=True
    ):
        alarms[name] = found["beats_luck"] / count
        print_row(f"`{name}`", f"{alarms[name]:.1%}", f"{found['cannot_tell'] / count:.0%}")
    return goals.at_level("Traps: false alarms at most 5% on each", alarms, dict.fromkeys(names, count))


def print_watching(pool: Executor, count: int, seed: int) -> goals.Goal:
    print_head("False alarms of watching", "Search", "Without a budget", "With a budget")
    rate = partial(watching_rate, count=count, seed=seed)
    free, budgeted = (pool.map(partial(rate, planned=each), WATCHED) for each in (False, True))
    planned = dict(zip(WATCHED, budgeted, strict=True))
    for name, without in zip(WATCHED, free, strict=True):
        print_row(f"`{name}`", f"{without:.1%}", f"{planned[name]:.1%}")
    return goals.at_level(
        "Watching under a budget: false alarms at most 5%", planned, dict.fromkeys(planned, count)
    )


def print_head(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
