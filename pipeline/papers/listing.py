"""All the declarations. To add a table, put it in a paper's module, or in a new one that is listed here."""

from . import beyond, famdnet, fmsi, spectranet, yolov9_arc
from .declaration import Exhibit, Scope

PAPERS = (famdnet, fmsi, yolov9_arc, spectranet, beyond)


def declare_all(scope: Scope) -> dict[str, Exhibit]:
    return {name: exhibit for paper in PAPERS for name, exhibit in paper.declare(scope).items()}
