"""These tests are of the installed package. They need Triton, but neither LLVM nor a GPU."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import kernels
import pytest
import triton
from triton.compiler import CompiledKernel

import schedlab.triton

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


@pytest.fixture(autouse=True)
def no_hook_is_left():
    yield
    schedlab.triton.disable()
    triton.knobs.runtime.add_stages_inspection_hook = None


@pytest.fixture
def gpu_stand_in(monkeypatch):
    """A driver for a gfx942 that runs nothing. It lists the kernels that are compiled, and those that are launched."""
    gpu = SimpleNamespace(compiled=[], launched=[])
    driver = SimpleNamespace(
        get_current_device=lambda: 0, get_current_stream=lambda _: 0, get_current_target=lambda: kernels.GFX942
    )

    def listener(*, metadata, cache_hit, **_):
        if not cache_hit:
            gpu.compiled.append(metadata)

    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    monkeypatch.setattr(triton.knobs.compilation, "listener", listener)
    monkeypatch.setattr(CompiledKernel, "_init_handles", lambda _: None)
    monkeypatch.setattr(CompiledKernel, "run", lambda kernel, *_: gpu.launched.append(kernel))
    return gpu
