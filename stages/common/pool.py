"""The workers that a preprocessing stage decodes with."""

from fakeline.pipeline.core.workers import Pool
from fakeline.pipeline.store.edits import same_code_check

from .stage import Stage


def pool_of(stage: Stage) -> Pool:
    workspace = stage.workspace
    hardware = workspace.settings.hardware
    shared = [workspace.store, workspace.roots[stage.item]]
    finds_faces = stage.name in ("align", "degrade") and not hardware.scheduler
    jobs = workspace.face_detector.workers(hardware.jobs) if finds_faces else workspace.jobs
    return Pool(
        jobs,
        hardware.stall_seconds,
        scheduler=hardware.scheduler,
        shared=shared,
        same_code=same_code_check(*stage.plan["entries"]),
    )
