"""The commands that simulate a trial: to practise on, or as a demo from counts to report."""

from dataclasses import replace
from typing import Annotated

import phytospec as ps
from phytospec.cli import options as flags
from phytospec.cli.options import Option
from phytospec.io.ownership import output_folder
from phytospec.options.data import SeedOptions

_PLANTS = 8
_TRAINING_PLANTS = 5
_TRAINING_PIXELS = 8000
_EPOCHS = 30
_PLATES = 3
_SIMULATED = "These data are simulated. The scores say nothing about real leaves."
_MODEL = "model.phytospec"


def simulate(
    out: flags.OutFolder,
    plants: Annotated[
        int, Option(min=1, metavar="N", help="The number of plants. Each is imaged on four days.")
    ] = 15,
    hard: Annotated[
        bool, Option(help="Add black lesions, lesions on the margin, varied backgrounds and drift.")
    ] = False,
    plates: Annotated[
        int, Option(min=0, metavar="N", help="Write this many plates of 24 leaf discs instead.")
    ] = 0,
    *,
    options: SeedOptions,
) -> None:
    """Write a simulated trial without labels, to practise on."""
    from phytospec.simulate import write_plates, write_trial

    if (out / "study.csv").exists():
        raise ValueError(f"{out} holds a study already. Choose another folder.")
    if plates and hard:
        raise ValueError("--hard applies to whole leaves, and not to --plates.")
    if plates:
        sheet = write_plates(out, plates, seed=options.seed, labelled=False)
    else:
        sheet = write_trial(out, plants, seed=options.seed, labelled=False, hard=hard)
    print(f"Wrote {4 * (plates or plants)} simulated cubes, and the study sheet {sheet}.")


def demo(out: flags.OutFolder, options: SeedOptions) -> None:
    """Simulate a trial, train on it, and map every leaf. Then rank the genotypes of some plates."""
    import numpy as np

    from phytospec.report.map_report import FILES
    from phytospec.simulate import write_plates, write_trial

    seed = options.seed
    with output_folder(out, "demo") as folder:
        folder.refuse_foreign([_MODEL, *FILES])
    study = ps.read_study(write_trial(out / "trial", _PLANTS, seed=seed))
    trained = (study.meta["plant"] <= _TRAINING_PLANTS).to_numpy()
    spectra = ps.extract(study[trained], drawn=False)
    chosen = np.random.default_rng(seed).choice(len(spectra), _TRAINING_PIXELS, replace=False)
    model = ps.train(spectra[chosen], "label", "plant", "maize-leaf-blight", seed, epochs=_EPOCHS)
    with output_folder(out, "demo") as folder:
        folder.claim([_MODEL])
        model.save(out / _MODEL)

    unseen = ps.extract(study[~trained], drawn=False)
    scored = unseen.meta.assign(right=model.predict(unseen) == unseen.meta["label"])
    summary = (
        f"Held-out accuracy is {scored['right'].mean():.3f}, and balanced accuracy "
        f"{scored.groupby('label')['right'].mean().mean():.3f}, over the {len(scored):,} "
        f"leaf pixels of {_PLANTS - _TRAINING_PLANTS} simulated plants that training never saw."
    )
    recalls = scored[scored["label"] == "diseased"].groupby("day")["right"].mean()
    note = (
        f"{_SIMULATED} {summary} Tissue "
        "counts as diseased from the moment of infection, days before it shows. Of it, the model "
        f"finds {', '.join(f'{share:.0%} on day {day}' for day, share in recalls.items())}. "
        "screen/report.html shows a screen of genotypes in plates."
    )
    captures = [
        replace(capture, columns=capture.columns | {"split": "training" if seen else "held-out"})
        for capture, seen in sorted(zip(study, trained, strict=True), key=lambda pair: pair[1])
    ]
    ps.map_study(
        out / _MODEL,
        ps.Study(captures, study.sheets),
        out,
        show_labels=True,
        note=note,
        visual_percent="true_severity_percent",
    )
    plates = write_plates(out / "plates", _PLATES, seed=seed, labelled=False)
    ps.map_study(out / _MODEL, plates, out / "screen", note=_SIMULATED)
    print(f"{summary}\nOpen {out / 'report.html'}, and {out / 'screen/report.html'}.")
