"""The page that `train` writes beside its model."""

from pathlib import Path

import pandas as pd

from phytospec.model.model import Model
from phytospec.report import page
from phytospec.report.provenance import closing
from phytospec.training.samples import Samples


def training_page_of(model_file: Path) -> Path:
    return model_file.with_name(f"{model_file.name.removesuffix('.phytospec')}.report.html")


def write_training_page(path: Path, model: Model, samples: Samples) -> None:
    parts = [
        page.paragraph(
            f"The recipe {model.recipe} learnt {model.target} from {len(samples.y):,} "
            f"{samples.data.kind.noun}. This page has no scores, since those on training data mean "
            "little. For held-out ones, run phytospec evaluate with the same arguments."
        ),
        *map(page.notice, samples.cautions),
    ]
    if (total := round(samples.weights.sum())) > len(samples.y):
        parts.append(
            page.paragraph(
                f"Those are a random sample of the {total:,} pixels, across cubes and classes. "
                "--max-pixels changes its size."
            )
        )
    if model.classes is not None and model.kind.makes_maps:
        parts += map(
            page.paragraph, [model.severity.describe(model.classes), model.masking.describe()]
        )
    if members := getattr(model.steps[-1], "members_", None):
        rows = [(*words.split("; "), weight) for words, weight in members]
        table = pd.DataFrame(rows, columns=["preprocessing", "model", "weight"])
        parts += [page.heading("The blend"), page.table(table)]
    parts += closing(model.methods, samples.seed, model.files)
    page.write_page(path, "Training", parts)
