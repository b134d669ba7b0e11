"""One cube, with everything that is needed to read it."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from phytospec.aliases import Floats, Indices, PathLike
from phytospec.data.cube import Cube, only_scene, open_file, scene_settings
from phytospec.data.drawn import Drawn
from phytospec.io.cubes.capture_folder import Scene, scene_of
from phytospec.io.cubes.opening import is_typed_list
from phytospec.options.cubes import CalibrationOptions, CubeOptions
from phytospec.options.declaring import Options

if TYPE_CHECKING:
    from phytospec.data.layout import Layout
    from phytospec.data.spectra import Spectra


OPTIONAL_COLUMNS = ("labels", *CubeOptions.about())
# Where an extracted spectrum lies. The unit keeps them apart from a breeding line or a sample id.
PLACE_COLUMNS = ("line_px", "sample_px")
BAD_BANDS = "bad_bands"  # The column that lists them, counted from 1.


@dataclass(frozen=True, eq=False)
class Capture:
    """One row of a study: a cube, with everything that is needed to read it.

    Parameters
    ----------
    cube : Cube or Path
        The cube, or its file.
    name : str
        What tables and messages call it.
    settings : dict, optional
        A study's optional columns, such as ``white``, ``dark`` and ``labels``.
    columns : dict, optional
        Your own columns, such as the plant and the day.
    scene, drawn : optional
        Set by `read_study` and for folders: the references that lie beside the cube, and where the
        viewer keeps its labels.

    Examples
    --------
    >>> import numpy as np
    >>> import phytospec as ps
    >>> cube = ps.Cube(np.ones((4, 5, 2)), wavelengths=[670, 800])
    >>> ps.Study([ps.Capture(cube, "first", columns={"plant": 1})])
    <Study of 1 cubes, with ['cube', 'plant']>
    """

    cube: Cube | Path
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)
    scene: Scene | None = None  # If it was found in a folder, with any references there.
    drawn: Drawn | None = None  # Where the viewer keeps its labels.

    @classmethod
    def of(cls, cube: Cube | PathLike | ArrayLike) -> "Capture":
        """:meta private:"""
        if isinstance(cube, str | os.PathLike):
            path = Path(cube)
            return cls(path, os.fspath(cube), drawn=Drawn.in_folder(path.parent, path))
        cube = cube if isinstance(cube, Cube) else Cube(cube)
        return cls(cube, cube.name if cube.files else "cube")

    def with_defaults(self, options: Options) -> "Capture":
        """Those of `options` that are optional columns apply where it has no value of its own.

        :meta private:
        """
        given = {name: getattr(options, name, None) for name in OPTIONAL_COLUMNS}
        defaults = {name: value for name, value in given.items() if value is not None}
        return replace(self, settings=defaults | self.settings)

    def with_drawn_labels(self) -> "Capture":
        """:meta private:"""
        if self.drawn is None or not self.drawn.labels.is_file():
            return self
        return replace(self, settings=self.settings | {"labels": self.drawn.labels})

    def without_labels(self) -> "Capture":
        """:meta private:"""
        return replace(self, settings={k: v for k, v in self.settings.items() if k != "labels"})

    @property
    def details(self) -> str:
        """The user's own columns, in words.

        :meta private:
        """
        import pandas as pd

        return ", ".join(f"{name} {cell}" for name, cell in self.columns.items() if pd.notna(cell))

    @property
    def pixel_mm(self) -> float | None:
        """:meta private:"""
        size: float | None = self.settings.get("pixel_mm")
        if size is not None and not size > 0:
            raise ValueError(f"pixel_mm must be above 0, not {size}.")
        return size

    @cached_property
    def layout(self) -> "Layout | None":
        """The places of this cube alone.

        :meta private:
        """
        if (source := self.settings.get("layout")) is None:
            return None
        from phytospec.data.layout_files import read_layout  # Mapping does without pandas.

        return read_layout(source).for_cube(self.name, self.columns)

    @property
    def paths(self) -> list[Path]:
        """The files that it names, and those that a folder holds for it.

        :meta private:
        """
        values = [
            self.cube,
            *(self.scene or ()),
            *(self.layout.files if self.layout else ()),
            *filter(Path.is_file, self.drawn or ()),
            *(value for name, value in self.settings.items() if name != "panel"),
        ]
        named = (Path(value) for value in values if isinstance(value, str | os.PathLike))
        return [path for path in named if not is_typed_list(path) or path == self.cube]

    def _scene(self) -> Scene:
        assert isinstance(self.cube, Path)
        return self.scene or (only_scene if self.cube.is_dir() else scene_of)(self.cube)

    def stored(self) -> Cube:
        """The cube without its references.

        :meta private:
        """
        wavelengths = self.settings.get("wavelengths")
        if isinstance(self.cube, Path):
            return open_file(self._scene().path, wavelengths=wavelengths)
        return self.cube if wavelengths is None else self.cube.with_wavelengths(wavelengths)

    def describe(
        self, values: Floats, cube: Cube, columns: Mapping[str, Any], places: Indices | None = None
    ) -> "Spectra":
        """Spectra from its `cube`, with the study's columns, any `places`' and `columns`.

        :meta private:
        """
        import pandas as pd  # Mapping does without it.

        from phytospec.data.spectra import Spectra

        cells = dict(self.columns)
        if self.layout and places is not None:
            for key, own_cells in self.layout.columns_of(places).items():
                cells[str(key)] = own_cells.where(own_cells.notna(), cells.get(str(key), np.nan))
        own = {f"study_{key}" if key in columns else key: cell for key, cell in cells.items()}
        meta = pd.DataFrame({"cube": self.name, **own, **columns}, index=range(len(values)))
        if cube.bad_bands:
            meta[BAD_BANDS] = " ".join(str(band + 1) for band in cube.bad_bands)
        return Spectra(values, cube.band_centres, meta, files=cube.files)

    def _references_beside(self, cube: Cube, given: dict[str, Any]) -> dict[str, Path]:
        if not isinstance(self.cube, Path) or not any((scene := self._scene())[1:]):
            return {}
        white = given.get("white")
        is_own = (
            isinstance(white, str | os.PathLike)
            and Path(white).stem == (scene.white or Path()).stem
        )
        if white is not None and not is_own:  # The second dark frame belongs to its own white one.
            scene = scene._replace(white=None, whitedark=None)
        is_calibrated = scene.white or given.keys() & {"white", "panel"}
        return scene_settings(scene, cube) if is_calibrated else {}

    def open(self, open_reference: Callable[[Path], Cube] = open_file) -> Cube:
        """The cube, calibrated if it has references or a panel.

        :meta private:
        """
        cube = self._calibrated(open_reference)
        return cube.with_aligned_bands() if self.settings.get("align_bands") else cube

    def _calibrated(self, open_reference: Callable[[Path], Cube]) -> Cube:
        cube, wavelengths = self.stored(), self.settings.get("wavelengths")
        given = {k: v for k, v in self.settings.items() if k in CalibrationOptions.about()}
        arguments: dict[str, Any] = self._references_beside(cube, given) | given
        if not arguments.keys() - {"exposure", "white_exposure"}:
            return cube
        if wavelengths is not None:
            open_reference = partial(open_file, wavelengths=wavelengths)
        for name in ("white", "dark", "white_dark"):
            if isinstance(arguments.get(name), str | os.PathLike):
                arguments[name] = open_reference(Path(arguments[name]))
        return cube.calibrate(**arguments)
