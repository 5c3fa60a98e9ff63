"""Check and time the whole GPU path beside a plain float32 loop: `python -m benchmarks.training`.

With CUDA it runs the full-size networks, compiled as in a long run. Elsewhere it runs the miniatures.
The images are drawn and the weights start random. It exits with 1 if a check fails or time runs out.
"""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from multiprocessing import TimeoutError, current_process, get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

import torch
from joblib import cpu_count
from torch import nn

from fakeline import models
from fakeline.pipeline.core.console import exit_on_input_error
from fakeline.pipeline.core.errors import first_line
from fakeline.pipeline.core.gpus import survey, usable
from fakeline.pipeline.engine.devices.hardware import Hardware
from fakeline.pipeline.engine.devices.runtime import Runtime
from fakeline.pipeline.engine.inference.predictor import Predictor
from fakeline.pipeline.engine.training.learner import Learner
from fakeline.pipeline.engine.training.tuning import tune

from .bench import FAILED, Bench, Row
from .detector import TRAINING_TARGETS, first_batch, measure_inference, measure_training, timed_recipe
from .drawn import draw_samples
from .safeguards import check_safeguards

MINUTES = 9
CLOSING_SECONDS = 15  # of them, for starting and for ending the processes
WARM_UP_BYTES = 19e9  # of a card, for one detector's step in half precision
SAFEGUARDS = "safeguards"
PARTS = (SAFEGUARDS, *TRAINING_TARGETS)


def measure(parts: Sequence[str], hardware: Hardware, minutes: float = MINUTES) -> Iterator[Row]:
    """Each part has a process of its own, so that one that fails or overruns spoils no other."""
    deadline = monotonic() + 60 * minutes - CLOSING_SECONDS
    gpus = usable(survey(hardware.device), cpu_will_do=False)
    full = bool(gpus)
    if full:
        hardware = hardware.model_copy(update={"device": gpus[0].device, "tune": hardware.tune is not False})
        yield Row(f"Full-size networks on {gpus[0].name}, synthetic images", f"torch {torch.__version__}")
    else:
        note = "**the GPU's targets are not measured**: there is no CUDA device"
        yield Row("Miniatures, synthetic images", f"torch {torch.__version__}", note=note)

    def outcomes(work: Callable[..., list[Row]], names: Sequence[str], processes: int) -> Iterator[Row]:
        with get_context("spawn").Pool(processes, _allow_children, maxtasksperchild=1) as pool:
            for name, result in [(name, pool.apply_async(work, (name, hardware, full))) for name in names]:
                try:
                    yield from result.get(max(deadline - monotonic(), 0))
                except TimeoutError:
                    again = "Compiled kernels are kept, so a second run gets further"
                    yield Row(name, f"not done in {minutes:g} minutes", note=f"{FAILED}. {again}")
                except Exception as error:
                    yield Row(name, type(error).__name__, note=f"{FAILED}: {first_line(error)}")

    detectors = [name for name in parts if name != SAFEGUARDS]
    together = min(
        len(detectors), cpu_count(), int(gpus[0].memory // WARM_UP_BYTES) if full else len(detectors)
    )
    if hardware.tune and together > 1:  # compiling is most of the time, and is work for the CPU
        yield from outcomes(_fill_compile_cache, detectors, together)
    yield from outcomes(_measure_part, parts, 1)


def _allow_children() -> None:
    """The plain loop's DataLoader has workers of its own."""
    current_process().daemon = False


def _builder(name: str, full: bool) -> Callable[..., nn.Module]:
    if not full:
        torch.set_num_threads(1)  # as the pipeline runs miniatures
    return partial(models.create, name, **{} if full else models.miniature(name))


def _fill_compile_cache(name: str, hardware: Hardware, full: bool) -> list[Row]:
    runtime = Runtime(hardware.model_copy(update={"cuda_graphs": False}), 0)
    with TemporaryDirectory() as folder, runtime.active():
        torch.backends.cudnn.benchmark = False  # its findings would end with this process
        learner = Learner(_builder(name, full)(), timed_recipe(name, full), runtime)
        samples = draw_samples(Path(folder), models.view(name), 8)
        tune(learner, *first_batch(learner, samples))
        Predictor(_builder(name, full)(), runtime).logits(samples)
    return []


def _measure_part(part: str, hardware: Hardware, full: bool) -> list[Row]:
    name = "famdnet" if part == SAFEGUARDS else part
    build = _builder(name, full)
    if full:
        torch.cuda.set_device(hardware.device)  # for the plain loop
    with TemporaryDirectory() as folder:
        samples = draw_samples(Path(folder), models.view(name), 256 if full else 128)
        if part == SAFEGUARDS:
            return list(check_safeguards(samples, hardware))
        return [
            row
            for each in (measure_training, measure_inference)
            for row in each(name, build, samples, hardware, full)
        ]


def all_detectors(_: Bench) -> Iterator[Row]:
    return measure(PARTS, Hardware())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detectors", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--hardware", type=Hardware.model_validate_json, default="{}", help='JSON, such as {"tune": false}'
    )
    parser.add_argument("--minutes", type=float, default=MINUTES, help="when to give up")
    arguments = parser.parse_args()
    failed = False
    for row in measure(arguments.detectors, arguments.hardware, arguments.minutes):
        print(" | ".join(row), flush=True)
        failed |= FAILED in row.note
    sys.exit(failed)


if __name__ == "__main__":
    with exit_on_input_error():
        main()
