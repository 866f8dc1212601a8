"""The /admin routes: sources, dictionaries, single facts and backups."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, File, Query, Response, UploadFile
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from geoqa.app.access import AdminGate
from geoqa.app.admin_files import download, read_options, received
from geoqa.app.services import Services
from geoqa.app.tokens import admin_token
from geoqa.kg import backup, corrections, export
from geoqa.kg.check import Finding, check_source
from geoqa.kg.corrections import Changes, NewFact
from geoqa.kg.engine import Progress
from geoqa.kg.loads import Load, announced, running_loads
from geoqa.kg.manifest import Kind
from geoqa.kg.options import HELP, InputFile, ReadOptions
from geoqa.kg.readers.report import Report
from geoqa.kg.store import Listing

logger = logging.getLogger(__name__)

Options = Annotated[ReadOptions, Depends(read_options)]
DryRun = Annotated[bool, Query(description=HELP["dry_run"])]
Uploads = Annotated[list[UploadFile], File(description="One file, or several that belong together")]

# This only shows Swagger's Authorize button and padlocks. AdminGate does the checking, for every path under /admin.
bearer = HTTPBearer(auto_error=False, description="The admin token")


class FactBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    subject: str = Field(examples=["石英"])
    predicate: str = Field(examples=["产地"])
    object: str = Field(examples=["江苏东海"])
    subject_type: str = ""
    object_type: str = Field("", description="Makes the fact a relation")
    citation: str = ""

    def fact(self) -> NewFact:
        return NewFact(self.subject, self.predicate, self.object, self.subject_type, self.object_type, self.citation)


class CorrectionBody(FactBody):
    old: str | None = Field(None, description="The object to replace; needed only if there are several")


def mount_admin(app: FastAPI, services: Services) -> None:
    app.add_middleware(AdminGate, token=admin_token(services.settings))
    for routes in _sources, _dictionaries, _facts, _backups, _progress:
        app.include_router(routes(services), prefix="/admin", dependencies=[Depends(bearer)])


async def _load[T](
    services: Services, name: str, uploads: list[UploadFile], job: Callable[[list[InputFile], Progress], T]
) -> T:
    """Runs a job on the uploaded files, listed under /admin/progress until questions are answered with its result."""
    with announced(services.settings.data_dir, name, partial(logger.info, "Loading %r: %s, %d rows", name)) as progress:

        def run() -> T:
            with received(uploads) as files:
                result = job(files, progress)
            progress("indexing", 0)
            return result

        return await services.worker.change(run)


def _progress(services: Services) -> APIRouter:
    router = APIRouter(tags=["sources"])

    @router.get("/progress", summary="List the loads that are running, in any worker or command")
    def progress() -> dict[str, list[Load]]:
        return {"loads": running_loads(services.settings.data_dir)}

    return router


def _collection(services: Services, kind: Kind, plural: str) -> APIRouter:
    """What sources and dictionaries have in common."""
    router, store, worker = APIRouter(prefix=f"/{plural}", tags=[plural]), services.store, services.worker
    put = store.put_source if kind == "source" else store.put_dictionary

    @router.get("", summary=f"List the {plural}")
    def list_all(
        deleted: Annotated[bool, Query(description="Also those that can be restored")] = False,
    ) -> list[Listing]:
        return store.listing(kind, deleted=deleted)

    @router.put("/{name}", summary=f"Load a {kind}, or replace it whole")
    async def upload(name: str, file: Uploads, options: Options, dry_run: DryRun = False) -> Report:
        def load(files: list[InputFile], progress: Progress) -> Report:
            return put(name, files, options, dry_run=dry_run, progress=progress)

        return await _load(services, name, file, load)

    @router.delete("/{name}", summary=f"Delete a {kind}")
    async def delete(name: str, purge: Annotated[bool, Query(description=HELP["purge"])] = False) -> dict[str, object]:
        await worker.change(partial(store.delete, kind, name, purge=purge))
        return {"deleted": name, "restorable": not purge}

    @router.post("/{name}/restore", summary="Bring back the version that the last PUT or DELETE displaced")
    async def restore(name: str) -> dict[str, object]:
        await worker.change(partial(store.restore, kind, name))
        return {"restored": name}

    return router


def _sources(services: Services) -> APIRouter:
    store, worker = services.store, services.worker
    router = _collection(services, "source", "sources")

    @router.get("/{name}", summary="Export a source", response_class=Response)
    async def get_source(name: str, format: Annotated[str, Query(description=HELP["format"])] = "csv") -> Response:
        chosen = export.export_format(format)
        return await worker.run(
            lambda: download(partial(chosen.write, store.tables([name])[name]), name + chosen.suffix, chosen.media_type)
        )

    @router.get("/{name}/check", summary="List what is probably wrong in a source")
    async def check(name: str) -> list[Finding]:
        return await worker.run(partial(check_source, store, name))

    return router


def _dictionaries(services: Services) -> APIRouter:
    store, worker = services.store, services.worker
    router = _collection(services, "dictionary", "dictionaries")

    @router.get("/{name}", summary="Export a dictionary as TSV", response_class=Response)
    async def get_dictionary(name: str) -> Response:
        media_type = "text/tab-separated-values; charset=utf-8"
        return await worker.run(
            lambda: download(partial(export.write_dictionary, store.dictionary(name)), f"{name}.tsv", media_type)
        )

    return router


def _facts(services: Services) -> APIRouter:
    router, store, worker = APIRouter(prefix="/facts", tags=["facts"]), services.store, services.worker

    @router.get("", summary="List the facts that were added or withdrawn one at a time")
    async def list_changes() -> Changes:
        return await worker.run(partial(corrections.list_changes, store))

    @router.post("", summary="Add a fact")
    async def add_fact(body: FactBody) -> Changes:
        return await worker.change(partial(corrections.add_fact, store, body.fact()))

    @router.put("", summary="Correct a fact")
    async def correct_fact(body: CorrectionBody) -> Changes:
        return await worker.change(partial(corrections.correct_fact, store, body.fact(), body.old))

    @router.delete("", summary="Withdraw a fact, from one source or from all that state it")
    async def withdraw_fact(subject: str, predicate: str, object: str, source: str | None = None) -> Changes:
        return await worker.change(partial(corrections.withdraw_fact, store, (subject, predicate, object), source))

    return router


def _backups(services: Services) -> APIRouter:
    router, store, worker = APIRouter(prefix="/backup", tags=["backup"]), services.store, services.worker

    @router.get("", summary="Download everything", response_class=Response)
    async def get_backup() -> Response:
        return await worker.run(partial(download, partial(backup.write_backup, store), "geoqa.zip", "application/zip"))

    @router.put("", summary="Make the store hold what a backup holds")
    async def put_backup(file: UploadFile) -> dict[str, list[Listing]]:
        def load(files: list[InputFile], progress: Progress) -> dict[str, list[Listing]]:
            backup.restore_backup(store, files[0].path, progress)
            return {"sources": store.listing("source"), "dictionaries": store.listing("dictionary")}

        return await _load(services, "backup", [file], load)

    return router
