"""trial-ledger report"""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trial_ledger.cli.options import AsJson, Project, Url
from trial_ledger.cli.waiting import spinner

if TYPE_CHECKING:
    from trial_ledger.schemas.report import Report

NOT_MET = 1


class Requirement(StrEnum):
    BEATS_LUCK = "beats_luck"


def report(
    project: Project,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report, with plots, as one page.")
    ] = None,
    require: Annotated[
        Requirement | None,
        typer.Option(help="Exit with 1 unless the project's verdict is this, and that of --family too."),
    ] = None,
    family: Annotated[str | None, typer.Option(metavar="NAME", help="Lead with this family.")] = None,
    candidate: Annotated[
        str | None, typer.Option(metavar="ID", help="Judge this trial in place of the best.")
    ] = None,
    target_sharpe: Annotated[
        float, typer.Option(metavar="SHARPE", help="The annualised Sharpe that years needed guard against.")
    ] = 1.0,
    k: Annotated[
        float | None,
        typer.Option(
            "--k", metavar="K", help="Return streams that the search amounted to. Default: estimated."
        ),
    ] = None,
    url: Url = None,
) -> None:
    """Say whether a project's best trial beats luck.

    \b
    Example:
      trial-ledger report momentum
      trial-ledger report momentum --html report.html --require beats_luck
    """
    from trial_ledger.cli.opening import for_reading
    from trial_ledger.render import words
    from trial_ledger.render.text import report_text

    options = {"family": family, "candidate": candidate, "target_sharpe": target_sharpe, "k": k}
    ledger = for_reading(project, url)
    with spinner("Computing the report"):
        if require:
            # It raises while a logged trial is missing from the count, which a gate must not pass over.
            ledger.flush()
        found = ledger.report(**options)
        if html:
            html.write_text(ledger.report_html(**options), encoding="utf-8")
    if as_json:
        # Escaped, so that no name can drive a terminal or be lost to its encoding.
        print(json.dumps(found.model_dump(mode="json"), indent=2))
    elif html:
        print(f"Wrote {words.harmless(str(html))}")
    else:
        print(report_text(found))
    if require and (shortfall := _shortfall(found, family, require)):
        print(words.harmless(shortfall), file=sys.stderr)
        raise typer.Exit(NOT_MET)


def _shortfall(found: Report, family: str | None, required: Requirement) -> str | None:
    """A family never passes alone, or splitting a search into families would open the gate."""
    verdicts = [("the family", each.verdict) for each in found.families if each.family == family]
    for whose, verdict in [*verdicts, ("the project", found.verdict)]:
        if verdict.outcome != required:
            return f"Required {required}, and the verdict on {whose} is {verdict.outcome}. {verdict.summary}"
    return None
