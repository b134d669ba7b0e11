"""Run a command in the project's own environment, which is made or updated first.

    python3 run.py phytospec demo --out demo
    python3 run.py pytest
    python3 run.py sphinx-build -W docs build/site

It needs only a C++ compiler, and the Python of .python-version or another from 3.12 on.
"""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
LINTERS = ("ruff", "mypy", "clang-format", "clang-tidy")


def extra_for(command: list[str]) -> str:
    """The optional dependencies, in pyproject.toml, that `command` needs."""
    if command[0] == "pytest":
        return "[bench]" if any("bench" in Path(word).parts for word in command) else "[test]"
    if command[0] == "sphinx-build":
        return "[docs]"
    if any("fuzz" in Path(word).parts for word in command):
        return "[test,fuzz]"
    return "[lint]" if command[0] in LINTERS else ""


def build_fingerprint() -> str:
    sources = [ROOT / "pyproject.toml", ROOT / "CMakeLists.txt", *sorted(ROOT.glob("cpp/**/*.?pp"))]
    return hashlib.sha256(bytes(ROOT) + b"".join(path.read_bytes() for path in sources)).hexdigest()


def install(extra: str) -> None:
    """Python files are used in place, so only a change to the build's inputs installs again."""
    stamp, fingerprint = ENVIRONMENT / "installed.txt", build_fingerprint()
    recorded = stamp.read_text().split() if stamp.exists() else []
    current = recorded if fingerprint in recorded else [fingerprint]
    if fingerprint in recorded and (not extra or extra in recorded):
        return
    print("Installing phytospec into .venv. The first time takes a few minutes.", file=sys.stderr)
    if not recorded:
        wanted = "python" + (ROOT / ".python-version").read_text().strip()
        python = shutil.which(wanted) or sys.executable
        subprocess.check_call([python, "-m", "venv", ENVIRONMENT], cwd=ROOT)
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet"]
    if subprocess.call([*pip, "--editable", f".{extra}"], cwd=ROOT):
        sys.exit("The installation failed. It needs a C++17 compiler and Python's headers.")
    if extra == "[bench]":  # OpenVINO would report its use over the network.
        subprocess.check_call([*pip[:3], "uninstall", "--quiet", "--yes", "openvino-telemetry"])
    stamp.write_text(" ".join([*current, extra]))


def main(command: list[str]) -> int:
    if not command:
        sys.exit(__doc__)
    install(extra_for(command))
    return subprocess.call([str(PROGRAMS / command[0]), *command[1:]])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
