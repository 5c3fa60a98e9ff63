"""A table of how well SpectraNet's two networks bear compression."""

import fakeline

TABLE = fakeline.Table(
    title="SpectraNet on compressed video",
    every={"protocol": "spectranet", "metric": "auc", "percent": True},
    rows={"Hybrid": {"options": {"fourier": True}}, "Backbone alone": {"options": {"fourier": False}}},
    columns={"HQ AUC (%)": {"variant": "hq"}, "LQ AUC (%)": {"variant": "lq"}},
)
