"""The models that the page has trained. None is ever lost."""

import shutil
from pathlib import Path

from phytospec.io.atomic import ProtectedFiles
from phytospec.io.ownership import place_to_keep
from phytospec.model.model import Model


class SavedModels:
    """`given` is the user's own model, which is left as it is."""

    def __init__(self, folder: Path, given: Path | None) -> None:
        self._folder, protected = folder, ProtectedFiles([given] if given else [])
        self._files = folder / "model.phytospec", folder / "model-2.phytospec"
        self._file = self._files[1] if protected.holds(self._files[0]) else self._files[0]

    @property
    def latest(self) -> Path | None:
        files = filter(Path.is_file, self._files)
        return max(files, key=lambda path: path.stat().st_mtime_ns, default=None)

    def save(self, model: Model) -> Path:
        if self._file.is_file():
            shutil.copy2(self._file, place_to_keep(self._folder, self._file.name))
        model.save(self._file)
        return self._file
