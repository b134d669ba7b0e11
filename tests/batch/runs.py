"""Batches as whole processes, and what they leave."""

import sys
import time

import pandas as pd

PHYTOSPEC = sys.executable, "-m", "phytospec"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def repeat_study(times):
    """The working folder's study, with more plants. Returns the count of cubes."""
    sheet = pd.read_csv("study.csv")
    longer = pd.concat([sheet.assign(plant=sheet["plant"] + 10 * turn) for turn in range(times)])
    longer.to_csv("study.csv", index=False)
    return len(longer)


def finished(folder):
    return len(list(folder.glob(".finished/[!.]*")))


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.002)
