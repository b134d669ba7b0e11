"""The one trainer."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import jax
import numpy as np

from phytospec.aliases import Array, Floats, Indices
from phytospec.engine.jax_setup import set_up_jax
from phytospec.nn.catalogue import Architecture
from phytospec.nn.checkpoint import Checkpoint
from phytospec.nn.feed import Feed
from phytospec.nn.inference import run_network
from phytospec.nn.networks import build
from phytospec.nn.schedule import Schedule
from phytospec.nn.steps import Batches, State, first_state, measure, take_steps
from phytospec.nn.variables import LEARNED, Variables, values_of
from phytospec.progress import track

type Curves = dict[str, list[float]]

_log = logging.getLogger("phytospec")
_VALUES_PER_CALL = 1 << 24
_MOST_STEPS_PER_CALL = 64
_SETTLING_STEPS = 16


@dataclass(frozen=True)
class Lesson:
    """What there is to learn from. `targets` and `weights` have an entry for each row of `feed`."""

    feed: Feed
    targets: Array
    weights: Floats
    training: Indices
    validation: Indices


def _turned(images: Floats, rng: np.random.Generator) -> Floats:
    """The batch mirrored and, if it is square, turned, in one of the ways at random."""
    down, across, swap = rng.integers(2, size=3).tolist()
    images = images[:, :: 1 - 2 * down, :: 1 - 2 * across]
    return images.swapaxes(1, 2) if swap and images.shape[1] == images.shape[2] else images


@jax.jit
def _blend(kept: Variables, new: Variables, share: float) -> Variables:
    return jax.tree.map(lambda old, value: old * (1 - share) + value * share, kept, new)


class Trainer:
    def __init__(self, architecture: Architecture, lesson: Lesson, schedule: Schedule) -> None:
        set_up_jax()
        self._architecture, self._lesson, self._schedule = architecture, lesson, schedule
        self._size = min(schedule.batch_size, 1 << (len(lesson.training) - 1).bit_length())
        fitting = lesson.feed.rows_within(_VALUES_PER_CALL) // self._size
        self._steps = min(max(1, fitting), _MOST_STEPS_PER_CALL)
        if architecture.image:  # Room that is not used would still be copied to the device.
            needed = -(-len(lesson.training) // self._size)
            self._steps = min(self._steps, max(4, 1 << (needed - 1).bit_length()))
        self._learned = list(values_of(build(architecture), LEARNED))

    def train(
        self, given: Variables, rng: np.random.Generator, checkpoint: Checkpoint | None
    ) -> tuple[dict[str, Array], Curves]:
        """Return the weights and the curves. `given` are variables that the caller has settled."""
        schedule = self._schedule
        state = first_state(self._architecture, schedule.optimiser, rng)
        state.others.update(given)
        kept = {name: np.zeros_like(value) for name, value in self._weights(state).items()}
        curves: Curves = {}
        if checkpoint and (saved := checkpoint.load((state, kept))):
            (state, kept), notes = saved
            curves, rng.bit_generator.state = notes["curves"], notes["random"]
            _log.info("Training goes on from epoch %d.", len(curves["loss"]) + 1)
        watched = curves.setdefault(
            "validation_loss" if len(self._lesson.validation) else "loss", []
        )
        for _ in track(range(len(watched), schedule.epochs), "Training the network"):
            if schedule.stops_early(watched):
                break
            rate = schedule.rate_after(watched)
            state, scores = self._pass(state, self._batches(rng), rate)
            if not np.isfinite(scores["loss"]):
                raise ValueError("Training diverged. Lower the learning rate.")
            for name, value in (scores | self._validate(state) | {"learning_rate": rate}).items():
                curves.setdefault(name, []).append(value)
            if share := schedule.share_of_last(watched):
                kept = _blend(kept, self._weights(state), share)
            if checkpoint:
                notes = {"curves": curves, "random": rng.bit_generator.state}
                checkpoint.save_if_due((state, kept), notes)
        weights = self._settled(state, kept, rng)
        if checkpoint:
            checkpoint.remove()
        return {name: np.array(value) for name, value in weights.items()}, curves

    def _weights(self, state: State) -> Variables:
        variables = state.parameters | state.others
        return {name: variables[name] for name in self._learned}

    def _batches(self, rng: np.random.Generator) -> Iterator[tuple[Batches, int]]:
        """An epoch. Its last batch is filled up with rows that have come before."""
        lesson, size, steps = self._lesson, self._size, self._steps
        feed, before = lesson.feed, None
        for rows, values in feed.chunks(lesson.training, steps * size, rng):
            count, given = -(-len(rows) // size), len(rows)
            if given < steps * size:
                spare_rows, spare_values = before or (rows, values)
                extra = np.arange(count * size - given) % len(spare_rows)
                rows = np.resize(np.concatenate([rows, spare_rows[extra]]), steps * size)
                filled = np.empty((steps * size, feed.inputs), np.float32)
                filled[:given], filled[given : count * size] = values, spare_values[extra]
                values = filled
            before = rows, values
            batches = values.astype(np.float32, copy=False).reshape(steps, size, -1)
            if self._schedule.augment and feed.image:
                for images in batches[:count, :, feed.bands :]:
                    images[:] = _turned(images.reshape(size, *feed.image), rng).reshape(size, -1)
            rows = rows.reshape(steps, size)
            yield Batches(batches, lesson.targets[rows], lesson.weights[rows]), count

    def _pass(
        self, state: State, batches: Iterator[tuple[Batches, int]], rate: float
    ) -> tuple[State, dict[str, float]]:
        schedule = self._schedule
        program = self._architecture, schedule.optimiser, schedule.loss
        sums: list[Any] = []
        steps = 0
        for batch, count in batches:
            if sums:  # The next batches are read while these train, and no more than those.
                sums[-1].block_until_ready()
            state, added = take_steps(*program, state, batch, count, rate, schedule.weight_decay)
            sums.append(added)
            steps += count
        return state, self._named(np.sum(sums, axis=0) / steps, "")

    def _named(self, measured: Any, prefix: str) -> dict[str, float]:
        is_number = self._schedule.loss in ("squared-error", "rmse")
        names = ["loss"] if is_number else ["loss", "accuracy"]
        return {prefix + name: value for name, value in zip(names, measured.tolist(), strict=False)}

    def _validate(self, state: State) -> dict[str, float]:
        lesson, weights = self._lesson, self._weights(state)
        if not len(lesson.validation):
            return {}
        rows, outputs = [], []
        for some, values in lesson.feed.chunks(lesson.validation, self._steps * self._size):
            rows.append(some)
            outputs.append(run_network(self._architecture, weights, values))
        order = np.concatenate(rows)
        truth = lesson.targets[order], lesson.weights[order]
        return self._named(measure(self._schedule.loss, np.vstack(outputs), *truth), "validation_")

    def _settled(self, state: State, kept: Variables, rng: np.random.Generator) -> Variables:
        """Measure batch norm's statistics for the weights that are kept, by steps of size 0."""
        counts = {name: np.float32(0) for name in state.others if name.endswith(".seen")}
        if not counts:
            return kept
        parameters = {name: kept[name] for name in state.parameters}
        state = State(parameters, state.others | counts, state.optimiser)
        calls = -(-_SETTLING_STEPS // self._steps)
        few = ((batch, min(n, _SETTLING_STEPS)) for batch, n in islice(self._batches(rng), calls))
        return self._weights(self._pass(state, few, 0.0)[0])
