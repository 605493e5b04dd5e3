"""The strict base of every request, and validation errors in plain words."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from trial_ledger.errors import InvalidInput

SHOWN_PROBLEMS = 5
NOT_AN_OBJECT = ("model_type", "model_attributes_type")


class Request(BaseModel):
    """Refuses NaN, infinity and unknown fields, and names the nearest known one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_fields(cls, data: Any) -> Any:
        known = cls.__pydantic_fields__.keys()
        if isinstance(data, dict) and not data.keys() <= known:
            unknown = next(key for key in data if key not in known)
            raise ValueError(unknown_name("field", unknown, known))
        return data


class Answer(BaseModel):
    """What the ledger sends back. A client ignores the fields that a later server adds."""

    model_config = ConfigDict(defer_build=True)


class Problem(Answer):
    """Why a request was refused. Nothing of it was stored."""

    detail: str = Field(description="The cause and the remedy.")


def unknown_name(what: str, name: object, known: Iterable[str]) -> str:
    shown, choices = str(name)[:60], sorted(known)
    nearest = get_close_matches(shown.lower(), choices, n=1, cutoff=0.5)
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(choices)}."
    if what == "field" and "params" in choices:
        advice += " A strategy's own parameters go in `params`."
    return f"Unknown {what} {shown!r}. {advice}"


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's errors as sentences that start with the field. The input is never echoed."""
    sentences = []
    for error in list(errors)[:SHOWN_PROBLEMS]:
        field = ".".join(str(part)[:60] for part in error["loc"] if part not in ("body", "query", "path"))
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] == "string_pattern_mismatch":
            message = "Remove the control characters, such as NUL or a line break"
        elif (error["loc"] == ("body",) and error["type"] != "value_error") or error["type"] in NOT_AN_OBJECT:
            message = "Send a JSON object with named fields"
        elif error["type"] == "missing":
            message = "This is required. Add it"
        sentence = f"{field}: {message}" if field else message
        sentences.append(sentence if sentence.endswith((".", "?")) else f"{sentence}.")
    return " ".join(sentences).encode(errors="replace").decode()


def parse[Model: BaseModel](model: type[Model], data: object) -> Model:
    """`data` as a `model`, or InvalidInput that names the field."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InvalidInput(explain(error.errors(include_input=False, include_url=False))) from None
