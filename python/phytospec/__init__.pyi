from . import figures as figures
from . import kernels as kernels
from . import models as models
from . import preprocess as preprocess
from . import select as select
from . import simulate as simulate
from .batch.run import map_study as map_study
from .data.cube import Cube as Cube
from .data.cube import open_cube as open_cube
from .data.spectra import Spectra as Spectra
from .data.spectra_files import read_spectra as read_spectra
from .data.study import Study as Study
from .data.study import read_study as read_study
from .datasets.extraction import extract as extract
from .evaluation.comparison import compare as compare
from .evaluation.evaluate import evaluate as evaluate
from .model.explanation import chosen_bands as chosen_bands
from .model.explanation import grad_cam as grad_cam
from .model.explanation import saliency as saliency
from .model.model import Model as Model
from .model.model import load_model as load_model
from .report.description import info as info
from .segment.regions import find_leaves as find_leaves
from .threads import get_threads as get_threads
from .threads import set_threads as set_threads
from .training.train import train as train

__version__: str
