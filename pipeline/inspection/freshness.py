"""Whether an output still follows from the plans, by dvc.lock.

After a change to real data, the demo's outputs keep their names until their stages rerun.
"""

from pathlib import Path

from ..upkeep.record import Record
from ..upkeep.states import recorded_hashes


def outdated_stages(home: Path) -> set[str]:
    """By DVC's names, such as align@ffpp. Of a stage that DVC has never run, nothing is known."""
    record = Record.read(home)
    hashes = recorded_hashes(record, home)
    found = {
        stage
        for stage in record.stages
        if any(hashes.get(path) != md5 for path, md5 in record.inputs(stage).items())
    }
    while later := {
        stage
        for stage in record.stages.keys() - found
        if any(path.removeprefix("cache/") in found for path in record.inputs(stage))
    }:
        found |= later
    return {stage.replace("/", "@") for stage in found}
