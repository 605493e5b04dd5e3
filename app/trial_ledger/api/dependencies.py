"""What routes ask for: the services, the caller, and a project that the caller may reach."""

from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Path, Request

from trial_ledger.schemas.tokens import Role
from trial_ledger.schemas.values import ProjectName
from trial_ledger.services.access import Caller
from trial_ledger.services.ledger import Services
from trial_ledger.storage.database import Database

EXAMPLE_PROJECT = "example"


def example(value: object) -> dict[str, Any]:
    """For `openapi_examples`: what Swagger UI fills in."""
    return {"example": {"summary": "Example", "value": value}}


@dataclass(frozen=True, slots=True)
class Call:
    services: Services
    caller: Caller

    @property
    def database(self) -> Database:
        return self.services.database


@dataclass(frozen=True, slots=True)
class ProjectCall(Call):
    project: str


async def _call(request: Request) -> Call:
    return Call(request.app.state.services, request.scope["caller"])


def project_call(role: Role) -> Callable[..., Coroutine[Any, Any, ProjectCall]]:
    async def admit(
        request: Request,
        project: Annotated[
            ProjectName,
            Path(
                description="The project's name. Its first entry creates it.",
                openapi_examples=example(EXAMPLE_PROJECT),
            ),
        ],
    ) -> ProjectCall:
        caller: Caller = request.scope["caller"]
        caller.require(role, project)
        return ProjectCall(request.app.state.services, caller, project)

    return admit


AnyCall = Annotated[Call, Depends(_call)]
Reading = Annotated[ProjectCall, Depends(project_call("read"))]
Writing = Annotated[ProjectCall, Depends(project_call("write"))]
