"""Peak memory, in this process and in a command's. Both need Linux."""

import ctypes
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

_REPORTING = (
    "import atexit, pathlib, sys; from phytospec.cli import main; "
    "atexit.register(lambda: print(pathlib.Path('/proc/self/status').read_text())); main()"
)


def _megabytes(status, field):
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024


class Command:
    """Runs `phytospec WORDS` as a new process. `peak` is that process's, whole."""

    def __init__(self, folder, *words, is_resumed=False):
        self._folder, self._words, self._is_resumed = folder, list(map(str, words)), is_resumed

    def __call__(self):
        if self._words[0] == "map" and not self._is_resumed:
            shutil.rmtree(self._folder / self._words[-1] / ".finished", ignore_errors=True)
        words = [sys.executable, "-c", _REPORTING, *self._words]
        done = subprocess.run(words, cwd=self._folder, check=True, capture_output=True, text=True)
        self.peak = _megabytes(done.stdout, "VmHWM")


def first_call(function):
    """Its seconds, with any compilation; and the most megabytes that it added to the process."""
    status = Path("/proc/self/status")
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # Freed memory would hide what it takes.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _megabytes(status.read_text(), "VmRSS"), time.perf_counter()
    function()
    seconds = time.perf_counter() - start
    return seconds, getattr(function, "peak", _megabytes(status.read_text(), "VmHWM") - before)
