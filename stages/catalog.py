"""List each dataset's videos with their labels, splits and content hashes."""

import shutil

from fakeline.pipeline.core.console import say
from fakeline.pipeline.core.files import write_json, write_text
from fakeline.pipeline.plan.workspace import Workspace
from fakeline.pipeline.store.locks import file_lock

from .common.stage import Stage, main


def run(stage: Stage) -> None:
    workspace = stage.workspace
    if workspace.synthetic:
        _write_demo(workspace)
    for name in set(stage.plan["listed"]).difference(stage.plan["datasets"]):
        write_text(stage.out / name / "notes.txt", "Not set in params.yaml.\n")
    sources, face_weights = {}, workspace.settings.faces.weights
    for name in stage.plan["datasets"]:
        source = workspace.sources[name]
        found = source.catalog()
        found.write(stage.out / name)
        say("\n  ".join([f"{name}: {found.videos['id'].nunique():,} videos.", *found.notes]))
        # Recorded so that a clone without the videos or the face detector's weights makes the same plans.
        for_clones = {
            "face_weights": {face_weights: workspace.face_detector.identity()} if face_weights else {},
            "retry": {work: workspace.faults(work) for work in (name, f"{name}-masks")},
        }
        source.save(found, **for_clones)
        sources[name] = source.settings | for_clones
    write_json(stage.out / "sources.json", sources)


def _write_demo(workspace: Workspace) -> None:
    """Generate the synthetic datasets that do not exist yet."""
    folder = workspace.demo_folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with file_lock(folder.with_suffix(".lock")):
        if missing := [root.name for root in workspace.roots.values() if not root.exists()]:
            from fakeline.pipeline.demo.generate import write_demo

            unfinished = folder.with_suffix(".unfinished")
            shutil.rmtree(unfinished, ignore_errors=True)
            write_demo(unfinished, datasets=missing, **workspace.settings.demo.given())
            folder.mkdir(exist_ok=True)
            for name in missing:
                (unfinished / name).rename(folder / name)
            unfinished.rmdir()


if __name__ == "__main__":
    main("catalog", run)
