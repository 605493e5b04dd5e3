"""Fills the templates. They escape every value, and the policy would stop whatever slipped through."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import get_args

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from trial_ledger.render import words
from trial_ledger.render.figures import provenance, rule_evidence
from trial_ledger.render.listing import link
from trial_ledger.render.summary import judged_sharpe, outcome_of, trial_name
from trial_ledger.schemas.listing import ListedStatus

FIELD = re.compile(r"`([a-z_.]+)`")


def advice(text: str) -> Markup:
    """A remedy, with the fields that it names in backticks set as code."""
    return Markup(FIELD.sub(r"<code>\1</code>", str(escape(words.harmless(text)))))


_environment = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.globals.update(
    words=words,
    link=link,
    judged_sharpe=judged_sharpe,
    outcome_of=outcome_of,
    provenance=provenance,
    rule_evidence=rule_evidence,
    advice=advice,
    statuses=get_args(ListedStatus),
    trial_name=trial_name,
)


@cache
def styles() -> Markup:
    """Every rule is under the class `tl`, so that none reaches the rest of a notebook."""
    folder = files(__package__) / "templates"
    sheets = [(folder / f"{name}.css").read_text("utf-8") for name in ("report", "charts", "dashboard")]
    return Markup(" ".join("".join(sheets).split()))


@cache
def policy() -> str:
    """The Content-Security-Policy: no script, no request, and no style but ours."""
    digest = b64encode(sha256(styles().encode()).digest()).decode()
    allowed = f"style-src 'sha256-{digest}'; img-src data:; form-action 'self'"
    return f"default-src 'none'; base-uri 'none'; {allowed}"


def fill(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values, styles=styles(), policy=policy())
