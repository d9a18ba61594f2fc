"""These tests are of the installed package. They need Triton, but neither LLVM nor a GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def samples():
    return ROOT / "samples"


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """No test sees the checkout as its working folder, another's cache, or any program on the PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
    monkeypatch.setenv("PATH", "")
    for name in ["VIRTUAL_ENV", "CONDA_PREFIX", "ROCM_PATH"]:
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def command():
    """Runs the `schedlab` that the package has installed."""

    def run(*arguments):
        program = Path(sys.executable).with_name("schedlab")
        return subprocess.run([program, *map(os.fspath, arguments)], capture_output=True, text=True, check=False)

    return run
