"""Imports run one way, and the command starts without the heavy libraries."""

import ast
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "birdhmm"
# A module may import its own part, and the parts of earlier lines.
LAYERS = [
    "core",
    "jit",
    "dsp",
    "hmm nn",
    "frontend",
    "simulate",
    "sources",
    "eval",
    "species annotation",
    "report",
    "io",
    "stages",
    "review",
    "api cli",
    "__init__ __main__",
]
RANK = {part: rank for rank, line in enumerate(LAYERS) for part in line.split()}
OPENING_FILES = {"h5py", "soundfile", "av", "csv", "shutil", "tempfile", "urllib"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names if alias.name != "__version__")
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_run_one_way_and_algorithms_open_no_files():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports(path):
            top, other, *_ = [*name.split("."), ""]
            if top == "birdhmm" and other != part and RANK[other] >= RANK[part]:
                wrong.append(f"{path.name} in {part} imports {name}")
            if top in OPENING_FILES and RANK[part] < RANK["report"]:
                wrong.append(f"{path.name} in {part} imports {name}")
    assert not wrong


def test_help_loads_no_numerical_library():
    code = "import sys; from birdhmm.cli.main import run; run(['--help']); assert 'numpy' not in sys.modules"
    assert (
        "calibrate" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    )
