"""The formulas alone. Each has a route of its own, so that Swagger UI shows its inputs."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import JSONResponse

from trial_ledger.api.bodies import JsonRoute, answer
from trial_ledger.api.dependencies import example
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.calc import FORMULAS, FeatureTest, FeatureTestIn, Formula, Input
from trial_ledger.services.calc import calculate, feature_test

router = APIRouter(prefix="/v1/calc", tags=["Formulas"], route_class=JsonRoute)

_NUMBERS = {"type": "array", "items": {"type": "number"}}
_SIGNAL = [1, -1, -1, 1, 1, -1, 1, -1, -1, 1, 1, -1]
_RETURNS = [0.012, -0.004, 0.001, 0.009, -0.002, -0.011, 0.015, 0.003, -0.008, 0.004, 0.007, -0.006]
_EXAMPLE = {"returns": [[each] for each in _RETURNS], "features": [[each] for each in _SIGNAL], "test": "all"}


def _parameter(name: str, spec: Input, formula: Formula) -> dict[str, Any]:
    schema: dict[str, Any] = (
        _NUMBERS if spec.is_list else {"type": "integer" if spec.kind is int else "number"}
    )
    if name == "method":
        schema = {"type": "string", "enum": list(formula.methods)}
    return {
        "name": name,
        "in": "query",
        "description": spec.help,
        "required": spec.default is ...,
        # Swagger UI would fill in a schema's default and pass over the example.
        "schema": schema,
        "example": formula.example[name],
    }


def _add_route(name: str, formula: Formula) -> None:
    def evaluate(request: Request) -> Response:
        return JSONResponse(calculate(name, request.query_params.multi_items()))

    kind = _NUMBERS if formula.gives_list else {"type": ["number", "null"]}
    outputs = {key: {**kind, "description": description} for key, description in formula.outputs.items()}
    result = {"application/json": {"schema": {"type": "object", "properties": outputs}}}
    router.get(
        f"/{name}",
        summary=formula.summary,
        description="\n".join(f"- `{key}`: {description}" for key, description in formula.outputs.items()),
        operation_id=name,
        responses={200: {"description": "The result.", "content": result}},
        openapi_extra={"parameters": [_parameter(*each, formula) for each in formula.inputs.items()]},
    )(evaluate)


for _name, _formula in FORMULAS.items():
    _add_route(_name, _formula)


@router.post("/hotelling_lawley", summary="Test whether features predict returns", response_model=FeatureTest)
def hotelling_lawley(request: Annotated[FeatureTestIn, Body(openapi_examples=example(_EXAMPLE))]) -> Response:
    """The Hotelling-Lawley test of a Sharpe ratio conditional on features. Nothing is stored."""
    return answer(feature_test(request))


@router.get("/{name}", include_in_schema=False)
def other_formula(name: str) -> Response:
    """Refuses, and names the nearest formula."""
    if name == "hotelling_lawley":
        raise InvalidInput("hotelling_lawley takes matrices. POST them as JSON to the same path.")
    return JSONResponse(calculate(name, []))
