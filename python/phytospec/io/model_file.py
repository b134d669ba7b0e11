"""The model file: a zip of versioned JSON and safetensors. Opening one runs no code."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from phytospec.aliases import Array
from phytospec.io.atomic import replacing
from phytospec.io.guards import check_file, check_packed, reading

FORMAT_VERSION = 4
_MOST_BYTES = 2 << 30


def write_model_file(path: Path, description: dict[str, Any], arrays: dict[str, Array]) -> None:
    members = {
        "model.json": json.dumps({"format": FORMAT_VERSION, **description}, indent=1).encode(),
        "arrays.safetensors": safetensors.numpy.save(
            {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        ),
    }
    with replacing(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so equal models give equal files.
            archive.writestr(zipfile.ZipInfo(name), content)


def read_model_file(path: Path) -> tuple[dict[str, Any], dict[str, Array]]:
    check_file(path, _MOST_BYTES)
    with reading(path, "phytospec model file"), zipfile.ZipFile(path) as archive:
        check_packed(path, sum(member.file_size for member in archive.infolist()), _MOST_BYTES)
        description = json.loads(archive.read("model.json"))
        version = description["format"]
        arrays = safetensors.numpy.load(archive.read("arrays.safetensors"))
    if version == 1:
        description |= {"layout": None, "head_from": None, "curves": {}}
    if version in (1, 2):
        description |= {"familiarity": None, "methods": ""}
    if version in (1, 2, 3):
        description |= {"context": None, "masking": {}}
    elif version != FORMAT_VERSION:
        raise ValueError(
            f"{path} has model format {version!r}, and this release reads up to {FORMAT_VERSION}. "
            "Upgrade phytospec."
        )
    return description, arrays
