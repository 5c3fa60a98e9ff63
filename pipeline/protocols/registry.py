"""All the declarations. To add a table, put it in a paper's module, or in a new one that is listed here."""

from . import beyond, famdnet, fmsi, spectranet, yolov9_arc
from .tables import TableOrFigure, TableContext

PAPERS = (famdnet, fmsi, yolov9_arc, spectranet, beyond)


def declare_all(context: TableContext) -> dict[str, TableOrFigure]:
    return {name: item for paper in PAPERS for name, item in paper.declare(context).items()}
