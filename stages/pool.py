"""The workers that a preprocessing stage decodes with."""

from pipeline.workers import Pool

from .stage import Stage


def pool_of(stage: Stage) -> Pool:
    workspace = stage.workspace
    hardware = workspace.settings.hardware
    shared = [workspace.store, workspace.roots[stage.item]]
    return Pool(workspace.jobs, hardware.stall_seconds, scheduler=hardware.scheduler, shared=shared)
