"""Import a file."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, File, Query, Request, Response, UploadFile
from fastapi.routing import APIRoute

from trial_ledger import limits
from trial_ledger.api.bodies import answer
from trial_ledger.api.dependencies import ProjectCall, Writing
from trial_ledger.errors import InvalidInput
from trial_ledger.importers import read_trials
from trial_ledger.schemas.files import ImportOptions, ImportResult
from trial_ledger.services import imports, recording
from trial_ledger.services.places import Places

# Reading a file takes many times its size. One that waits its turn lies on disk, and holds no thread.
_turns = CapacityLimiter(limits.CONCURRENT_UPLOADS)
_places = Places(limits.WAITING_UPLOADS, "uploads are waiting already, and this one was not imported")


class UploadRoute(APIRoute):
    """Refuses before the file is received. Only a whole file takes a place: a stalled one would keep it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            _places.require_room()
            return await handler(request)

        return handle


router = APIRouter(prefix="/v1/projects", tags=["Trials"], route_class=UploadRoute)


async def _only_the_file(request: Request) -> None:
    """An option sent as a form field, or a second file, would otherwise be dropped in silence."""
    form = await request.form()
    fields = [name for name, _ in form.multi_items()]
    if isinstance(form.get("file"), str):
        raise InvalidInput("file: It holds text, not a file. With curl, write an @: -F file=@results.csv.")
    if fields and fields != ["file"]:
        raise InvalidInput(
            "Send one form field, `file`. The family and the options go in the URL: ?family=sma."
        )


@router.post(
    "/{project}/imports",
    summary="Import a file of trials",
    status_code=201,
    response_model=ImportResult,
    responses={200: {"model": ImportResult, "description": "The ledger had every trial already."}},
    dependencies=[Depends(_only_the_file)],
)
async def import_file(
    call: Writing,
    options: Annotated[ImportOptions, Query()],
    file: Annotated[UploadFile, File(description="CSV, .xlsx, Parquet, MetaTrader 5 XML or .fthypt.")],
) -> Response:
    """Records what `trial-ledger import` would. Importing a file again adds no trial. Where a refusal
    names an option, such as `--date-order`, it is the parameter `date_order` here."""
    with _places.taken():
        result = await to_thread.run_sync(_record, call, options, file, limiter=_turns)
    return answer(result, 201 if result.new else 200)


def _record(call: ProjectCall, options: ImportOptions, file: UploadFile) -> ImportResult:
    imported = read_trials(file.file.read(), file.filename or "upload", options)
    return imports.record_file(
        imported,
        options,
        lambda batch: recording.record_trials(call.database, call.project, batch, call.caller.name).results,
    )
