"""Every command, under the task that it serves."""

from phytospec.cli.help import Command

TASKS = {
    "Try it out": {
        "demo": Command(
            "demo:demo", "Run a simulated trial, from raw counts to a report.", "--out demo", "out"
        ),
        "simulate": Command(
            "demo:simulate",
            "Write simulated cubes to practise on.",
            "--out trial",
            "out plants plates",
        ),
        "benchmark": Command(
            "benchmark:benchmark", "Time the main jobs on this machine.", "--out speed", "out only"
        ),
    },
    "Look at your data": {
        "info": Command(
            "files:info", "Say what files hold, and how they are read.", "leaf.hdr study.csv"
        ),
        "explore": Command(
            "studying:explore",
            "Take a first look, without labels, and check the captures.",
            "study.csv --controls treatment=control --out look",
            "out controls",
        ),
        "convert": Command(
            "files:convert",
            "Write a calibrated cube, or a table of spectra.",
            "leaf.hdr --white white.hdr --dark dark.hdr --out leaf.tif",
            "out white dark labels",
        ),
        "extract": Command(
            "commands:extract",
            "Write the spectra of labelled pixels as a table.",
            "study.csv --per region --out spectra.csv",
            "out labels per",
        ),
    },
    "Make a model": {
        "view": Command(
            "mapping:view",
            "Label cubes in the browser, and train as you go.",
            "study.csv",
            "model white dark",
        ),
        "train": Command(
            "commands:train",
            "Train a model on labelled spectra or cubes.",
            "study.csv --target label --group plant --out rust.phytospec",
            "out target group recipe labels",
        ),
        "evaluate": Command(
            "commands:evaluate",
            "Score a recipe on plants that it has not seen.",
            "study.csv --target label --group plant --out scores",
            "out target group recipe labels hold_out",
        ),
    },
    "Use a model": {
        "map": Command(
            "mapping:map_cubes",
            "Map disease, measure leaves, and rank genotypes.",
            "rust.phytospec study.csv --out maps",
            "out layout pixel_mm by control",
        ),
        "predict": Command(
            "commands:predict",
            "Give an answer for each spectrum.",
            "rust.phytospec spectra.csv --out answers.csv",
            "out",
        ),
        "explain": Command(
            "studying:explain",
            "Show which wavelengths a model relies on.",
            "rust.phytospec spectra.csv --out why",
            "out figures",
        ),
        "transfer": Command(
            "commands:transfer",
            "Adapt a model to another instrument or season.",
            "a.phytospec new.csv --reference old.csv --out b.phytospec",
            "out reference target",
        ),
    },
    "Compare methods": {
        "compare": Command(
            "studying:compare",
            "Score many methods side by side.",
            "spectra.csv --grid maize-leaf-blight --out maize",
            "out grid target group",
        ),
        "bands": Command(
            "studying:bands",
            "Choose the few filters that a cheap camera needs.",
            "spectra.csv --group plant --counts 3,4,6 --out filters",
            "out target group counts fwhm",
        ),
        "recipe": Command(
            "studying:recipe", "Print a built-in recipe, for you to edit.", "pls > mine.toml"
        ),
        "grid": Command(
            "studying:grid",
            "Print a built-in grid of methods, for you to edit.",
            "maize-leaf-blight > mine.toml",
        ),
    },
}
COMMANDS = {name: command for task in TASKS.values() for name, command in task.items()}
