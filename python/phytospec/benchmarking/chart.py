"""The timings as a chart."""

from collections.abc import Sequence
from typing import Any

from phytospec.benchmarking.timing import Timing, duration
from phytospec.figures.canvas import GREEN, GREY, panel, styled


@styled
def timing_chart(timings: Sequence[Timing], title: str) -> Any:
    """Dots and not bars, since a logarithmic axis has no zero."""
    ax = panel(None, (9, 1.3 + 0.28 * len(timings)))
    places, seconds = range(len(timings)), [each.seconds for each in timings]
    first = [each.first_seconds for each in timings]
    ax.plot(seconds, places, "o", color=GREEN, label="usual time", zorder=3)
    ax.plot(first, places, "o", color=GREY, fillstyle="none", label="first call")
    for place, each in enumerate(timings):
        left = min(each.seconds, each.first_seconds), place
        placing = {"xytext": (-7, 0), "textcoords": "offset points", "ha": "right", "va": "center"}
        ax.annotate(duration(each.seconds), left, color=GREEN, **placing)
        if place and each.group != timings[place - 1].group:
            ax.axhline(place - 0.5, color=GREY, linewidth=0.5, linestyle="-")
    limits = min(*seconds, *first) / 8, max(*seconds, *first) * 2
    ax.set(xscale="log", xlim=limits, ylim=(len(timings) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(lambda value, _: duration(value))
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set_yticks(places, [f"{each.job} ({each.size})" for each in timings])
    ax.grid(axis="x", alpha=0.25)
    ax.figure.suptitle(title)
    ax.figure.legend(loc="outside lower right", ncols=2)
    return ax
