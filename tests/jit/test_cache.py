import os
import subprocess
import sys

import pytest

from birdhmm.jit.kernels import kernel

CODE = """
import numpy as np
from birdhmm.frontend.linking import _tails
print(_tails(np.array([1, 3, -1, -1], "{}")).tolist(), "loaded" if _tails.stats.cache_hits else "compiled")
"""


def together(folder, *types):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    jobs = [
        subprocess.Popen([sys.executable, "-c", CODE.format(t)], env=environment, stdout=subprocess.PIPE, text=True)
        for t in types
    ]
    answers = [job.communicate()[0].strip().rpartition(" ") for job in jobs]
    assert {answer[0] for answer in answers} == {"[3, 3, 2, 3]"}
    return [answer[2] for answer in answers]


def test_jobs_that_start_at_once_keep_their_own_code_and_damage_is_recompiled(tmp_path):
    assert "compiled" in together(tmp_path, "i8", "i4", "i2", "i8", "i4", "i2")
    assert together(tmp_path, "i8", "i4", "i2") == ["loaded"] * 3
    files = list((tmp_path / "birdhmm").iterdir())
    assert len(files) == 3
    for path in files:
        path.write_bytes(path.read_bytes()[:-200] + bytes(200))
    assert together(tmp_path, "i8") == ["compiled"]


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    assert together(tmp_path / "file", "i8") == ["compiled"]


KERNELS = """
import limits
from birdhmm.jit.kernels import inline, kernel
from limits import SCALE, TABLE

@inline
def scaled(x):
    return SCALE * x

@kernel
def total(x):
    return scaled(x) + limits.OFFSET + TABLE[0]

print(total(1), "loaded" if total.stats.cache_hits else "compiled")
"""


def test_a_kernel_is_recompiled_for_the_constants_that_it_imports_and_no_others(tmp_path):
    def run(scale=1, offset=10, first=100, unused=0):
        constants = f"SCALE, OFFSET, TABLE, UNUSED = {scale}, {offset}, numpy.array([{first}]), {unused}"
        (tmp_path / "limits.py").write_text(f"import numpy\n{constants}")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-B", tmp_path / "user.py"], env=environment, text=True).strip()

    (tmp_path / "user.py").write_text(KERNELS)
    assert run() == "111 compiled"
    assert run(unused=1) == "111 loaded"
    assert run(scale=2) == "112 compiled"
    assert run(offset=20) == "121 compiled"
    assert run(first=200) == "211 compiled"


def test_a_kernel_that_calls_a_kernel_is_refused_since_cached_code_cannot_be_linked():
    @kernel
    def inner(x):
        return x + 1

    @kernel
    def outer(x):
        return inner(x)

    with pytest.raises(TypeError, match="calls inner, which must therefore be marked @inline"):
        outer(1)
