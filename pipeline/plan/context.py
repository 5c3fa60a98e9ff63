"""Builds the description of the workspace that table declarations receive."""

from collections import Counter

from ..core.section import is_score_file
from ..datasets.ffpp import METHODS_BY_TITLE
from ..engine.methods import find_method
from ..protocols.tables import TableContext
from .workspace import Workspace

MOST_METHODS = 4  # forgery methods in a table, which is as many as the papers show


def table_context(workspace: Workspace) -> TableContext:
    settings = workspace.settings
    return TableContext(
        datasets={name: workspace.title(name) for name in workspace.roots},
        train_on=workspace.train_on,
        training_data=workspace.training_data,
        methods=_commonest_methods(workspace) if workspace.train_on else dict(METHODS_BY_TITLE),
        variants=list(settings.variants),
        compare={
            name: not is_score_file(name) and find_method(name).finds_boxes for name in settings.compare
        },
    )


def _commonest_methods(workspace: Workspace) -> dict[str, str]:
    """Return the commonest forgery methods by title, or the single method "Fake" if none has a name."""
    counts = sum((workspace.sources[name].forgery_methods() for name in workspace.train_on), Counter[str]())
    commonest = sorted(counts, key=lambda method: (-counts[method], method))[:MOST_METHODS]
    return {method: method for method in sorted(commonest)} or {"Fake": ""}
