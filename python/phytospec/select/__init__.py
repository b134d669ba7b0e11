"""Band selectors, as scikit-learn transformers."""

from phytospec.select.cars import CARS, RepeatedCARS
from phytospec.select.fixed import FixedBands
from phytospec.select.genetic import GAPLS
from phytospec.select.lasso import LASSO
from phytospec.select.spa import SPA

__all__ = ["CARS", "GAPLS", "LASSO", "SPA", "FixedBands", "RepeatedCARS"]
