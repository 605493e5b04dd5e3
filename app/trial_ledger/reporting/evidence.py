"""What the entries of a ledger add up to, once every rule of counting is applied."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from trial_ledger.chain.entries import Entry
from trial_ledger.errors import InvalidInput, NotFound
from trial_ledger.reporting.trials import Indices, Mask, Trials, codes

Key = tuple[str | None, str]
"""A project and an id in it. A dataset's entries come from several projects."""

_CHUNK = 500


@dataclass(frozen=True)
class Tally:
    """What counts in one family, or in the whole project."""

    members: Indices  # positions in the evidence's trials, in the order in which they ran
    declared: int
    repeats: int
    budget: int | None  # the most trials that a plan allowed
    entries: list[Entry]  # those that are not trials, in the chain's order


@dataclass(frozen=True)
class Evidence:
    trials: Trials  # those that count, in the order in which they ran
    families: dict[str, Tally]  # in the order of names
    overall: Tally
    benchmarks: dict[str | None, Entry]  # each project's newest
    originals: dict[Key, str]  # for each re-run, the id of the trial that it repeats

    def find(self, trial: str) -> int:
        """Position of the trial with this id, or `project/id`. A re-run stands for its original."""
        project, _, rest = trial.partition("/")
        keys = [(each, trial) for each in dict.fromkeys(self.trials.project.tolist())]
        found = [position for key in keys for position in self._positions(key)]
        found = found or self._positions((project, rest))
        if not found:
            raise NotFound(f"No trial has the id {trial[:60]!r}. List the trials to find the candidate's id.")
        if len(found) > 1:
            raise InvalidInput(f"Several projects have a trial {trial!r}. Name the candidate as project/id.")
        return found[0]

    def _positions(self, key: Key) -> list[int]:
        matches: Mask = (self.trials.id == self.originals.get(key, key[1])) & (self.trials.project == key[0])
        return [int(position) for position in np.flatnonzero(matches)]


def gather(entries: Iterable[Entry]) -> Evidence:
    """Read entries, each project's in the order of its chain, without holding on to those of trials."""
    records: list[Entry] = []
    reruns: list[Entry] = []
    counted = _first_runs(entries, records, reruns)
    parts = [Trials.of(chunk) for chunk in iter(lambda: list(islice(counted, _CHUNK)), [])]
    trials = Trials.join([*parts, Trials.of([])])
    parts.clear()
    orphans, originals = _resolve_reruns(trials, reruns)
    if orphans:
        trials = Trials.join([trials, Trials.of(orphans)])
    order = np.lexsort((trials.seq, trials.ran_at))
    if (np.diff(order) < 0).any():
        trials = trials.take(order)

    former = _apply_corrections(trials, records, originals)
    repeats = Counter(entry["family"] for entry in reruns) - Counter(entry["family"] for entry in orphans)
    families = _tally_families(trials, former, records, repeats)
    declared = sum(each.declared for each in families.values())
    unspent = [
        max(own - len(each.members) - each.declared, 0)
        for each in families.values()
        if (own := _budget(record for record in each.entries if "family" in record))
    ]
    by_families = len(trials) + declared + sum(unspent) if unspent else 0
    budget = max(_budget(record for record in records if "family" not in record) or 0, by_families) or None
    return Evidence(
        trials=trials,
        families=families,
        overall=Tally(np.arange(len(trials)), declared, repeats.total(), budget, records),
        benchmarks={record.get("project"): record for record in records if record["kind"] == "benchmark"},
        originals=originals,
    )


def _first_runs(entries: Iterable[Entry], records: list[Entry], reruns: list[Entry]) -> Iterator[Entry]:
    for entry in entries:
        if entry["kind"] != "trial":
            records.append(entry)
        elif "repeat_of" in entry:
            reruns.append(entry)
        else:
            yield entry


def _locate(trials: Trials, wanted: set[Key]) -> dict[Key, int]:
    if not wanted:
        return {}
    keys = zip(trials.project.tolist(), trials.id.tolist(), strict=True)
    return {key: position for position, key in enumerate(keys) if key in wanted}


def _resolve_reruns(trials: Trials, reruns: list[Entry]) -> tuple[list[Entry], dict[Key, str]]:
    """A re-run counts after all if its original is not among the entries, as it ran on another dataset."""
    known = _locate(trials, {(entry.get("project"), entry["repeat_of"]) for entry in reruns})
    stand_ins: dict[Key, Entry] = {}
    originals: dict[Key, str] = {}
    for entry in reruns:
        key = (entry.get("project"), entry["repeat_of"])
        originals[key[0], entry["id"]] = key[1] if key in known else stand_ins.setdefault(key, entry)["id"]
    return list(stand_ins.values()), originals


def _apply_corrections(
    trials: Trials, records: list[Entry], originals: dict[Key, str]
) -> dict[str, set[int]]:
    """Mark withdrawals and moves in `trials`. Returns, for each family, the trials that have left it."""
    corrections = [record for record in records if record["kind"] in ("withdrawal", "move")]
    named: list[Key] = [(record.get("project"), record["trial"]) for record in corrections]
    keys = [(key[0], originals.get(key, key[1])) for key in named]
    positions = _locate(trials, set(keys))
    former: dict[str, set[int]] = defaultdict(set)
    for record, key in zip(corrections, keys, strict=True):
        if (position := positions.get(key)) is None:
            continue
        if record["kind"] == "withdrawal":
            trials.withdrawn[position] = True
        else:
            former[trials.family[position]].add(position)
            trials.family[position] = record["family"]
    return former


def _tally_families(
    trials: Trials, former: dict[str, set[int]], records: list[Entry], repeats: Counter[str]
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
    for record in records:
        if record["kind"] != "withdrawal":
            own[record.get("family") or homes.get((record.get("project"), record.get("selection")))].append(
                record
            )
    declared = Counter[str]()
    for record in records:
        if record["kind"] == "declaration":
            declared[record["family"]] += record["count"]
    return {
        name: Tally(
            members=members.get(name, groups[-1]),
            declared=declared[name],
            repeats=repeats[name],
            budget=_budget(own[name] + own[None]),
            entries=sorted(own[name] + own[None], key=lambda record: record["seq"]),
        )
        for name in sorted(members.keys() | declared.keys())
    }


def _budget(records: Iterable[Entry]) -> int | None:
    """The most trials that any of these plans allowed, so that a later plan never lowers the bar."""
    return max((plan.get("budget", 0) for plan in records if plan["kind"] == "plan"), default=0) or None
