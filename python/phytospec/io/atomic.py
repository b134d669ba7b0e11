"""Writing that never leaves half a file, and never replaces an input."""

import errno
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_NAME_KEPT = 50


class WriteError(OSError):
    """An output could not be written, which is no fault of the input."""


@contextmanager
def writing(name: object) -> Iterator[None]:
    """For writes between which reading goes on, so that their errors can be told apart."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        cause = error.strerror or error.__cause__ or error
        raise WriteError(f"{name} could not be written: {cause}.") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    path = path.resolve() if path.is_symlink() else path.absolute()
    if path.exists() and not path.is_file():
        raise WriteError(f"{path} is not an ordinary file. Give the name of a file to write.")
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name[:_NAME_KEPT]}.{os.urandom(8).hex()}.partial")
    try:
        yield temporary
        temporary.replace(path)
    except BaseException as error:
        temporary.unlink(missing_ok=True)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise WriteError(f"{path} could not be written: {error.strerror}.") from error
        raise


def remove_partial_files(paths: Iterable[Path]) -> None:
    """Remove what a process left that was killed while it wrote one of `paths`."""
    names: dict[Path, set[str]] = {}
    for path in paths:
        names.setdefault(path.parent, set()).add(f".{path.name[:_NAME_KEPT]}")
    for folder, own in names.items():
        for partial in folder.glob(".*.partial"):
            if partial.name.rsplit(".", 2)[0] in own:
                partial.unlink(missing_ok=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


class ProtectedFiles:
    """Inputs, looked up once however many outputs are checked against them."""

    def __init__(self, inputs: Iterable[Path]) -> None:
        self._paths = {_identity(path): path for path in inputs if path.exists()}

    def holds(self, path: Path) -> Path | None:
        """The input that `path` is, under any name or link."""
        return self._paths.get(_identity(path)) if path.exists() else None

    def refuse(self, outputs: Iterable[Path]) -> None:
        for output in outputs:
            if same := self.holds(output):
                raise ValueError(
                    f"The output {output} would overwrite the input {same}. "
                    "Choose another place for it."
                )


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    ProtectedFiles(inputs).refuse(outputs)
