"""A kernel that Triton has compiled, as an input."""

import sys
from pathlib import Path

import pytest
from kernels import build, total

import schedlab
from schedlab import errors

pytestmark = pytest.mark.filterwarnings("ignore::schedlab.SchedlabWarning")


def final_code(source, **keywords):
    function = schedlab.run(source, listing=True, **keywords).functions[0]
    return function.cycles, function.occupancy, function.lds_bytes, [row.text.split() for row in function.listing]


def test_its_ir_its_assembly_and_its_cache_folder_give_the_same_code_and_launch():
    kernel = build(num_stages=1)
    from_ir = final_code(kernel)
    assert from_ir == final_code(kernel, stage="amdgcn") == final_code(Path("cache"))
    assert from_ir[2] == kernel.metadata.shared > 0
    assert final_code(kernel, stage="amdgcn", lds_bytes=65536)[1] == 1 < from_ir[1]


def test_its_ir_is_compiled_by_this_triton_and_the_command_finds_that_too(command):
    kernel = build(total)
    assert schedlab.run(kernel).compiler.startswith("Triton 3.")
    assert schedlab.run(kernel, stage="amdgcn").compiler is None
    assert '"compiler": "Triton 3.' in command("run", "cache", "--format", "json").stdout


def test_a_stage_that_triton_has_not_kept_is_named(monkeypatch):
    monkeypatch.setenv("TRITON_STORE_BINARY_ONLY", "1")
    with pytest.raises(errors.InputError, match=r"no `llir` of `total`, only .*hsaco"):
        schedlab.run(build(total))


def test_triton_is_imported_once_through_any_wrapper_and_whatever_lies_in_the_working_folder(monkeypatch):
    # Compiles that run at once have a Python each.
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")
    kernel = build(total)
    for module in ["triton", "random", "json"]:
        Path(f"{module}.py").write_text("raise SystemExit('the wrong module')")
    # With pipes, as a container's would have.
    wrapper = Path("python").resolve()
    wrapper.write_text(
        f'#!/bin/sh\nif [ "$1" = --version ]; then exec "{sys.executable}" "$1"; fi\n'
        f'echo >> starts\n/bin/cat | "{sys.executable}" "$@" | /bin/cat\n'
    )
    wrapper.chmod(0o755)
    assert schedlab.run(kernel, compiler=wrapper).functions[0].is_by_compiler
    assert Path("starts").read_text() == "\n"


def test_a_python_without_triton_says_so():
    wrapper = Path("python").resolve()
    wrapper.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "$@"\n')
    wrapper.chmod(0o755)
    with pytest.raises(errors.CompilerError, match="No module named 'triton'"):
        schedlab.run("define void @k() {\n ret void\n}\n", target="gfx942", compiler=wrapper)
