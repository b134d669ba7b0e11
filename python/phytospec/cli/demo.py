"""The demo: simulate a trial, train on some plants, and map them all."""

from dataclasses import replace

import phytospec as ps
from phytospec.cli import options as flags
from phytospec.progress import track

_PLANTS = 8
_TRAINING_PLANTS = 5
_TRAINING_PIXELS = 8000
_EPOCHS = 30


def demo(out: flags.OutFolder, seed: flags.Seed = 0) -> None:
    """Simulate a trial, train on it, and map every leaf."""
    import numpy as np
    import pandas as pd

    from phytospec.data.labels import read_labels
    from phytospec.report import page
    from phytospec.report.map_folder import MapFolder
    from phytospec.simulate import write_trial

    study = ps.read_study(write_trial(out / "trial", _PLANTS, seed=seed))
    trained = (study.meta["plant"] <= _TRAINING_PLANTS).to_numpy()
    spectra = ps.extract(study[trained])
    chosen = np.random.default_rng(seed).choice(len(spectra), _TRAINING_PIXELS, replace=False)
    model = ps.train(spectra[chosen], "label", "plant", "maize-leaf-blight", seed, epochs=_EPOCHS)
    model.save(out / "model.phytospec")
    assert model.classes is not None

    study = ps.Study(
        replace(
            study.captures[row],
            columns=study.captures[row].columns
            | {"split": "training" if trained[row] else "held-out"},
        )
        for row in np.argsort(trained, kind="stable")
    )
    folder = MapFolder(out, model, study, [])
    pixels = []
    for capture in track(study.captures, "Mapping leaves"):
        cube = study.open(capture)
        found = model.map(cube)
        labels = read_labels(capture.settings["labels"], cube)
        truth = np.zeros_like(found.labels)
        for value, name in labels.names.items():
            truth[labels.image == value] = list(model.classes).index(name) + 1
        folder.add(folder.write(capture, cube, found, truth))
        if capture.columns["split"] == "held-out":
            leaf = truth > 0
            pixels.append(
                pd.DataFrame(
                    {
                        "day": capture.columns["day"],
                        "class": model.classes[truth[leaf] - 1],
                        "right": found.labels[leaf] == truth[leaf],
                    }
                )
            )

    scored = pd.concat(pixels)
    summary = (
        f"Held-out accuracy is {scored['right'].mean():.3f}, and balanced accuracy "
        f"{scored.groupby('class')['right'].mean().mean():.3f}, over the {len(scored):,} "
        f"leaf pixels of {_PLANTS - _TRAINING_PLANTS} simulated plants that training never saw."
    )
    by_day = (
        scored.pivot_table("right", "day", "class").add_suffix(" pixels called right").reset_index()
    )
    folder.finish(
        [
            page.notice("These data are simulated. The scores say nothing about real leaves."),
            page.heading("Held-out accuracy"),
            page.paragraph(summary),
            page.paragraph(
                f"The model learnt from {len(chosen):,} pixels of the other plants. Tissue counts "
                "as diseased from the moment of infection, days before it shows, so "
                "the first day is the hardest. The held-out leaves come first below."
            ),
            page.table(by_day),
        ]
    )
    print(f"{summary}\nOpen {out / 'report.html'}.")
