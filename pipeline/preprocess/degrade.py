"""The job that degrades one video's stored images."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ..core.files import digest
from ..core.guard import reset_stall_timer, stall_timer_paused
from ..shards.columns import SCENE, SCENE_BOX, VIEWS
from ..shards.packing import read_contents
from ..shards.reader import ShardReader
from ..shards.spool import Spool, VideoResult
from .degradations.kinds import degrader


@dataclass(frozen=True)
class DegradeJob:
    key: str
    work: float
    part: Path
    source_key: str
    kind: str
    amount: float
    seed: int
    expected_bytes: int = 0

    def run(self, spool: Spool) -> VideoResult:
        contents, reader = _open(self.part)
        position = pc.index(contents["key"], self.source_key).as_py()
        first_row = pc.sum(pc.list_value_length(contents["crops"][:position]), min_count=0).as_py()
        outcome = VideoResult(**contents.drop_columns("key").slice(position, 1).to_pylist()[0])
        with stall_timer_paused():  # a plug-in may import large libraries
            degrade = degrader(self.kind, self.amount)
        for row, crop in enumerate(outcome.crops, first_row):
            reset_stall_timer()
            crop["images"] = {}
            for view in VIEWS:
                if view != SCENE or crop[SCENE_BOX[0]] is not None:
                    image = reader[view].read(self.part.name, row)
                    seed = int(
                        digest(self.seed, self.source_key, crop["frame"], crop["track"], view)[:15], 16
                    )
                    crop["images"][view] = spool.add(degrade(image, seed))
        return outcome


@lru_cache(maxsize=8)
def _open(part: Path) -> tuple[pa.Table, dict[str, ShardReader]]:
    return read_contents(part), {view: ShardReader(part.parent, view) for view in VIEWS}
