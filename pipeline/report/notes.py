"""The notes under a table, written from the records of what ran, not from the settings."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from ..engine.runs.specs import RunSpec, SampleSpec
from ..metrics.blocks import kruskal_wallis
from ..metrics.names import BLOCK_METRICS, COSTS
from ..plan.layout import IN_C23, TableLayout
from ..preprocess.degradations.kinds import VIDEO_CODEC
from ..protocols.papers import EXTRA
from ..sampling.rule import SamplingRule
from ..shards.columns import SCENE, SCENE_SIZE
from . import quoted
from .conditions import samples_behind
from .measure import block_maps, lacks_frames, measure
from .results import Results

OPTIMISERS = {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD"}


def notes_for(results: Results, table: TableLayout) -> list[str]:
    missing = {name for cell in table.cells for name in cell.needs}
    notes = [
        *(_remedy(results, name) for name in sorted(missing)),
        *table.notes,
        *_on_metrics(results, table),
        *_on_runs(results, table),
        *_on_face_crops(results, table),
        *_on_pictures(results, samples_behind(results, table.cells)),
        *quoted.remarks(table),
    ]
    return list(dict.fromkeys(notes))


def _remedy(results: Results, needed: str) -> str:
    name = needed.removesuffix(IN_C23)
    remedy = f"Set datasets.{name} in params.yaml" if name == needed else f"Add c23 or raw to datasets.{name}"
    return f"{remedy} to fill the cells that need {results.layout.titles[needed]}."


def data_notes(results: Results, table: TableLayout) -> list[str]:
    datasets = dict.fromkeys(name for sample in samples_behind(results, table.cells) for name in sample.rules)
    return [
        f"{results.layout.titles[name]}: {note}" for name in datasets for note in results.about(name)["notes"]
    ]


def _on_metrics(results: Results, table: TableLayout) -> Iterator[str]:
    metrics = {cell.metric for cell in table.cells if cell.repeats}
    if metrics & {"auc", "balanced_accuracy", "eer"}:
        yield "Metrics are per frame unless marked. Intervals are bootstrapped over source videos."
    if "balanced_accuracy" in metrics:
        balanced = "Balanced accuracy" if "accuracy" in metrics else "Accuracy"
        yield f"{balanced} takes the threshold 0.5 and weighs real and fake equally."
    for cell in table.cells:
        if (count := len(cell.repeats)) > 1:
            what = "seeds" if len({source.run for source in cell.sources}) > 1 else "draws of test frames"
            yield f"A cell with ± is the mean and the sample standard deviation over {count} {what}."
        if cell.metric in COSTS and cell.repeats and (cost := results.cost(cell.sources[0].run)):
            single = "Time is the median for one image, with NMS. " if "latency_ms" in metrics else ""
            yield f"{single}Timed on {cost['hardware']}, warm, with the images already on the device."
    compared = (cell for cell in table.cells if cell.metric in BLOCK_METRICS)
    sources = dict.fromkeys(s for cell in compared for s in cell.sources if not lacks_frames(results, s))
    if maps := [
        block_maps(results, source) for source in sources if not measure(results, source).skip_reason
    ]:
        yield (
            f"A sample is one model's mAP@0.5:0.95 on one of {len(maps[0])} disjoint blocks of the test set, "
            "each with both classes and whole source videos."
        )
    if len(maps) > 1:
        yield f"Kruskal-Wallis over all {len(maps)} models: p = {kruskal_wallis(maps):.3g}."


def _on_runs(results: Results, table: TableLayout) -> Iterator[str]:
    runs = [results.run(source.run) for cell in table.cells for source in cell.sources]
    for run in runs:
        if results.outside(run.name):
            yield "Scores from outside code cover our test videos with their own crops and their own frames."
        else:
            yield _recipe(results, run)
    if any(results.at_chance(run.name) for run in runs):
        yield (
            'A run "at chance" did not learn to tell real from fake, by its training loss or, for boxes, '
            "its validation AUC. Its numbers say nothing about the method."
        )
    trained = [run.name for run in runs if not (results.outside(run.name) or results.skip_reason(run.name))]
    versions = {pair for name in set(trained) for pair in results.record(name)["versions"].items()}
    for library, pairs in groupby(sorted(versions), key=itemgetter(0)):
        if len(used := [version for _, version in pairs]) > 1:
            yield f"The runs were trained with different versions of {library}: {', '.join(used)}."
    if any(run.stage == EXTRA and not results.outside(run.name) for run in runs) and table.paper:
        yield "The rows from `compare` are trained on one seed."


def _recipe(results: Results, run: RunSpec) -> str:
    recipe, rule = run.recipe, run.train.rule
    share = recipe.pretrained_rate_share
    slower = f" ({share * recipe.learning_rate:g} for the backbone)" if share != 1 else ""
    whose = f"{results.layout.protocol_titles[run.protocol]}'s protocol"
    whose += f", for {run.model}" * (run.stage == EXTRA or run.own_recipe)
    chosen_by = "mAP" if rule.scenes else "AUC"
    return (
        f"{whose}: {OPTIMISERS[recipe.optimiser]} at {recipe.learning_rate:g}"
        f"{slower}, {recipe.schedule} schedule, batch {recipe.batch_size}; the best of {recipe.epochs} "
        f"epochs by validation {chosen_by}{_frames(rule, 'training ', len(run.train.rules))}."
    )


def _frames(rule: SamplingRule, purpose: str, datasets: int) -> str:
    limits = [f"one frame in {rule.every}"] if rule.every > 1 else []
    limits += [f"{rule.frames_per_video} frames a video"] if rule.frames_per_video else []
    if rule.most:
        each = " a dataset" if datasets > 1 else ""
        limits.append(f"{rule.most[0]:,} real and {rule.most[1]:,} fake {purpose}frames{each}")
    return "; real faces only" * rule.real_only + (f"; at most {' and '.join(limits)}" if limits else "")


def _on_face_crops(results: Results, table: TableLayout) -> Iterator[str]:
    ours = [cell for cell in table.cells if not all(results.outside(source.run) for source in cell.sources)]
    for sample in samples_behind(results, ours):
        for name, rule in sample.rules.items():
            title, (crops, videos) = results.layout.titles[name], results.face_crops(sample, name)
            if crops and crops == videos:
                yield f"{title} is someone else's face crops, which are resized and not aligned as ours are."
            elif crops:
                yield (
                    f"In the {rule.split} split of {title}, {crops:,} of {videos:,} videos are someone "
                    f"else's face crops, only resized. To treat all alike, set datasets.{name}.cropped."
                )
    for cell in ours:
        runs = [results.run(source.run) for source in cell.sources if not results.outside(source.run)]
        for sample in samples_behind(results, [cell]) if any(run.view == SCENE for run in runs) else ():
            for name in sample.rules:
                if results.face_crops(sample, name)[0]:
                    yield (
                        f"Box detectors get the face crops of {results.layout.titles[name]} in place of "
                        f"whole frames, resized to {SCENE_SIZE} px, and the face's box is the whole crop."
                    )


def _on_pictures(results: Results, samples: list[SampleSpec]) -> Iterator[str]:
    for sample in samples:
        for name, rule in sample.rules.items():
            change = results.layout.variants.get(rule.variant)
            videos = results.listed(sample).query("dataset == @name and status != 'missing'")
            if change and change["kind"] != VIDEO_CODEC:
                yield f"{rule.variant.upper()} is the crops under {change['kind']} {change['amount']:g}."
            elif len(videos) and (videos["quality"].iloc[0] or change):
                quality, crf = videos["quality"].iloc[0], videos["crf"].max()
                files = f"the dataset's {quality} files" if quality else "the videos as given"
                encoded = f", re-encoded here with x264 at CRF {crf:g}" if videos["crf"].notna().any() else ""
                yield f"{results.layout.titles[name]} {rule.variant.upper()} is {files}{encoded}."
            if rule.most:
                drawn = f"{results.drawn(sample, name):,}" + " real" * rule.real_only
                yield f"{results.layout.titles[name]} gave {drawn} faces of its {rule.split} split."
            if rule.split == "test" and rule.most:
                balance = "Test frames are balanced" if rule.balance == "trim" else "Test frames are capped"
                limits = _frames(rule, "", len(sample.rules))
                yield f"{balance}{limits}. Videos that are not drawn count as not scored."
