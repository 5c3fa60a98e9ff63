"""Speeding a learner's step up on this very device, and dropping whatever fails or changes its results."""

import gc
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils import get_total_norm

from ..devices.compiling import compile_targets, compiling
from ..devices.graphs import capture, on_device
from ..devices.memory import halve_until_it_fits
from ..devices.optional import Mismatch, optional
from ..weights import copy_to_cpu
from .learner import Learner, Step

VALIDATION_MEMORY = 0.1  # share of the GPU's free memory that training leaves alone
# A tuned step may differ by this share, plus this many times the noise that is measured.
TOLERANCE, NOISES = 0.05, 3
NUDGE = 0.01


class Tuning(NamedTuple):
    compiled: bool = False
    cuda_graph: bool = False


def tune(learner: Learner, images: Tensor, targets: Tensor) -> Tuning:
    """Find how many images fit at once, compile, and capture the graph. Leaves the state as it was."""
    runtime, trial, tuning = learner.runtime, Trial(learner, images, targets), Tuning()
    step = on_device(learner.eager_step, runtime)

    def fit(size: int) -> None:
        learner.micro_batch = size
        trial.take(step)

    gc.collect()
    torch.cuda.empty_cache()  # or an earlier run's memory would count as taken
    free = torch.cuda.mem_get_info()[0] if runtime.cuda else 0
    reserve = torch.empty(int(VALIDATION_MEMORY * free), dtype=torch.uint8, device=runtime.device)
    halve_until_it_fits(fit, learner.micro_batch)
    if runtime.tunes and (modules := compile_targets(learner.network)):
        # Compiled kernels round in other places, which can change a deep network's gradient by half.
        check = trial.checker(step, jitter=torch.finfo(getattr(torch, runtime.precision)).eps / 2)
        with optional("compiling"), compiling(modules, runtime.device):
            check(step)
            tuning = Tuning(compiled=True)
    if runtime.graphs:
        check = trial.checker(step)
        with optional("a CUDA graph"):
            # On another batch and at another rate than the check's, so that a frozen value shows.
            learner.set_schedule(number=1000, rate=0, mosaic=False)
            graph = capture(learner.eager_step, (255 - images, targets.roll(1, 0)), runtime)
            check(graph)
            step, tuning = graph, tuning._replace(cuda_graph=True)
    del reserve
    trial.reset()
    learner.restore(trial.start)
    learner.run = step
    return tuning


class Trial:
    """One step, taken again and again from the same state with the same random draws."""

    def __init__(self, learner: Learner, images: Tensor, targets: Tensor) -> None:
        self.learner, self.batch = learner, (images, targets)
        self.start = copy_to_cpu(learner.state())

    def reset(self) -> None:
        self.learner.restore(self.start)
        self.learner.loss_sums.zero_()
        # float16's first scale overflows on purpose. This also makes the scaler forget a step that failed.
        self.learner.scaler.update(1.0)

    def take(self, step: Step) -> None:
        self.reset()
        self._step(step)

    def checker(self, trusted: Step, jitter: float = 0) -> Callable[[Step], None]:
        """A function that raises Mismatch for a step that does not do what `trusted` does.

        The noise is how far a second trusted step differs, when each weight is off by about `jitter`.
        """
        expected = self._results(trusted)
        noise = _gaps(self._results(trusted, jitter), expected)

        def check(step: Step) -> None:
            for name, gap in _gaps(self._results(step), expected).items():
                # A limit of NaN means that the trusted step diverges, which the trainer reports.
                if not gap <= (limit := TOLERANCE + NOISES * noise[name]) and limit < float("inf"):
                    raise Mismatch(f"its {name} is {gap:.0%} off the plain step's, and may be {limit:.0%}.")

        return check

    def _step(self, step: Step) -> None:
        learner = self.learner
        learner.runtime.seed(0)
        learner.run = step
        learner.step(*self.batch, number=0, rate=learner.recipe.learning_rate, mosaic=True)

    def _results(self, step: Step, jitter: float = 0) -> dict[str, Tensor]:
        learner = self.learner
        parameters = list(learner.network.parameters())
        changing: dict[str, list[Tensor]] = {
            "update": [parameter.detach() for parameter in parameters],
            "change of batch statistics": [x for x in learner.network.buffers() if x.is_floating_point()],
            "change of the moving average": list(learner.eval_model.parameters())
            if learner.recipe.ema_decay
            else [],
        }
        self.reset()
        learner.runtime.seed(0)
        for weights in changing["update"]:
            # Layers that start at zero hide what lies behind them. AKConv's also put every point exactly
            # on a pixel, where rounding decides which neighbour the gradient points to.
            weights.add_(NUDGE * torch.randn_like(weights) * ~weights.any())
            weights.mul_(1 + jitter * torch.randn_like(weights))
        before = {name: [x.to("cpu", copy=True) for x in tensors] for name, tensors in changing.items()}
        self._step(step)
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        return {
            "loss": 1 + learner.loss_sums.cpu(),  # so that a loss near zero may differ by a little
            "gradient": torch.cat([gradient.cpu().flatten() for gradient in gradients]),
        } | {
            name: get_total_norm([x.cpu() - old for x, old in zip(tensors, before[name], strict=True)])
            for name, tensors in changing.items()
        }


def _gaps(results: dict[str, Tensor], expected: dict[str, Tensor]) -> dict[str, float]:
    return {
        name: float((results[name] - x).norm() / x.norm().clamp(min=1e-12)) for name, x in expected.items()
    }
