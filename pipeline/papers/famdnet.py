"""FAMDnet's five tables and two figures."""

from functools import partial

from .declaration import QUALITIES, Ask, Exhibit, Figure, Scope, Table

BASE = Ask(protocol="famdnet", percent=True)
METRICS = {"ACC": "accuracy", "AUC": "auc"}
ABLATIONS = [
    (label, Ask(options={"streams": streams, "fusion": fusion, "simam": simam}))
    for label, streams, fusion, simam in (
        ("RGB+SimAM", "rgb", True, True),  # one stream leaves nothing to fuse
        ("Freq+SimAM", "frequency", True, True),
        ("RGB+Freq+SimAM", "both", False, True),
        ("RGB+Freq+Fusion", "both", True, False),
        ("RGB+Freq+Fusion+SimAM", "both", True, True),
    )
]
ABLATIONS[0][1]["options"]["n_filters"] = 4  # it has no filter, so that setting must not train it again
BOTH_QUALITIES = [("FAMDnet", Ask(every_seed=True)), ("FAMDnet", Ask(train_variant="lq", printed_method=""))]
CHOICES = (
    "The paper does not define its ablations. Here RGB is the multiscale attention alone, Freq the dynamic "
    "filter alone, and without Fusion a 1x1 convolution joins the two."
)
CONTROL = (
    "Other methods are usually trained on the low quality that they are tested on, "
    "so a row trained on it stands beside the paper's protocol."
)


def _column(variant: str, metric: str) -> Ask:
    return Ask(variant=variant, metric=METRICS[metric], printed=(QUALITIES[variant], metric))


def _columns(variants: list[str], metrics: list[str]) -> dict[str, Ask]:
    return {f"{v.upper()} {metric} (%)": _column(v, metric) for v in variants for metric in metrics}


def declare(scope: Scope) -> dict[str, Exhibit]:
    table, figure = partial(Table, paper="FAMDnet"), partial(Figure, paper="FAMDnet")
    methods = scope.methods_in_order("DF", "FS", "F2F", "NT")
    return {
        "famdnet_t1": table(
            "accuracy on each forgery method, in low quality",
            BASE | Ask(variant="lq", metric="accuracy"),
            BOTH_QUALITIES,
            {
                f"{title} ACC (%)": Ask(methods=[method], printed=(f"FF++ c40 {title}", "ACC"))
                for title, method in methods.items()
            }
            | {"Average (%)": Ask(methods=list(methods.values()), printed=("FF++ c40 average", "ACC"))},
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
            BASE | Ask(frames="draws", metric="auc"),
            [("FAMDnet", Ask())],
            {
                f"{title} AUC (%)": Ask(dataset=dataset, printed=(title, "AUC"))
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
            [(f"{count} filters", Ask(options={"n_filters": count})) for count in (2, 4, 6, 8)],
            {f"{metric} (%)": _column("lq", metric) for metric in METRICS}
            | {"Parameters": Ask(metric="parameters", printed=("", "parameters"))},
            number=5,
        ),
        "famdnet_f5": figure(
            "feature maps after the last stack, as the mean magnitude of their channels",
            {label: BASE | ask | Ask(probe="feature_maps") for label, ask in ABLATIONS},
            number=5,
        ),
        "famdnet_f6": figure(
            "t-SNE of the pooled features, for each method against real frames",
            {"FAMDnet": BASE | Ask(probe="embedding_by_method")},
            number=6,
        ),
    }
