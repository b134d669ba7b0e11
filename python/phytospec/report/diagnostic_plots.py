"""The figures and tables of a grid that are about the data and the steps, not about scores."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.decomposition import PCA

from phytospec import figures, kernels
from phytospec.evaluation.comparison import Comparison
from phytospec.evaluation.grids.grid import DiagnosticPlot
from phytospec.figures.canvas import panels
from phytospec.model.explanation import evenly
from phytospec.notices import warn
from phytospec.options.training import NetworkOptions, TrainOptions
from phytospec.report import page
from phytospec.report.explanation_folder import add_explanations
from phytospec.report.folder import Folder
from phytospec.select import SPA
from phytospec.training.fitting import FittedSteps
from phytospec.training.recipes import Recipe
from phytospec.training.recipes.recipe import seeded
from phytospec.training.train import train_on

_MOST_CLASSES_SHOWN = 4
_MOST_DENOISED = 2000


class DiagnosticPlots:
    """They are fitted to all the data, and have no part in any score."""

    def __init__(self, folder: Folder, comparison: Comparison) -> None:
        self._folder, self._comparison, self._samples = folder, comparison, comparison.samples

    def add_all(self) -> None:
        kinds = {
            "class-spectra": ("Spectra by class", self._class_spectra),
            "selection": ("Selection on all the data", self._selection),
            "colours": ("RGB and LAB images", self._colours),
            "denoising": ("Denoising", self._denoising),
            "fields": ("Angular fields", self._fields),
            "explanations": ("The recipe, trained on all the data", self._explanations),
        }
        for plot in self._comparison.grid.diagnostic_plots:
            title, add = kinds[plot.show]
            self._folder.heading(title)
            try:
                add(plot, self._after(FittedSteps.start(self._samples), plot.after))
            except ValueError as error:
                warn(f"The exhibit {plot.show} is left out. {error}")
                self._folder.parts.append(page.notice(f"Left out. {error}"))

    def _after(self, fitted: FittedSteps, parts: Iterable[Recipe]) -> FittedSteps:
        for step in (step for part in parts for step in part.transformers):
            fitted = fitted.then(seeded(clone(step), self._samples.task, self._comparison.seed))
        return fitted

    def _examples(self, fitted: FittedSteps) -> dict[str, int]:
        """A sample of each of a few classes, or of the least and the greatest target."""
        y = fitted.samples.y
        first = np.unique(y, return_index=True)[1]
        rows = evenly(first, _MOST_CLASSES_SHOWN if fitted.samples.task == "classify" else 2)
        return {f"{fitted.samples.target} {y[row]}": row for row in rows.tolist()}

    def _class_spectra(self, plot: DiagnosticPlot, start: FittedSteps) -> None:
        parts = plot.choices or [Recipe("", [], {})]
        axes = panels(len(parts), 3, (3.6, 2.6) if len(parts) > 1 else (7.5, 3.8))
        for part, ax in zip(parts, axes, strict=True):
            fitted = self._after(start, [part])
            labels = fitted.samples.y.repeat(fitted.rows_per_sample)
            figures.class_spectra(fitted.spectra, labels, named=ax is axes[0], ax=ax)
            ax.set_title(part.name, parse_math=False)
        self._folder.figure("class spectra", axes, "Each class's mean and standard deviation.")

    def _selection(self, plot: DiagnosticPlot, start: FittedSteps) -> None:
        raw = self._samples.spectra
        for part in plot.choices:
            step = self._after(start, [part]).steps[-1]
            draw: Any = {PCA: figures.pca_variance, SPA: figures.spa_errors}.get(type(step))
            if draw := figures.cars_runs if hasattr(step, "best_run_") else draw:
                self._folder.figure(part.name, draw(step), f"How {part.name} chose.")
            if hasattr(step, "get_support"):
                spectra = raw if raw.bands == start.x.shape[1] else start.spectra
                axes = figures.chosen_bands(spectra, step)
                self._folder.figure(
                    f"{part.name} bands", axes, f"The bands that {part.name} chose."
                )

    def _colours(self, plot: DiagnosticPlot, start: FittedSteps) -> None:
        data = start.samples.data
        for name, row in self._examples(start).items():
            axes = figures.colour_histograms(data.kind.colour_image(data, row))
            self._folder.figure(f"colours {name}", axes, f"A plant of {name}.")

    def _denoising(self, plot: DiagnosticPlot, start: FittedSteps) -> None:
        folder, spectra = self._folder, start.spectra
        x = start.x[evenly(np.arange(len(start.x)), _MOST_DENOISED)].astype(np.float64)
        folder.figure("imfs", figures.imfs(spectra), "The first spectrum's decomposition.")
        axes = figures.denoising(spectra, kernels.emd_denoise(x[0]))
        folder.figure("denoising", axes, "The same, before and after EMD with wavelets.")
        similarity = pd.DataFrame(kernels.imf_similarity(x, kernels.emd(x)[0]))
        is_noisy = similarity.lt(similarity.mean(axis=1), axis=0)
        folder.heading("Each IMF's similarity to its spectrum", 3)
        columns = {
            "IMF": range(1, similarity.shape[1] + 1),
            "spectra": similarity.count(),
            "mean_similarity": similarity.mean(),
            "share_denoised": is_noisy.sum() / similarity.count(),
        }
        folder.table("imf-similarity", pd.DataFrame(columns), ".4f")
        folder.heading("EMD alone, wavelets alone, and both", 3)
        folder.say(
            "SNR and RMSE compare with the noisy input, as in the paper. So whatever changes least "
            "does best, and doing nothing would win."
        )
        ways = {"EMD": ("none", True), "wavelet": ("sym5", False), "EMD + wavelet": ("sym5", True)}
        found = [kernels.search_wavelets(x, [w], [4], with_emd=emd)[0] for w, emd in ways.values()]
        titles = {"snr": "SNR (dB)", "rmse": "RMSE"}
        table = pd.DataFrame(found, index=pd.Index(ways, name="denoiser"))[list(titles)]
        folder.table("denoisers", table.reset_index().rename(columns=titles), ".4g")
        folder.heading("The search over wavelets", 3)
        folder.say("The best ten. The file tables/wavelets.csv has them all.")
        table = pd.DataFrame(kernels.search_wavelets(x)).rename(columns=titles)
        folder.table("wavelets", table, ".4g", shown=table.head(10))

    def _fields(self, plot: DiagnosticPlot, start: FittedSteps) -> None:
        days = start.samples.data.kind.channel_names
        series = start.x.reshape(len(start.samples.y), -1, start.x.shape[1])
        polar = figures.polar_spectrum(series[0, 0])
        self._folder.figure("polar", polar, "The first spectrum's chosen bands, as angles.")
        for name, row in self._examples(start).items():
            axes = figures.angular_fields(kernels.gaf(series[row]), days)
            self._folder.figure(
                f"fields {name}", axes, f"The summation fields of a sample of {name}."
            )

    def _explanations(self, plot: DiagnosticPlot, start: FittedSteps) -> None:
        comparison, recipe = self._comparison, self._comparison.grid.recipe
        network = comparison.network.given(NetworkOptions) if recipe.has_epochs else {}
        model = train_on(self._samples, recipe, TrainOptions(seed=comparison.seed, **network))
        add_explanations(self._folder, model, self._samples.data)
