"""The docs' commands run, and their links lead somewhere."""

import inspect
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import phytospec as ps
from tests.batch.runs import PHYTOSPEC
from tests.viewer.page import Page, chromium

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def label_three_leaves(words):
    with subprocess.Popen([*PHYTOSPEC, *words, "--no-browser"], stdout=subprocess.PIPE) as process:
        try:
            with chromium() as browser:
                page = Page(browser, process.stdout.readline().split()[1].decode())
                page.press("[" * 5)
                for row, name in {
                    3: "plant01_day08",
                    6: "plant02_day06",
                    11: "plant03_day08",
                }.items():
                    page.go_to(row)
                    truth, visible = (
                        np.array(Image.open(f"trial/{kind}/{name}.png"))
                        for kind in ("truth", "visible")
                    )
                    page.paint_truth({"healthy": truth == 1, "diseased": visible > 0})
                page.train()
        finally:
            process.send_signal(signal.SIGINT)


def test_the_tutorial(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = [shlex.split(block)[1:] for block in blocks("docs/tutorial.md", "sh")]
    for words in commands:
        printed = label_three_leaves(words) if words[0] == "view" else cli(*words)
    assert "Skipped 60" in printed
    course = pd.read_csv("maps/tables/incidence.csv").set_index(["treatment", "day"])
    print(course.to_string(), pd.read_csv("maps/tables/agreement.csv"), sep="\n")
    assert course.loc["control", "severity_percent"].max() < 2
    assert course.loc["inoculated", "severity_percent"].is_monotonic_increasing
    assert course.loc[("inoculated", 8), "incidence_percent"] == 100
    assert Path("maps/figures/progress-curves.pdf").is_file()


def test_the_slurm_script_with_a_stand_in_for_sbatch(work):
    (script,) = blocks("docs/batches.md", "python")
    script = script.replace('"ib0"', '"lo"').replace("=8", "=1").replace("jobs=10", "jobs=2")
    # Python's ssl can hand one connection's broken pipe to another, which stalls Dask at random.
    script = script.replace("security=True", "security=None")
    programs = {
        "sbatch": 'setsid bash -c "$(cat "$1")" >/dev/null 2>&1 & echo $!',
        "scancel": "kill -- -$1",
    }
    for name, text in programs.items():
        (work / name).write_text(f"#!/bin/bash\n{text}\n")
        (work / name).chmod(0o755)
    (work / "m.phytospec").rename("rust.phytospec")
    environment = os.environ | {"PATH": f"{work}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, timeout=200)
    assert b"8 of 8 cubes" in printed


def test_every_link_leads_somewhere():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for name, anchor in re.findall(
            r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert broken == []


def test_the_reference_lists_every_public_name():
    listed = re.findall(r"^   (\w+)$", (ROOT / "docs/python.md").read_text("utf-8"), re.MULTILINE)
    assert set(ps.__all__) <= set(listed)


def test_arguments_keep_their_places():
    places = {
        ps.train: "data target group recipe seed",
        ps.evaluate: "data target group recipe seed",
        ps.compare: "data target group grid seed",
        ps.extract: "cube labels per",
        ps.map_study: "model cubes out",
        ps.Model.map: "self cube mask",
        ps.Model.stream: "self wavelengths white dark",
    }
    for function, names in places.items():
        parameters = inspect.signature(function).parameters.values()
        assert [p.name for p in parameters if p.kind != p.KEYWORD_ONLY] == names.split()
