"""Our statistics beside R's, and their false alarms: `python -m bench.rankings`.

It needs Rscript with emmeans and MASS. The data are read from R, and from the shared folder.
"""

import io
import subprocess

import numpy as np
import pandas as pd

from bench.lesion_maps import DATA
from phytospec.trial.anova import anova
from tests.trial.simulated import null_trial

SETS = {
    "Immer's barley": "with(MASS::immer, data.frame(y = Y1, g = Var, b = Loc))",
    "the same, less four plots": """with(
        MASS::immer[-c(2, 9, 16, 28), ], data.frame(y = Y1, g = Var, b = Loc))""",
    "OrchardSprays": "with(OrchardSprays, data.frame(y = decrease, g = treatment, b = rowpos))",
    "chickpea-ascochyta": f"""with(
        subset(read.csv("{DATA}/chickpea-ascochyta/spectra.csv"),
            grepl("^VarxFung", replicate) & treatment == "No fungicide"),
        data.frame(y = severity, g = genotype, b = replicate))""",
}
ANALYSIS = """
d <- transform(%s, g = factor(g), b = factor(b))
fit <- lm(y ~ b + g, d)
means <- emmeans::emmeans(fit, "g")
set.seed(1)
write.csv(data.frame(y = d$y, g = as.integer(d$g) - 1, b = as.integer(d$b) - 1), row.names = FALSE)
for (each in list(
    summary(means)$emmean, summary(means)$SE, summary(means)$lower.CL, anova(fit)["g", "F value"],
    sort(summary(pairs(means))$p.value),
    summary(emmeans::contrast(means, "trt.vs.ctrl", adjust = "mvt"))$p.value
)) cat("#", format(each, digits = 12), "\\n")
"""
NAMES = "means", "their errors", "lower limits", "F", "Tukey's p", "Dunnett's p"


def beside_r(expression):
    text = subprocess.check_output(["Rscript", "-"], input=ANALYSIS % expression, text=True)
    data = pd.read_csv(io.StringIO(text), comment="#")
    theirs = [np.array(line.split()[1:], float) for line in text.splitlines() if line[0] == "#"]
    means, pairs, test = anova(
        data["y"].to_numpy(float), data["g"].to_numpy(), data["b"].to_numpy(), 0
    )
    means = means.sort_index()
    ours = (
        means["mean"],
        means["se"],
        means["low"],
        test["f"],
        np.sort(pairs["p"]),
        means["p_control"][1:],
    )
    return {
        name: f"{np.abs(a - b).max():.1g}" for name, a, b in zip(NAMES, ours, theirs, strict=True)
    }


def false_alarms(design, trials=2000):
    found = [null_trial(design, seed).rankings[0] for seed in range(trials)]
    return {
        "F": np.mean([each.test["p"] < 0.05 for each in found]),
        "Tukey": np.mean([each.pairs["p"].min() < 0.05 for each in found]),
        "Dunnett": np.mean([each.means["p_control"].min() < 0.05 for each in found]),
    }


if __name__ == "__main__":
    for name, expression in SETS.items():
        print(f"{name}: the largest differences from R are", beside_r(expression), flush=True)
    for design in ("mixed plates", "a tray each", "three leaves a plant"):
        print(f"{design}: without a true effect, one is found by", false_alarms(design), flush=True)
