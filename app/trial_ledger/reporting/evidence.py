"""What the entries of a ledger add up to, once every rule of counting is applied."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import batched

import numpy as np

from trial_ledger.chain.entries import Entry
from trial_ledger.errors import InvalidInput, NotFound
from trial_ledger.reporting.trials import Indices, Trials, codes
from trial_ledger.schemas.remarks import Remark

Arrivals = dict[str | None, dict[str, int]]
"""By project and id, how many trials that count came before. A re-run has its original's number."""

_CHUNK = 500


@dataclass(frozen=True)
class Tally:
    """What counts in one family, or in the whole project."""

    members: Indices  # positions in the evidence's trials, in the order in which they ran
    declared: int
    repeats: int
    budget: int | None  # the most trials that a plan allowed
    entries: list[Entry]  # those that are not trials, in the chain's order
    unlabelled: int  # on a dataset, the trials of the same families that name none; they don't count here


@dataclass(frozen=True)
class Evidence:
    trials: Trials  # those that count, in the order in which they ran
    families: dict[str, Tally]  # in the order of names
    overall: Tally
    benchmarks: dict[str | None, Entry]  # each project's newest series, or else its newest rate
    idle_rates: set[str | None]  # projects whose newest benchmark is a rate that cancels against a series
    remarks: dict[int, Remark]  # on trials' own benchmarks, by position
    arrivals: Arrivals
    positions: Indices  # in `trials`, by arrival

    def find(self, trial: str) -> int:
        """Position of the trial with this id, or `project/id`. A re-run stands for its original."""
        project, _, rest = trial.partition("/")
        found = [ids[trial] for ids in self.arrivals.values() if trial in ids]
        if not found and rest in self.arrivals.get(project, ()):
            found = [self.arrivals[project][rest]]
        if not found:
            raise NotFound(f"No trial has the id {trial[:60]!r}. List the trials to find the candidate's id.")
        if len(found) > 1:
            raise InvalidInput(f"Several projects have a trial {trial!r}. Name the candidate as project/id.")
        return int(self.positions[found[0]])


def gather(entries: Iterable[Entry], unlabelled: Mapping[str, int] | None = None) -> Evidence:
    """Read entries, each project's in the order of its chain, without holding on to those of trials."""
    records: list[Entry] = []
    arrivals: Arrivals = defaultdict(dict)
    repeats = Counter[str]()
    remarks: dict[int, Remark] = {}
    counted = _noting_remarks(_first_runs(entries, records, arrivals, repeats), remarks)
    chunks = batched(counted, _CHUNK, strict=False)
    trials = Trials.join([*map(Trials.of, chunks), Trials.of([])])
    order = np.lexsort((trials.seq, trials.ran_at))
    if (np.diff(order) < 0).any():
        trials = trials.take(order)
    positions = np.argsort(order)

    records, idle_rates = _without_idle_rates(records)
    former = _apply_corrections(trials, records, arrivals, positions)
    unlabelled = Counter(unlabelled)
    families = _tally_families(trials, former, records, repeats, unlabelled)
    declared = sum(each.declared for each in families.values())
    budgets = largest_budgets(records)
    unspent = [
        max(budgets[name] - len(each.members) - each.declared, 0)
        for name, each in families.items()
        if budgets[name]
    ]
    budget = max(budgets[None], len(trials) + declared + sum(unspent) if unspent else 0) or None
    return Evidence(
        trials=trials,
        families=families,
        overall=Tally(np.arange(len(trials)), declared, repeats.total(), budget, records, unlabelled.total()),
        benchmarks={record.get("project"): record for record in records if record["kind"] == "benchmark"},
        idle_rates=idle_rates,
        remarks={int(positions[arrival]): remark for arrival, remark in remarks.items()},
        arrivals=arrivals,
        positions=positions,
    )


def _first_runs(
    entries: Iterable[Entry], records: list[Entry], arrivals: Arrivals, repeats: Counter[str]
) -> Iterator[Entry]:
    """Yield the trials that count, and note the other entries in the arguments."""
    count = 0
    for entry in entries:
        if entry["kind"] != "trial":
            records.append(entry)
            continue
        ids, original = arrivals[entry.get("project")], entry.get("repeat_of")
        if original in ids:
            ids[entry["id"]] = ids[original]
            repeats[entry["family"]] += 1
            continue
        # A re-run counts after all if its original is absent, having run on another dataset.
        ids[entry["id"]] = ids[original or entry["id"]] = count
        count += 1
        yield entry


def _noting_remarks(trials: Iterable[Entry], remarks: dict[int, Remark]) -> Iterator[Entry]:
    for arrival, trial in enumerate(trials):
        if "note" in trial and (remark := Remark.within(trial["note"])):
            remarks[arrival] = remark
        yield trial


def _without_idle_rates(records: list[Entry]) -> tuple[list[Entry], set[str | None]]:
    """A rate never replaces a series: it would come off both sides, and leave the excess as it is."""
    kept, with_series, idle = [], set[str | None](), set[str | None]()
    for record in records:
        project = record.get("project")
        if record["kind"] == "benchmark" and "returns" in record:
            with_series.add(project)
            idle.discard(project)
        elif record["kind"] == "benchmark" and project in with_series:
            idle.add(project)
            continue
        kept.append(record)
    return kept, idle


def _apply_corrections(
    trials: Trials, records: list[Entry], arrivals: Arrivals, positions: Indices
) -> dict[str, set[int]]:
    """Mark withdrawals and moves in `trials`. Returns, for each family, the trials that have left it."""
    former: dict[str, set[int]] = defaultdict(set)
    for record in records:
        ids = arrivals[record.get("project")]
        if record["kind"] not in ("withdrawal", "move") or record["trial"] not in ids:
            continue
        position = int(positions[ids[record["trial"]]])
        if record["kind"] == "withdrawal":
            trials.withdrawn[position] = True
        else:
            former[trials.family[position]].add(position)
            trials.family[position] = record["family"]
    return former


def _tally_families(
    trials: Trials,
    former: dict[str, set[int]],
    records: list[Entry],
    repeats: Counter[str],
    unlabelled: Counter[str],
) -> dict[str, Tally]:
    numbers, names = codes(trials.family)
    groups = np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum())
    members = dict(zip(names, groups, strict=False))
    for name, left in former.items():
        members[name] = np.union1d(members.get(name, groups[-1]), list(left))

    # An entry without a family is the whole project's, unless it continues a selection.
    homes = {
        (each.get("project"), each["id"]): each["family"] for each in records if each["kind"] == "selection"
    }
    own: dict[str | None, list[Entry]] = defaultdict(list)
    declared = Counter[str]()
    for record in records:
        if record["kind"] == "declaration":
            declared[record["family"]] += record["count"]
        if record["kind"] != "withdrawal":
            home = record.get("family") or homes.get((record.get("project"), record.get("selection")))
            own[home].append(record)
    budgets = largest_budgets(records)
    return {
        name: Tally(
            members=members.get(name, groups[-1]),
            declared=declared[name],
            repeats=repeats[name],
            budget=max(budgets[name], budgets[None]) or None,
            entries=sorted(own[name] + own[None], key=lambda record: record["seq"]),
            unlabelled=unlabelled[name],
        )
        for name in sorted(members.keys() | declared.keys())
    }


def largest_budgets(records: Iterable[Entry]) -> Counter[str | None]:
    """By family, or None for the project. A later plan never lowers the bar."""
    budgets = Counter[str | None]()
    for plan in records:
        if plan["kind"] == "plan" and plan.get("budget", 0) > budgets[plan.get("family")]:
            budgets[plan.get("family")] = plan["budget"]
    return budgets
