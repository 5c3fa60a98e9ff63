"""FMSI's protocol, with its five tables and three figures."""

from functools import partial

from pydantic import Field

from ..core.section import Blocks, Channels, Section, Share
from .profiles import MINIATURE_RECIPE, SHORT_COSINE
from .protocol import Paper, Values
from .tables import QUALITIES, CellSpec, Figure, Table, TableContext, TableOrFigure


class Options(Section):
    sfa: bool = True
    hfc: bool = True
    mask_ratio: Share = 0.3
    mask_probability: float | None = Field(default=None, ge=0, le=1)
    sfa_blocks: list[Blocks] | None = None
    hfc_width: Channels | None = None
    backbone: str | None = None
    depth: Blocks | None = None
    input_size: int | None = Field(default=None, ge=32, le=1024, multiple_of=16)
    pretrained: bool | str | None = None


# docs/training.md says which of these values the paper states.
RECIPE = {
    "epochs": 60,
    "batch_size": 32,
    "balanced": True,
    "optimiser": "adamw",
    "learning_rate": 5e-4,
    "weight_decay": 0.05,
    "schedule": "cosine",
    "warmup_share": 1 / 60,
    "flip_probability": 0.5,
    # The paper gives no strengths. Blurred real faces look forged, so few are blurred.
    "degrade_probability": 0.1,
    "contrast": 0.2,
    "blur": 1.0,
}
QUICK_RECIPE = {**SHORT_COSINE, "epochs": 10, "pretrained_rate_share": 0.1}
# Whitened 16×16 patches let a ViT memorise its frames, and FMSI has a high-pass of its own.
DEMO_RECIPE = {
    **MINIATURE_RECIPE,
    "epochs": 4,
    "learning_rate": 5e-4,
    "whiten": False,
    "contrast": 0,
    "blur": 0,
}

BASE = CellSpec(protocol="fmsi", metric="auc", percent=True)
LOW = BASE | CellSpec(train_variant="lq", variant="lq")
ABLATIONS: list[tuple[str, CellSpec]] = [
    ("Baseline", CellSpec(options={"sfa": False, "hfc": False, "mask_ratio": 0.0})),
    ("Baseline+SFA", CellSpec(options={"sfa": True, "hfc": False, "mask_ratio": 0.0})),
    ("Baseline+FM", CellSpec(options={"sfa": False, "hfc": False})),
    ("Baseline+SFA+HFC", CellSpec(options={"sfa": True, "hfc": True, "mask_ratio": 0.0})),
    ("Baseline+SFA+HFC+FM", CellSpec(options={"sfa": True, "hfc": True})),
]
CHOICES = (
    "The paper gives no layer sizes, so the frequency stream's widths and the attention's places are ours. "
    "Without HFC, the attention reads patches of the log-amplitude spectrum."
)


def _columns(methods: dict[str, str]) -> dict[str, CellSpec]:
    return {
        f"{title} AUC (%)": CellSpec(methods=[method], printed=(f"FF++ c40 {title}", "AUC"))
        for title, method in methods.items()
    }


def declare(context: TableContext) -> dict[str, TableOrFigure]:
    table, figure = partial(Table, paper="FMSI", notes=[CHOICES]), partial(Figure, paper="FMSI")
    methods = context.methods_in_order("DF", "F2F", "FS", "NT")
    per_method = [
        CellSpec(train_method=method, printed_train=f"FF++ c40 {t}") for t, method in methods.items()
    ]
    source = list(methods.values())[:2][-1]  # Face2Face, or the second of the user's methods
    unseen = {title: method for title, method in methods.items() if method != source} or methods
    return {
        "fmsi_t1": table(
            "high and low quality",
            BASE,
            [("FMSI", CellSpec())],
            {
                f"{variant.upper()} AUC (%)": CellSpec(
                    train_variant=variant, variant=variant, printed=(name, "AUC")
                )
                for variant, name in QUALITIES.items()
            },
            notes=[CHOICES, "Each column's model is trained on that column's quality."],
            number=1,
        ),
        "fmsi_t2": table(
            "from one forgery method to the others, in low quality",
            LOW,
            [("FMSI", spec) for spec in per_method],
            _columns(methods),
            compare_rows=per_method,
            number=2,
        ),
        "fmsi_t3": table(
            "other datasets",
            BASE | CellSpec(train_variant="lq"),
            [("FMSI", CellSpec())],
            {
                f"{title} {metric} (%)": CellSpec(
                    dataset=dataset, metric=metric.lower(), printed=(title, metric)
                )
                for dataset, title in (("wilddeepfake", "WildDeepfake"), ("celebdf", "Celeb-DF"))
                for metric in ("AUC", "EER")
            },
            number=3,
        ),
        "fmsi_t4": table(
            "ablations", LOW | CellSpec(train_method=source), ABLATIONS, _columns(unseen), number=4
        ),
        "fmsi_t5": table(
            "share of the spectrum that is masked",
            LOW | CellSpec(train_method=source),
            [
                (f"mask ratio {r:.0%}", CellSpec(options={"mask_ratio": r}))
                for r in (0.15, 0.3, 0.45, 0.6, 0.75)
            ],
            _columns(dict(list(unseen.items())[:1])),
            number=5,
        ),
        "fmsi_f2": figure(
            "real and forged test faces, in both qualities",
            samples={variant.upper(): ("test", BASE | CellSpec(variant=variant)) for variant in QUALITIES},
            drawing="samples",
            number=2,
        ),
        "fmsi_f3": figure(
            "Grad-CAM of each face's true class, at the input of the last ViT block",
            {"FMSI": LOW | CellSpec(probe="grad_cam")},
            drawing="grad_cam",
            number=3,
        ),
        "fmsi_f4": figure(
            "t-SNE of the pooled features of test frames, as training goes on",
            {"FMSI": LOW | CellSpec(probe="embedding_by_epoch")},
            drawing="embeddings",
            number=4,
        ),
    }


def adjust_recipe(spec: CellSpec, model: str, profile: str) -> Values:
    """Keep snapshots after epochs 1, 10, 50 and 60 of 60, whose features Figure 4 shows.

    The run always keeps them, so that choosing the figure later retrains nothing.
    """
    if model == "fmsi" and spec.get("train_variant") == "lq" and not spec.get("train_method"):
        return {"snapshot_shares": (1 / 60, 10 / 60, 50 / 60, 1.0)}
    return {}


PAPER = Paper(
    title="FMSI",
    section="fmsi",
    datasets=["ffpp"],
    frames={"every": 5},
    recipe=RECIPE,
    reduced_recipes={"quick": QUICK_RECIPE, "demo": DEMO_RECIPE},
    options=Options,
    declare=declare,
    adjust_recipe=adjust_recipe,
)
