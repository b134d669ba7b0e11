"""The jobs that are timed, in groups. Settings are the defaults unless a name says otherwise."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from phytospec import kernels
from phytospec.batch.run import map_study
from phytospec.benchmarking.timing import Job, size
from phytospec.benchmarking.workload import ON_LABELS, Workload
from phytospec.data.spectra_files import read_spectra
from phytospec.data.study import read_study
from phytospec.model.model import Model
from phytospec.training.train import train


def _training(work: Workload) -> Iterator[Job]:
    table = size(work.training_table.shape)
    yield Job("Train on a table, default", table, partial(work.train, "auto"))
    yield Job("Train on a table, PLS-DA", table, partial(work.train, "pls"))
    name = "Train on a label image, cut short"
    yield Job(name, size(work.sizes.cube), partial(work.train, ON_LABELS))


def _maps(work: Workload) -> Iterator[Job]:
    def every_pixel(name: str, model: Model) -> Job:
        return Job(name, size(work.sizes.cube), lambda: model.map(work.open_cube(), None))

    yield every_pixel("Map, default model of label images", work.model(ON_LABELS))
    yield every_pixel("Map, default model of a table", work.model("auto"))
    yield every_pixel("Map, PLS-DA", work.model("pls"))


def _batch(work: Workload) -> Iterator[Job]:
    study, model = read_study(work.study), work.folder / "batch.phytospec"
    train(study[:4], recipe="pls", max_pixels=2000).save(model)
    folders = (work.folder / f"maps{run}" for run in count())  # A used one would be resumed.
    cubes = f"{len(study)} cubes of {size(work.sizes.batch_cube)}"
    yield Job("Batch with all files, PLS-DA", cubes, lambda: map_study(model, study, next(folders)))


def _tables(work: Workload) -> Iterator[Job]:
    table, path = work.table(work.sizes.table_rows), work.folder / "spectra.csv"
    table.save(path)
    yield Job("Read a CSV file", size(table.shape), partial(read_spectra, path))
    predict = partial(work.model("pls").predict, path)
    yield Job("Predict from a CSV file, PLS-DA", size(table.shape), predict)


def _kernels(work: Workload) -> Iterator[Job]:
    many = work.table(work.sizes.kernel_rows).values
    yield Job("Savitzky-Golay", size(many.shape), partial(kernels.savgol, many, 11, 2))
    yield Job("SNV", size(many.shape), partial(kernels.snv, many))
    yield Job("MSC", size(many.shape), partial(kernels.msc, many, many.mean(axis=0)))
    x, y = work.calibration_set
    yield Job("EMD", size(x.shape), partial(kernels.emd, x))
    validate = partial(kernels.pls_cross_validate, x, y, 10)
    yield Job("PLS, 10 components, 5 folds", size(x.shape), validate)
    yield Job("CARS", size(x.shape), partial(kernels.cars, x, y, random_state=0))
    yield Job("SPA", size(x.shape), partial(kernels.spa, x, y))
    yield Job("GA-PLS", size(x.shape), partial(kernels.ga_pls, x, y, random_state=0))


GROUPS: dict[str, Callable[[Workload], Iterator[Job]]] = {
    "training": _training,
    "maps": _maps,
    "batch": _batch,
    "tables": _tables,
    "kernels": _kernels,
}
