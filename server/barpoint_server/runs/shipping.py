"""Getting a folder bot's code to a worker on another machine, which keeps it by its digest."""

import contextlib
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from barpoint_client.specs import BotSpec
from barpoint_referee.errors import InputError, quoted
from barpoint_server.bots.builds import is_folder
from barpoint_server.bots.cache import keep_archive, received_archive
from barpoint_server.bots.folders.source import read_source
from barpoint_server.scheduling.batch import Batch


def with_sources(batch: Batch, bots: Collection[str]) -> Batch:
    """The same batch, with the code of these bots too."""
    sources = dict(batch.sources)
    for spec in batch.specs:
        if spec.name in bots:
            source = read_source(spec.path)
            if source.digest != batch.digests[spec.name]:
                raise InputError(f"the code of {quoted(spec.name)} has changed since the run began")
            sources[spec.name] = source.pack()
    return replace(batch, sources=sources)


def find_bots(batch: Batch) -> tuple[Sequence[BotSpec], list[str]]:
    """On the worker: the batch's bots as they are found here, and the names of any that are not."""
    with contextlib.suppress(OSError):  # without a shared folder, the worker's own serves
        os.chdir(batch.folder)
    _check_code(batch)
    return (batch.specs, []) if batch.is_local else receive(batch)


def receive(batch: Batch) -> tuple[list[BotSpec], list[str]]:
    """Keep the code that came with a batch, and look for each folder among what is kept."""
    specs, missing = [], []
    for spec in batch.specs:
        if not is_folder(spec, batch.plan.sandbox):
            specs.append(spec)
            continue
        archive = received_archive(batch.digests[spec.name])
        if spec.name in batch.sources:
            keep_archive(batch.sources[spec.name], batch.digests[spec.name])
        if archive.exists():
            specs.append(spec.moved_to(archive))
        else:
            missing.append(spec.name)
    return specs, missing


def _check_code(batch: Batch) -> None:
    """So that a stale copy on a worker cannot play unnoticed."""
    for spec in batch.specs:
        if is_folder(spec, batch.plan.sandbox):  # it is found by its digest
            continue
        found = spec.entrant.digest
        if found != batch.digests.get(spec.name, found):
            fault = "differs from the one that the run began with" if found else "is missing"
            raise InputError(f"the code of {quoted(spec.text, 200)} in {Path.cwd()} {fault}")
