"""The command that times the main jobs."""

import logging
from functools import partial
from typing import Annotated

from phytospec.cli import options as flags
from phytospec.cli.options import Option

_GROUPS_HELP = "Time just these groups: training, maps, batch, tables or kernels."


def benchmark(
    out: flags.OutFolder, only: Annotated[list[str] | None, Option(help=_GROUPS_HELP)] = None
) -> None:
    """Time the main jobs on this machine, with simulated data. It takes about a minute."""
    from phytospec.benchmarking.run import CHART, RESULTS, run_benchmark
    from phytospec.io.text import listed

    logging.getLogger("phytospec").setLevel(logging.WARNING)  # Training would break up the table.
    run_benchmark(out, listed(only or []), partial(print, flush=True))
    print(f"\nWrote {out / RESULTS} and {out / CHART}.")
