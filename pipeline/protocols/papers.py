"""The four papers, and finding a protocol by name."""

from ..core.errors import InputError
from ..core.notes import suggest
from ..core.plugins import load_plugin, plugin_names
from . import famdnet, fmsi, spectranet, yolov9_arc
from .protocol import Protocol

PAPERS = {
    "famdnet": famdnet.PAPER,
    "fmsi": fmsi.PAPER,
    "yolov9_arc": yolov9_arc.PAPER,
    "spectranet": spectranet.PAPER,
}
EXTRA = "extra"  # the stage that trains and scores everything that is not in a paper
DETECTOR_STAGES = (*PAPERS, EXTRA)
PAPER_DATASETS = ("ffpp", "celebdf", "dfdc", "wilddeepfake")  # the datasets that the papers train or test on
CLASSIFIERS, BOX_DETECTORS = "famdnet", "yolov9_arc"  # the protocols for rows that have none of their own


def find_protocol(name: str) -> Protocol:
    if found := PAPERS.get(name) or load_plugin(name, Protocol):
        return found
    raise InputError(f"There is no protocol {name}. {suggest(name, [*PAPERS, *plugin_names()])}")
