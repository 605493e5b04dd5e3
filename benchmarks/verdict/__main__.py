"""Prints the verdict's error rates beside its peers', and exits 1 if a goal is missed."""

import argparse
import sys

from benchmarks.verdict import goals
from benchmarks.verdict.measure import Row, measure, spa_rates, watching_rate
from benchmarks.verdict.scenarios import CORE, GROUPS, SCENARIOS, SLOW, WATCHED

SLOW_SHARE = 5


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdict", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help="scenarios, `core` or `watching`; all if none"
    )
    parser.add_argument("--histories", type=int, default=1000, help="a cell; a fifth for slow searches")
    parser.add_argument("--spa", type=int, default=40, help="histories a cell for arch's SPA; 0 for none")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    names = {*(options.names or [*SCENARIOS, "watching"])}
    if unknown := names - {*SCENARIOS, "core", "watching"}:
        parser.error(f"Unknown name {min(unknown)!r}. Choose from: core, watching, {', '.join(SCENARIOS)}.")
    if "core" in names:
        names |= CORE.keys()

    rows = {}
    for title, group in GROUPS.items():
        if chosen := [name for name in group if name in names]:
            rows |= print_group(title, chosen, options)
    checks = goals.check(rows) if rows else []
    if "watching" in names:
        checks.append(print_watching(max(options.histories // 2, 1), options.seed))
    print_head("Goals", "Goal", "Measured", "Met")
    for goal in checks:
        print_row(goal.name, goal.measured, "yes" if goal.met else "no")
    sys.exit(not all(goal.met for goal in checks))


def print_group(title: str, names: list[str], options: argparse.Namespace) -> dict[str, Row]:
    with_spa = options.spa and names[0] in CORE
    peers = ["Deflated Sharpe", *(["SPA"] if with_spa else [])]
    print_head(title, "Search", *peers, "Verdict", "Ceiling", "Interval covers")
    rows = {}
    for name in names:
        count = max(options.histories // SLOW_SHARE, 1) if name in SLOW else options.histories
        row = rows[name] = measure(name, count, options.seed)
        spa = [str(spa_rates(name, options.spa, options.seed))] if with_spa else []
        label = f"`{name}`" + (f" ({count})" if name in SLOW else "")
        print_row(
            label, str(row.deflated), *spa, str(row.verdict), f"{row.ceiling:.0%}", f"{row.covered:.1%}"
        )
    return rows


def print_watching(count: int, seed: int) -> goals.Goal:
    print_head(f"False alarms of watching ({count})", "Search", "Without a budget", "With a budget")
    planned = {}
    for name in WATCHED:
        free, planned[name] = (watching_rate(name, count, seed, planned=each) for each in (False, True))
        print_row(f"`{name}`", f"{free:.1%}", f"{planned[name]:.1%}")
    return goals.at_level(
        "Watching under a budget: false alarms at most 5%", planned, dict.fromkeys(planned, count)
    )


def print_head(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
