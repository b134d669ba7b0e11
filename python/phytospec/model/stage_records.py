"""Stages as the JSON records and named arrays of a model file."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from phytospec import _core
from phytospec.aliases import Array
from phytospec.engine.stages import SAVED_STAGES, NativeStage, Stage, Sum, compiled
from phytospec.io.records import built

# Their stages register themselves.
for _module in ("engine.learners", "kernels", "nn.context", "nn.stage"):
    import_module(f"phytospec.{_module}")


def to_records(stages: Sequence[Any]) -> tuple[list[dict[str, Any]], dict[str, Array]]:
    """Arrays are named "stage/field", or "stage/field/key" for weights and for branches."""
    records, arrays = [], {}
    for index, stage in enumerate(stages):
        kind = stage.saved_as
        if kind is None:
            raise ValueError(
                f"The step {stage.step_name} cannot be saved: a model file holds no code. "
                "The model can still predict and map in this process."
            )
        record: dict[str, Any] = {"kind": kind}
        for field in dataclasses.fields(stage):
            value = getattr(stage, field.name)
            if isinstance(value, np.ndarray):
                arrays[f"{index}/{field.name}"] = value
            elif isinstance(value, dict) and field.name == "weights":
                arrays |= {f"{index}/weights/{key}": array for key, array in value.items()}
            elif isinstance(stage, Sum) and field.name == "branches":
                record["branches"] = []
                for number, (inner, own) in enumerate(map(to_records, value)):
                    record["branches"].append(inner)
                    arrays |= {f"{index}/parts/{number}/{key}": each for key, each in own.items()}
            else:
                record[field.name] = value
        records.append(record)
    return records, arrays


def check_stages(stages: Sequence[Stage]) -> None:
    """Before any are merged, the runner checks each one's sizes and indices by itself."""
    for stage in (part for each in stages for part in each.lowered()):
        if isinstance(stage, NativeStage):
            compiled(_core.Program64, stage.inputs, [stage])


def from_records(records: list[dict[str, Any]], arrays: dict[str, Array]) -> list[Stage]:
    fields = [dict(record) for record in records]
    for name, array in arrays.items():
        index, field, *key = name.split("/", 2)
        if key:
            fields[int(index)].setdefault(field, {})[key[0]] = array
        else:
            fields[int(index)][field] = array
    for record in fields:
        if record["kind"] == "Sum":
            own: defaultdict[int, dict[str, Array]] = defaultdict(dict)
            for name, array in record.pop("parts", {}).items():
                number, rest = name.split("/", 1)
                own[int(number)][rest] = array
            branches = enumerate(record["branches"])
            record["branches"] = [from_records(inner, own[number]) for number, inner in branches]
    return [built(SAVED_STAGES[record.pop("kind")], record) for record in fields]
