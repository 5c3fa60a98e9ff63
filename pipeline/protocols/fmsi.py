"""FMSI's five tables and three figures."""

from functools import partial

from .tables import QUALITIES, CellSpec, TableOrFigure, Figure, TableContext, Table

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
    per_method = [CellSpec(train_method=method, printed_train=f"FF++ c40 {t}") for t, method in methods.items()]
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
            open_rows=per_method,
            number=2,
        ),
        "fmsi_t3": table(
            "other datasets",
            BASE | CellSpec(train_variant="lq"),
            [("FMSI", CellSpec())],
            {
                f"{title} {metric} (%)": CellSpec(dataset=dataset, metric=metric.lower(), printed=(title, metric))
                for dataset, title in (("wilddeepfake", "WildDeepfake"), ("celebdf", "Celeb-DF"))
                for metric in ("AUC", "EER")
            },
            number=3,
        ),
        "fmsi_t4": table("ablations", LOW | CellSpec(train_method=source), ABLATIONS, _columns(unseen), number=4),
        "fmsi_t5": table(
            "share of the spectrum that is masked",
            LOW | CellSpec(train_method=source),
            [(f"mask ratio {r:.0%}", CellSpec(options={"mask_ratio": r})) for r in (0.15, 0.3, 0.45, 0.6, 0.75)],
            _columns(dict(list(unseen.items())[:1])),
            number=5,
        ),
        "fmsi_f2": figure(
            "real and forged test faces, in both qualities",
            samples={variant.upper(): ("test", BASE | CellSpec(variant=variant)) for variant in QUALITIES},
            number=2,
        ),
        "fmsi_f3": figure(
            "Grad-CAM of each face's true class, at the input of the last ViT block",
            {"FMSI": LOW | CellSpec(probe="grad_cam")},
            number=3,
        ),
        "fmsi_f4": figure(
            "t-SNE of the pooled features of test frames, as training goes on",
            {"FMSI": LOW | CellSpec(probe="embedding_by_epoch")},
            number=4,
        ),
    }
