"""One optimiser step, the same on every device, and all the tensors that it changes."""

import math
from collections.abc import Callable, Iterable
from copy import deepcopy

import torch
from torch import Tensor, nn

from ...core.errors import InputError
from ...preprocess.degradations.batched import to_floats
from ..devices.runtime import Runtime
from ..methods import Method
from ..recipe import Recipe
from .optimiser import make_optimiser
from .tasks import task_for

EMA_RAMP = 2000  # steps; the average starts with a short memory, or it would hold on to the random start
Step = Callable[[Tensor, Tensor], None]  # from images and targets


class Learner:
    def __init__(
        self, network: nn.Module, recipe: Recipe, runtime: Runtime, method: Method | None = None
    ) -> None:
        self.recipe, self.runtime = recipe, runtime
        self.task = task_for(network, recipe, method)
        if method and method.trainable:
            _train_only(network, method.trainable(network))
        self.network = runtime.place(network).train()
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d) and recipe.batch_norm_momentum:
                module.momentum = recipe.batch_norm_momentum
        # What is validated and saved: the moving average, or else a copy. It is never compiled.
        self.eval_model = deepcopy(network).eval().requires_grad_(False)
        self.optimiser = make_optimiser(network, recipe, runtime)
        self.scaler = torch.GradScaler(runtime.device.type, enabled=runtime.precision == "float16")
        self.scaler.scale(torch.zeros((), device=runtime.device))  # creates its tensors
        self.loss_sums = torch.zeros(self.task.width, device=runtime.device)
        self.ema_decay = torch.zeros((), device=runtime.device)
        self.mosaic = torch.zeros((), dtype=torch.bool, device=runtime.device)
        self.micro_batch = min(recipe.batch_size, runtime.hardware.max_batch or recipe.batch_size)
        self.run: Step = self.eager_step  # until `tune` finds a faster one

    def step(self, images: Tensor, targets: Tensor, *, number: int, rate: float, mosaic: bool) -> None:
        """Learn from B×S×S×3 uint8 images on the host, without waiting for the device."""
        self.set_schedule(number=number, rate=rate, mosaic=mosaic)
        self.run(images, targets.pin_memory() if self.runtime.cuda else targets)

    def set_schedule(self, *, number: int, rate: float, mosaic: bool) -> None:
        """What changes from step to step is held in tensors, where a CUDA graph reads it afresh."""
        for group in self.optimiser.param_groups:
            group["lr"].fill_(rate * group["rate_share"])
        self.ema_decay.fill_(self.recipe.ema_decay * (1 - math.exp(-(number + 1) / EMA_RAMP)))
        self.mosaic.fill_(mosaic)

    def update_eval_model(self) -> None:
        if not self.recipe.ema_decay:
            self.eval_model.load_state_dict(self.network.state_dict())

    def state(self) -> dict[str, Tensor]:
        """The live tensors. Random state is not among them, since every step is seeded afresh."""
        state = {"loss_sums": self.loss_sums}
        state |= self.network.state_dict(prefix="network/")
        if self.recipe.ema_decay:
            state |= self.eval_model.state_dict(prefix="average/")
        for name, parameter in self.network.named_parameters():
            for key, tensor in self.optimiser.state.get(parameter, {}).items():
                state[f"optimiser/{name}/{key}"] = tensor
        if self.scaler.is_enabled():  # its state_dict() holds copies
            state |= {f"scaler/{key}": getattr(self.scaler, key) for key in ("_scale", "_growth_tracker")}
        return state

    def restore(self, saved: dict[str, Tensor]) -> None:
        """In place, because a graph knows tensors by their addresses."""
        for name, tensor in self.state().items():
            if name in saved or not name.startswith("scaler/"):  # the run may have begun in another precision
                tensor.copy_(saved[name])

    def eager_step(self, images: Tensor, targets: Tensor) -> None:
        recipe = self.recipe
        self.optimiser.zero_grad()
        for batch in zip(images.split(recipe.batch_size), targets.split(recipe.batch_size), strict=True):
            augmented = self.task.augment(to_floats(batch[0]), batch[1], self.mosaic)
            for part in zip(*(tensor.split(self.micro_batch) for tensor in augmented), strict=True):
                with self.runtime.autocast():
                    losses = self.task.losses(self.network, *part) * (len(part[0]) / len(images))
                self.scaler.scale(losses[0] * (len(images) if recipe.sum_gradients else 1)).backward()
                self.loss_sums += losses.detach()
        if recipe.clip_norm:
            self.scaler.unscale_(self.optimiser)
            nn.utils.clip_grad_norm_(self.network.parameters(), recipe.clip_norm)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        if recipe.ema_decay:
            average, current = _floats(self.eval_model), _floats(self.network)
            torch._foreach_sub_(average, current)
            torch._foreach_mul_(average, self.ema_decay)
            torch._foreach_add_(average, current)


def _train_only(network: nn.Module, parameters: Iterable[nn.Parameter]) -> None:
    chosen = set(parameters)
    if not chosen or not chosen <= set(network.parameters()):
        raise InputError("A method's `trainable` must return some of its network's parameters.")
    for parameter in network.parameters():
        parameter.requires_grad_(parameter in chosen)


def _floats(network: nn.Module) -> list[Tensor]:
    return [
        tensor.detach()
        for tensor in (*network.parameters(), *network.buffers())
        if tensor.is_floating_point()
    ]
