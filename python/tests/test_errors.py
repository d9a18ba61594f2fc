"""Each kind of failure has its exception."""

import pickle
from pathlib import Path

import pytest

import schedlab
from schedlab import errors

IR = "define amdgpu_kernel void @k() {\n  ret void\n}\n"
EARLY_USE = '.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\nk:\n ds_read_b32 v1, v0\n v_mov_b32 v2, v1\n s_endpgm\n'


@pytest.mark.parametrize(
    ("call", "exception", "words"),
    [
        (lambda: schedlab.run("km_kn_mm"), errors.InputError, "nearest workload is `km_kn_mn`"),
        (lambda: schedlab.run("absent.mir"), errors.FileError, "absent.mir"),
        (lambda: schedlab.run(IR, target="gfx942", compiler="absent"), errors.NoCompilerError, "absent"),
        (lambda: schedlab.run("define void\n", target="gfx942"), errors.UnreadableError, "failed to parse"),
        (lambda: schedlab.run(EARLY_USE, verify=True), errors.UnsafeError, "v1"),
        (lambda: schedlab.run("km_kn_mn", waves=99), errors.InputError, "99"),
        (lambda: schedlab.run("km_kn_mn", lds_bytes=-1), errors.InputError, "`lds_bytes`"),
        (lambda: schedlab.run("km_kn_mn", llvm_flags="-O3"), errors.InputError, "`llvm_flags`"),
        (lambda: schedlab.run("km_kn_mn", compiler_timeout=-1), errors.InputError, "`compiler_timeout`"),
        (lambda: schedlab.run("km_kn_mn", lds_conflicts=float("nan")), errors.InputError, "cannot be passed on"),
        (lambda: schedlab.run("\udc80"), errors.InputError, "cannot be passed on"),
        (lambda: schedlab.run("km_kn_mn", strategy=0, pipeline="mfma:1"), errors.InputError, "not both"),
        (lambda: schedlab.run("km_kn_mn", stage="amdgcn"), errors.InputError, "stage"),
        (lambda: schedlab.diagnose("km_kn_mn", deny=["slow"]), errors.InputError, "`deny`.*`exposed-load`"),
        (lambda: schedlab.generate.gemm(k_step=3), errors.InputError, "k_step"),
        (lambda: schedlab.run("km_kn_mn", traget="gfx942"), TypeError, "traget"),
        (lambda: schedlab.diagnose("km_kn_mn", strategy=0), TypeError, "strategy"),
        (lambda: schedlab.compare("km_kn_mn", strategies="ck-gemm"), TypeError, "a list"),
        (lambda: schedlab.run(7), TypeError, "not int"),
        (lambda: schedlab.reentry(), TypeError, "search"),
    ],
)
def test_bad_input_is_refused_by_kind(call, exception, words):
    with pytest.raises(exception, match=words) as raised:
        call()
    assert raised.type is exception


@pytest.mark.parametrize(
    ("fault", "exception"),
    [
        ("echo 'error: no' >&2; exit 1", errors.CompilerError),
        ("echo '<stdin>:1:1: error: no' >&2; exit 1", errors.UnreadableError),
        ("kill -ABRT $$", errors.CompilerCrashError),
        ("exec /bin/sleep 600", errors.CompilerTimeoutError),
    ],
)
def test_a_compiler_fails_by_kind(fault, exception):
    llc = Path("llc").resolve()
    llc.write_text(f'#!/bin/sh\nif [ "$1" = --version ]; then echo "LLVM version 22.1.8"; exit; fi\n{fault}\n')
    llc.chmod(0o755)
    with pytest.raises(errors.CompilerError) as raised:
        schedlab.run(IR, target="gfx942", compiler=llc, compiler_timeout=1 if "sleep" in fault else None)
    assert raised.type is exception


def test_an_error_has_its_place_and_survives_pickling():
    with pytest.raises(errors.InputError) as raised:
        schedlab.run(schedlab.Text("version: 1\nfunctions:\n  - name: f\n    gem: {}\n", "w.yaml"))
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.file, error.line) == ("w.yaml", 4)
    assert str(error).startswith("w.yaml:4: ") and "gemm" in error.advice


def test_a_warning_points_at_the_call():
    with pytest.warns(schedlab.SchedlabWarning, match="no profile") as warned:
        schedlab.run("analyses/recurrence", llvm=30)
    assert warned[0].filename == __file__
