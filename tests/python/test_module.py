"""Runs the Python module's tests in a process of their own, against the copy in the build folder."""

import os
import pathlib
import subprocess
import sys

import pytest

HERE = pathlib.Path(__file__).parent
PYTEST = [sys.executable, "-m", "pytest", "-q", "-ra", "-p", "no:cacheprovider", "--noconftest"]


@pytest.fixture(scope="module")
def packages(warpwise_path):
    build = warpwise_path.parent
    if not (build / "python" / "warpwise").exists():
        pytest.skip("the Python module is not built (WARPWISE_PYTHON is off)")
    if "WARPWISE_SANITIZE:BOOL=ON" in (build / "CMakeCache.txt").read_text():
        pytest.skip("Python cannot load a module built with ASan")
    return build / "python"


def test_protocols_on_the_engine(warpwise, packages):
    result = warpwise("exec", "--", *PYTEST, HERE / "protocol_cases.py", env={"PYTHONPATH": str(packages / "engine")})
    assert result.status == 0, result.stdout + result.stderr[-4000:]
    assert result.launches


@pytest.mark.parametrize("cases", ["framework_cases.py", "matmul_cases.py"])
def test_frameworks_on_the_gpu(packages, cases):
    environment = os.environ | {"PYTHONPATH": str(packages)}
    done = subprocess.run([*PYTEST, HERE / cases], env=environment, capture_output=True, text=True, check=False)
    if done.returncode == pytest.ExitCode.NO_TESTS_COLLECTED:
        pytest.skip("this needs a GPU and PyTorch")
    assert done.returncode == 0, done.stdout
