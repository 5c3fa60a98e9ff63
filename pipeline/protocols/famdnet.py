"""FAMDnet's protocol, with its five tables and two figures."""

from functools import partial
from typing import Annotated, Literal

from pydantic import Field

from ..core.section import AnyCase, Blocks, Section, Share
from .profiles import MINIATURE_RECIPE, SHORT_COSINE
from .protocol import Paper, Values
from .tables import QUALITIES, CellSpec, Figure, Table, TableContext, TableOrFigure


class Options(Section):
    n_filters: int = Field(default=4, ge=1, le=64)
    streams: Annotated[Literal["both", "rgb", "frequency"], AnyCase] = "both"
    fusion: bool = True
    simam: bool = True
    n_stacks: Blocks | None = None
    backbone: str | None = None
    input_size: int | None = Field(default=None, ge=64, le=1024, multiple_of=32)
    dropout: Share | None = None
    drop_path: Share | None = None
    pretrained: bool | str | None = None


# docs/training.md says which of these values the paper states.
RECIPE = {
    "epochs": 30,
    "batch_size": 8,
    "learning_rate": 1e-4,
    "schedule": "step",
    "rate_stages": 6,
    "rate_factor": 0.1,
    "flip_probability": 0.5,
    "jpeg_probability": 0.5,
}
# B4's pretrained weights are three times as large as B0's or a ViT's, and so need larger steps.
QUICK_RECIPE = {
    **SHORT_COSINE,
    "epochs": 5,
    "batch_size": 16,
    "learning_rate": 1e-3,
    "jpeg_probability": 0.15,
}
DEMO_RECIPE = {**MINIATURE_RECIPE, "jpeg_probability": 0}

BASE = CellSpec(protocol="famdnet", percent=True)
METRICS = {"ACC": "balanced_accuracy", "AUC": "auc"}
ABLATIONS = [
    (label, CellSpec(options={"streams": streams, "fusion": fusion, "simam": simam}))
    for label, streams, fusion, simam in (
        ("RGB+SimAM", "rgb", True, True),  # one stream leaves nothing to fuse
        ("Freq+SimAM", "frequency", True, True),
        ("RGB+Freq+SimAM", "both", False, True),
        ("RGB+Freq+Fusion", "both", True, False),
        ("RGB+Freq+Fusion+SimAM", "both", True, True),
    )
]
ABLATIONS[0][1]["options"]["n_filters"] = 4  # this row has no filter, so `n_filters` must not retrain it
BOTH_QUALITIES = [
    ("FAMDnet", CellSpec(every_seed=True)),
    ("FAMDnet", CellSpec(train_variant="lq", printed_method="")),
]
CHOICES = (
    "The paper does not define its ablations. Here RGB is the multiscale attention alone, Freq the dynamic "
    "filter alone, and without Fusion a 1x1 convolution joins the two."
)
CONTROL = (
    "Other methods are usually trained on the low quality that they are tested on, "
    "so a row trained on it stands beside the paper's protocol."
)


def _column(variant: str, metric: str) -> CellSpec:
    return CellSpec(variant=variant, metric=METRICS[metric], printed=(QUALITIES[variant], metric))


def _columns(variants: list[str], metrics: list[str]) -> dict[str, CellSpec]:
    return {f"{v.upper()} {metric} (%)": _column(v, metric) for v in variants for metric in metrics}


def declare(context: TableContext) -> dict[str, TableOrFigure]:
    table, figure = partial(Table, paper="FAMDnet"), partial(Figure, paper="FAMDnet")
    methods = context.methods_in_order("DF", "FS", "F2F", "NT")
    return {
        "famdnet_t1": table(
            "accuracy on each forgery method, in low quality",
            BASE | CellSpec(variant="lq", metric="balanced_accuracy"),
            BOTH_QUALITIES,
            {
                f"{title} ACC (%)": CellSpec(methods=[method], printed=(f"FF++ c40 {title}", "ACC"))
                for title, method in methods.items()
            }
            | {"Average (%)": CellSpec(methods=list(methods.values()), printed=("FF++ c40 average", "ACC"))},
            notes=["One model is trained on all methods. Each is tested against all real frames.", CONTROL],
            number=1,
        ),
        "famdnet_t2": table(
            "low and high quality",
            BASE,
            BOTH_QUALITIES,
            _columns(["lq", "hq"], ["AUC", "ACC"]),
            notes=[CONTROL],
            number=2,
        ),
        "famdnet_t3": table(
            "other datasets",
            BASE | CellSpec(frames="draws", metric="auc"),
            [("FAMDnet", CellSpec())],
            {
                f"{title} AUC (%)": CellSpec(dataset=dataset, printed=(title, "AUC"))
                for dataset, title in (("celebdf", "Celeb-DF"), ("wilddeepfake", "WildDeepfake"))
            },
            notes=["Frames are drawn from the datasets' official test lists."],
            number=3,
        ),
        "famdnet_t4": table(
            "ablations", BASE, ABLATIONS, _columns(["hq", "lq"], ["ACC", "AUC"]), notes=[CHOICES], number=4
        ),
        "famdnet_t5": table(
            "number of dynamic filters, in low quality",
            BASE,
            [(f"{count} filters", CellSpec(options={"n_filters": count})) for count in (2, 4, 6, 8)],
            {f"{metric} (%)": _column("lq", metric) for metric in METRICS}
            | {"Parameters": CellSpec(metric="parameters", printed=("", "parameters"))},
            number=5,
        ),
        "famdnet_f5": figure(
            "feature maps after the last stack, as the mean magnitude of their channels",
            {label: BASE | spec | CellSpec(probe="feature_maps") for label, spec in ABLATIONS},
            drawing="feature_maps",
            number=5,
        ),
        "famdnet_f6": figure(
            "t-SNE of the pooled features, for each method against real frames",
            {"FAMDnet": BASE | CellSpec(probe="embedding_by_method")},
            drawing="embeddings",
            number=6,
        ),
    }


def adjust_recipe(spec: CellSpec, model: str, profile: str) -> Values:
    """Use the paper's learning rate for other networks than EfficientNets: a ViT fails at the quick one."""
    if profile == "quick" and model != "famdnet" and "efficientnet" not in model:
        return {"learning_rate": RECIPE["learning_rate"]}
    return {}


PAPER = Paper(
    title="FAMDnet",
    section="model",
    datasets=["ffpp"],
    view="320",
    frames={"frames_per_video": 270},
    reduced_frames={"quick": {"frames_per_video": 32}, "demo": {"frames_per_video": 32}},
    sampling={"train": {"balance": "repeat"}},
    recipe=RECIPE,
    reduced_recipes={"quick": QUICK_RECIPE, "demo": DEMO_RECIPE},
    options=Options,
    declare=declare,
    adjust_recipe=adjust_recipe,
)
