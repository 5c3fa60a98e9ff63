"""A protocol, and a table that trains under it and tests on every dataset that is set."""

import fakeline

PROTOCOL = fakeline.Protocol(
    title="Few frames",
    datasets=["ffpp"],
    frames={"frames_per_video": 8},
    recipe={"epochs": 10, "batch_size": 32, "learning_rate": 2e-4, "balanced": True, "flip_probability": 0.5},
    reduced_recipes={"demo": {"epochs": 2, "learning_rate": 2e-3}},
)


def table(context: fakeline.TableContext) -> fakeline.Table:
    return fakeline.Table(
        title="Video AUC (%) after training on eight frames of each video",
        every={"protocol": "few_frames", "metric": "video_auc", "percent": True},
        rows={"SpectraNet": {"model": "spectranet"}},
        columns={title: {"dataset": name} for name, title in context.datasets.items()},
    )


TABLE = table
