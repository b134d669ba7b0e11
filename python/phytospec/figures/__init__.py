"""Figures. Each function returns its Matplotlib axes, or an array of them, which `save` writes.

Give `ax` to draw on axes of your own. No figure is registered with pyplot.
"""

from phytospec.figures.canvas import save
from phytospec.figures.exploring import (
    band_curve,
    band_noise,
    component_images,
    group_differences,
    loadings,
    score_plots,
)
from phytospec.figures.images import angular_fields, colour_histograms, grad_cam, polar_spectrum
from phytospec.figures.scores import (
    confusion_matrix,
    early_detection,
    metric_bars,
    predicted_against_true,
    reliability,
    roc_curves,
    training_curves,
)
from phytospec.figures.screens import heat_maps, ranking, severities
from phytospec.figures.selection import cars_runs, pca_variance, spa_errors
from phytospec.figures.spectra import chosen_bands, class_spectra, denoising, imfs, saliency
from phytospec.figures.trials import agreement, audpc, progress_curves

__all__ = [
    "agreement",
    "angular_fields",
    "audpc",
    "band_curve",
    "band_noise",
    "cars_runs",
    "chosen_bands",
    "class_spectra",
    "colour_histograms",
    "component_images",
    "confusion_matrix",
    "denoising",
    "early_detection",
    "grad_cam",
    "group_differences",
    "heat_maps",
    "imfs",
    "loadings",
    "metric_bars",
    "pca_variance",
    "polar_spectrum",
    "predicted_against_true",
    "progress_curves",
    "ranking",
    "reliability",
    "roc_curves",
    "saliency",
    "save",
    "score_plots",
    "severities",
    "spa_errors",
    "training_curves",
]
