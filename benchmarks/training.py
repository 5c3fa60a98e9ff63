"""Check and time the whole GPU path beside a plain float32 loop: `python -m benchmarks.training`.

With CUDA it runs the full-size networks, compiled as in a long run. Elsewhere it runs the miniatures.
The images are drawn and the weights start random. It exits with 1 if a check fails or time runs out.
"""

import argparse
import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import batched
from multiprocessing import TimeoutError, current_process, get_context
from multiprocessing.pool import AsyncResult
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from traceback import print_exception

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
PARTS = (*TRAINING_TARGETS, SAFEGUARDS)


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

    def outcome(name: str, result: AsyncResult) -> list[Row]:
        try:
            return result.get(max(deadline - monotonic(), 0))
        except TimeoutError:
            again = "Compiled kernels are kept, so a second run gets further"
            return [Row(name, f"not done in {minutes:g} minutes", note=f"{FAILED}. {again}")]
        except Exception as error:
            print_exception(error)
            return [Row(name, type(error).__name__, note=f"{FAILED}: {first_line(error)}")]

    # Warming up is most of the time, and is work for the CPU. So it is done side by side, and timing in turn.
    fitting = int(gpus[0].memory // WARM_UP_BYTES) if full else len(parts)
    together = max(min(cpu_count(), fitting), 1) if hardware.tune else 1
    for group in batched(sorted(parts, key=PARTS.index), together):
        with ExitStack() as stack:
            pools = {
                name: stack.enter_context(get_context("spawn").Pool(1, _allow_children)) for name in group
            }
            warming = {
                name: pools[name].apply_async(_warm_up, (name, hardware, full))
                for name in group
                if hardware.tune and name != SAFEGUARDS
            }
            warmed = {name: outcome(name, result) for name, result in warming.items()}
            for name, pool in pools.items():
                yield from warmed.get(name, [])
                yield from outcome(name, pool.apply_async(_measure_part, (name, hardware, full)))
                pool.close()
                if monotonic() < deadline:
                    pool.join()  # for its share of the card


def _allow_children() -> None:
    """The plain loop's DataLoader has workers of its own."""
    current_process().daemon = False


def _builder(name: str, full: bool) -> Callable[..., nn.Module]:
    if not full:
        torch.set_num_threads(1)  # as the pipeline runs miniatures
    return partial(models.create, name, **{} if full else models.miniature(name))


def _warm_up(name: str, hardware: Hardware, full: bool) -> list[Row]:
    """The process keeps the compiled blocks and cuDNN's findings, for any network of the same shapes."""
    runtime, build = Runtime(hardware.model_copy(update={"cuda_graphs": False}), 0), _builder(name, full)
    with TemporaryDirectory() as folder, runtime.active():
        samples, start = draw_samples(Path(folder), models.view(name), 8), monotonic()
        learner = Learner(build(), timed_recipe(name, full), runtime)
        tune(learner, *first_batch(learner, samples))
        tuned = monotonic()
        Predictor(build(), runtime).logits(samples)
    seconds = f"{tuned - start:.0f} s for training, {monotonic() - tuned:.0f} s for scoring"
    del learner
    gc.collect()
    torch.cuda.empty_cache()
    return [Row(f"Tuning {name}", seconds)]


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
