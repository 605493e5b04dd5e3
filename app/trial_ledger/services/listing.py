"""Lists projects and trials."""

import math

import numpy as np

from trial_ledger.chain.entries import series_of
from trial_ledger.errors import InvalidInput, NotFound
from trial_ledger.schemas.listing import Project, ProjectList, Trial, TrialDetail, TrialPage, TrialQuery
from trial_ledger.schemas.values import MICROSECONDS
from trial_ledger.services.access import Caller
from trial_ledger.storage import listing, reader
from trial_ledger.storage.database import Database
from trial_ledger.storage.listing import Amended, Position
from trial_ledger.storage.rows import Stored


def require_head(database: Database, project: str) -> Stored:
    if head := reader.head(database, project):
        return head
    raise no_project(project)


def no_project(project: str) -> NotFound:
    return NotFound(f"There is no project {project!r}. Check its name, or log a trial to create it.")


def list_projects(database: Database, caller: Caller) -> ProjectList:
    projects = [
        Project(
            project=entry["project"],
            trials=entry["project_trials"],
            entries=entry["seq"],
            hash=hash,
            updated_at=entry["recorded_at"],
        )
        for entry, hash in reader.heads(database)
        if caller.may("read", entry["project"])
    ]
    return ProjectList(projects=sorted(projects, key=lambda project: project.project))


def amendments(database: Database, project: str, last: float = math.inf) -> Amended:
    amended = Amended()
    for entry, _ in reader.records(database, project):
        if entry["seq"] > last:
            break
        if entry["kind"] == "withdrawal":
            amended.withdrawn.add(entry["trial"])
        elif entry["kind"] == "move":
            amended.families[entry["trial"]] = entry["family"]
    return amended


def list_trials(database: Database, project: str, query: TrialQuery) -> TrialPage:
    amended = amendments(database, project)
    found = listing.page(database, project, query, amended, _position(query), query.limit + 1)
    if not found:
        require_head(database, project)
    trials = [Trial.model_validate(as_it_stands(item, amended)) for item in found[: query.limit]]
    more = len(found) > query.limit
    return TrialPage(
        trials=trials, next_cursor=f"{query.sort}_{trials[-1].sharpe}_{trials[-1].seq}" if more else None
    )


def get_trial(database: Database, project: str, id: str) -> TrialDetail:
    found = reader.entry(database, project, id)
    if found is None or found.entry["kind"] != "trial":
        require_head(database, project)
        raise NotFound(f"Project {project!r} has no trial {id!r}. Use the id in its receipt.")
    trial = as_it_stands(found, amendments(database, project))
    series = dict(reader.read_series(database, project, series_of(found.entry)))
    for key in {"returns", "benchmark"} & trial.keys():
        trial[key] = np.frombuffer(series[found.entry[key]]).tolist()
    if "timestamps" in trial:
        times = np.frombuffer(series[found.entry["timestamps"]], MICROSECONDS)
        whole = [unit for unit in ("D", "s") if (times == times.astype(f"M8[{unit}]")).all()]
        trial["timestamps"] = times.astype(f"M8[{whole[0] if whole else 'us'}]").astype(str).tolist()
    return TrialDetail.model_validate(trial)


def as_it_stands(item: Stored, amended: Amended) -> dict[str, object]:
    trial = {**item.entry, "hash": item.hash}
    first_run = trial.get("repeat_of", trial["id"])
    trial["family"] = amended.families.get(first_run, trial["family"])
    if first_run in amended.withdrawn:
        trial["status"] = "withdrawn"
    return trial


def _position(query: TrialQuery) -> Position | None:
    if query.cursor is None:
        return None
    try:
        sort, sharpe, seq = query.cursor.split("_")
        position = None if sharpe == "None" else float(sharpe), int(seq)
        if sort == query.sort and math.isfinite(position[0] or 0) and 0 < position[1] < 2**63:
            return position
    except ValueError:
        pass
    raise InvalidInput("cursor: Pass the `next_cursor` of the page before, unchanged and with the same sort.")
