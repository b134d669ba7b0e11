"""Results as the JSON, the table and the chart of docs/performance.md."""

import json
import re
from pathlib import Path

from phytospec.benchmarking.timing import duration

DOCS = Path(__file__).resolve().parents[1] / "docs"


def interface(name):
    """Ours start with phytospec. Names in brackets are context, and all others are peers."""
    if not name.startswith("phytospec"):
        return "context" if name.startswith("(") else "peer"
    return next((kind for kind in ("estimator", "command") if kind in name), "function")


def summarise(contenders):
    """Our result by interface; the fastest peer's name; and how many times as fast we are."""
    ours = {interface(name): each for name, each in reversed(contenders.items())}
    peers = [name for name in contenders if interface(name) == "peer"]
    peer = min(peers, key=lambda name: contenders[name]["seconds"], default=None)
    main = ours.get("function") or ours.get("estimator") or ours.get("command")
    return ours, main, peer, peer and main and contenders[peer]["seconds"] / main["seconds"]


def _row(job, contenders):
    ours, main, peer, ratio = summarise(contenders)
    times = [
        duration(ours[k]["seconds"]) if k in ours else ""
        for k in ("function", "estimator", "command")
    ]
    against = ["", ""]
    if peer:
        mark = "**" if ratio < 1 else ""
        against = [f"{peer}: {duration(contenders[peer]['seconds'])}", f"{mark}{ratio:.1f}{mark}"]
    return [job, *times, *against, duration(main["first_seconds"]), f"{main['peak_mb']:.0f}"]


def _table(jobs):
    header = [
        "job",
        "function",
        "estimator",
        "command",
        "fastest peer",
        "ratio",
        "first call",
        "peak MB",
    ]
    features = [job.split(": ")[0] for job in jobs]
    order = sorted(jobs, key=lambda job: features.index(job.split(": ")[0]))
    rows = [_row(job, jobs[job]) for job in order if summarise(jobs[job])[1]]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _chart(jobs, path):
    from phytospec.figures import save
    from phytospec.figures.canvas import GREEN, GREY, ORANGE, panel

    features = {}
    for job, contenders in jobs.items():
        if ratio := summarise(contenders)[3]:
            features.setdefault(job.split(": ")[0], []).append(ratio)
    ax = panel(None, (8, 0.9 + 0.22 * len(features)))
    for place, (usual, *others) in enumerate(features.values()):
        ax.plot(others, [place] * len(others), "o", color=GREEN, fillstyle="none")
        ax.plot(usual, place, "o", color=GREEN)
    ax.axvline(1, color=ORANGE, linestyle="-")
    ax.axvline(2, color=GREY, linestyle=":")
    ticks = [0.5, 1, 2, 5, 10, 20, 50, 100]
    ax.set(xscale="log", ylim=(len(features) - 0.3, -0.7))
    ax.set_xticks(ticks, list(map(str, ticks)))
    ax.set_yticks(range(len(features)), list(features))
    ax.set_xlabel("times as fast as the fastest peer (filled: the usual size)")
    ax.grid(axis="y", alpha=0.25)
    save(ax, path, 90)


def publish(results):
    """Jobs that were not run keep their results, if those are from the same machine."""
    path, page = DOCS / "benchmarks.json", DOCS / "performance.md"
    before = json.loads(path.read_text()) if path.exists() else {}
    if before.get("machine") == results["machine"]:
        results = results | {"jobs": before["jobs"] | results["jobs"]}
    jobs = ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in results["jobs"].items())
    path.write_text(f'{{"machine": {json.dumps(results["machine"])},\n "jobs": {{\n{jobs}\n}}}}\n')
    text = page.read_text(encoding="utf-8")
    table = re.compile(r"^\| job \| function.*\n(\|.*\n)*", re.MULTILINE)
    page.write_text(table.sub(lambda _: _table(results["jobs"]), text), encoding="utf-8")
    _chart(results["jobs"], DOCS / "benchmarks.png")
