"""A whole run of the benchmark, and its files."""

import json
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from phytospec.benchmarking.chart import timing_chart
from phytospec.benchmarking.jobs import GROUPS
from phytospec.benchmarking.machine import describe_machine, machine_line
from phytospec.benchmarking.timing import Timing, duration, time_job
from phytospec.benchmarking.workload import Sizes, Workload
from phytospec.figures.canvas import save
from phytospec.io.atomic import replacing
from phytospec.io.ownership import output_folder

RESULTS, CHART = "benchmark.json", "benchmark.png"
SIZES = Sizes()


def _line(job: str, size: str, time: str, first: str) -> str:
    return f"{job:<35}{size:<27}{time:>8}{first:>12}"


def _time_groups(groups: Sequence[str], show: Callable[[str], object]) -> list[Timing]:
    timings = []
    with (
        TemporaryDirectory(prefix="phytospec-") as scratch,
        warnings.catch_warnings(action="ignore", category=UserWarning),  # Advice on made-up data.
    ):
        work = Workload(Path(scratch), SIZES)
        for group in groups:
            for job in GROUPS[group](work):
                timings.append(timing := time_job(group, job))
                times = duration(timing.seconds), duration(timing.first_seconds)
                show(_line(job.name, job.size, *times))
    return timings


def run_benchmark(out: Path, only: Sequence[str], show: Callable[[str], object]) -> None:
    """Time the groups in `only`, or else all. `show` gets each line of the table when it is due."""
    if unknown := [name for name in only if name not in GROUPS]:
        raise ValueError(f"There is no group {unknown[0]!r}. The groups are: {', '.join(GROUPS)}.")
    with output_folder(out, "benchmark") as folder:
        folder.refuse_foreign([RESULTS, CHART])
        machine = describe_machine()
        title = f"phytospec {machine['phytospec']} on simulated data\n{machine_line(machine)}"
        show(f"{title}\n\n{_line('job', 'size', 'time', 'first call')}")
        timings = _time_groups([name for name in GROUPS if not only or name in only], show)
        folder.claim([RESULTS, CHART])
        jobs = [each._asdict() for each in timings]
        with replacing(out / RESULTS) as temporary:
            results = {"machine": machine, "data": "simulated", "jobs": jobs}
            temporary.write_text(json.dumps(results, indent=1) + "\n", "utf-8")
        save(timing_chart(timings, title), out / CHART, 150)
