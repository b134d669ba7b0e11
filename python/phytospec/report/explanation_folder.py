"""What a model's answers rest on, as tables and figures."""

import numpy as np
import pandas as pd

from phytospec import figures
from phytospec.datasets.dataset import Dataset
from phytospec.model.explanation import chosen_bands, grad_cam_of, saliency_of
from phytospec.model.model import Model
from phytospec.report.folder import Folder


def add_explanations(folder: Folder, model: Model, data: Dataset) -> None:
    spectra, bands, slopes = data.spectra, chosen_bands(model), saliency_of(model, data)
    folder.figure(
        "saliency",
        figures.saliency(spectra, slopes),
        "How far one standard deviation of each band moves the answer, over the mean spectrum.",
    )
    if len(bands) < spectra.bands:
        folder.figure("chosen bands", figures.chosen_bands(spectra, bands), "The model's bands.")
    numbers = np.arange(spectra.bands)
    chosen = np.isin(numbers, bands) if len(bands) < spectra.bands else None
    columns = {"band": numbers + 1, "wavelength": spectra.wavelengths, "saliency": slopes}
    table = pd.DataFrame(columns | {"chosen": chosen}).dropna(axis=1, how="all")
    folder.say("The ten most salient bands. The file tables/saliency.csv has them all.")
    folder.table("saliency", table, ".4g", shown=table.nlargest(10, "saliency"))
    if model.network is not None and model.network.image is not None:
        found = grad_cam_of(model, data, 6)
        folder.figure(
            "grad-cam",
            figures.grad_cam(found),
            "Images with the model's answers, and by Grad-CAM, in bright, what speaks for those.",
        )
