"""The hook: what it changes, what it leaves alone, and that no failure breaks a compile."""

import re
import signal
import sys
import warnings
from pathlib import Path

import kernels
import pytest
import triton
import triton.language as tl
from kernels import build, double, total
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import MockTensor

import schedlab
from schedlab.triton import disable, enable, report, with_tuned

# No test depends on how fast the machine is.
QUICK = {"time_limit": None}
DIRECTIVE = re.compile(r".*@llvm\.amdgcn\.(sched\.|iglp\.opt).*\n")

pytestmark = pytest.mark.filterwarnings("error::schedlab.SchedlabWarning")


def installed_hook():
    return triton.knobs.runtime.add_stages_inspection_hook


def at_occupancy(kernel):
    return schedlab.run(kernel, stage="amdgcn").functions[0].at_occupancy


def assert_plain_after_one_warning(reason, kernel=total, **options):
    with pytest.warns(schedlab.SchedlabWarning, match=reason) as warned:
        built = build(kernel, **options)
    assert [warning.category for warning in warned].count(schedlab.SchedlabWarning) == 1
    assert report(built).status == "failed"
    disable()
    plain = build(kernel, **options)
    assert (built.asm["llir"], built.kernel) == (plain.asm["llir"], plain.kernel)


def test_a_kernel_is_tuned_once_and_has_the_cycles_of_its_report(capfd):
    plain = build()
    with enable(**QUICK) as hook:
        tuned = build()
        cached = build()
    [line] = capfd.readouterr().err.splitlines()
    [compiled] = hook.reports
    assert report(plain) is None and report(tuned) == report(cached) == compiled
    assert compiled.status == "tuned" and line.startswith(f"schedlab: matmul on gfx942: {compiled.summary}")

    function = compiled.tuning.functions[0]
    assert (function.before.cycles, function.waves) == (at_occupancy(plain).cycles, at_occupancy(plain).waves)
    assert function.after.cycles == at_occupancy(tuned).cycles <= 0.95 * function.before.cycles
    instructions = [re.findall(r"^  .*", DIRECTIVE.sub("", it.asm["llir"]), re.MULTILINE) for it in [plain, tuned]]
    assert instructions[0] == instructions[1]
    assert not [finding for finding in schedlab.diagnose(tuned, stage="amdgcn").findings if finding.severity == "error"]


def test_a_smaller_gain_than_is_asked_for_changes_nothing(capfd):
    with enable(**QUICK, least_gain=0.9, quiet=True):
        kernel = build(total)
    assert report(kernel).status == "unchanged" and report(kernel).tuning is not None
    assert kernel.kernel == build(total).kernel
    assert capfd.readouterr().err == ""


def test_a_kernel_without_a_loop_gets_its_line_and_no_search(capfd):
    enable(time_limit=0)
    assert report(build(double)).tuning is None
    assert capfd.readouterr().err.startswith("schedlab: double on gfx942: unchanged, as it has no loop")


def test_the_cache_key_has_the_version_and_each_option_that_matters(monkeypatch):
    def key(**options):
        with enable(**options):
            return build(double).hash

    options = {
        "budget": 0,
        "most_trials": 9,
        "time_limit": None,
        "least_gain": 0.5,
        "also_attributes": False,
        "seed": 1,
        "memory_latency": 900,
        "lds_conflicts": 2.0,
    }
    keys = [build(double).hash, key(), *(key(**{name: value}) for name, value in options.items())]
    assert key(quiet=True) == keys[1]
    monkeypatch.setattr("schedlab.triton._hook.VERSION", "99")
    assert len({*keys, key()}) == len(keys) + 1


def test_blocks_nest_and_disable_undoes_all():
    with enable(seed=1):
        outer = installed_hook()()
        with pytest.raises(LookupError), enable(seed=2):
            assert installed_hook()() != outer
            raise LookupError
        assert installed_hook()() == outer
    assert installed_hook() is None
    enable()
    enable()
    disable()
    assert installed_hook() is None


class OtherHook:
    """Marks the IR and the assembly, and calls the hook that was there before it."""

    def __init__(self):
        self.previous = installed_hook()
        triton.knobs.runtime.add_stages_inspection_hook = self

    def __call__(self, *arguments):
        earlier = self.previous(*arguments) if self.previous else ("", "")
        if not arguments:
            return earlier[0] + "other", earlier[1] + "0"
        stages = arguments[1]
        for name in ["llir", "amdgcn"]:
            stages[name] = lambda *given, stage=stages[name]: stage(*given) + "; other\n"


def test_an_earlier_hook_is_called_and_put_back():
    other = OtherHook()
    with enable(**QUICK):
        assert installed_hook()()[0].startswith("other")
        kernel = build()
    assert installed_hook() is other
    assert report(kernel).status == "tuned"
    assert kernel.asm["llir"].count("; other") == kernel.asm["amdgcn"].count("; other") == 1


def test_a_later_hook_stays_and_each_kernel_is_seen_once():
    hook = enable()
    other = OtherHook()
    enable()
    build(double)
    assert len(hook.reports) == 1
    disable()
    assert installed_hook() is other and other() == ("other", "0")
    assert report(build(double)) is None


def test_a_spent_budget_leaves_the_kernel_plain():
    enable(time_limit=0.001)
    assert_plain_after_one_warning("time is spent")


def test_another_vendors_target_is_left_plain():
    enable()
    assert_plain_after_one_warning("not an AMD GPU", double, target=GPUTarget("cuda", 80, 32))


def test_an_abort_in_a_trial_leaves_the_kernel_plain_and_the_next_is_tuned(monkeypatch):
    aborting = Path("python").resolve()
    aborting.write_text('#!/bin/sh\nif [ "$1" = --version ]; then echo Python 3; else kill -ABRT $$; fi\n')
    aborting.chmod(0o755)
    enable(**QUICK)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(aborting))
        with pytest.warns(schedlab.SchedlabWarning, match="crashed"):
            failed = build(total)
    assert report(build(total, num_warps=1)).status != "failed"
    disable()
    assert failed.kernel == build(total).kernel


@pytest.mark.parametrize("fault", ["fails", "differs"])
def test_a_kernel_is_left_plain_unless_this_process_makes_the_code_that_was_judged(monkeypatch, fault):
    plain_ir = build().asm["llir"]
    make_amdgcn = HIPBackend.make_amdgcn

    def faulty(ir, *arguments):
        if ir != plain_ir and fault == "fails":
            raise RuntimeError("this fails")
        return make_amdgcn(plain_ir, *arguments)

    monkeypatch.setattr(HIPBackend, "make_amdgcn", staticmethod(faulty))
    enable(**QUICK, also_attributes=False)
    assert_plain_after_one_warning(fault, kernels.matmul)


def test_a_process_that_ignores_its_children_still_compiles():
    earlier = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        enable(**QUICK)
        assert_plain_after_one_warning("not tuned")
    finally:
        signal.signal(signal.SIGCHLD, earlier)


def test_an_exception_from_the_users_signal_handler_reaches_the_user(monkeypatch):
    def interrupted(*_):
        raise TimeoutError

    monkeypatch.setattr("schedlab.triton._kernel.execute", interrupted)
    with enable(**QUICK), pytest.raises(TimeoutError):
        build(total)


def test_a_report_does_not_outlive_an_edit_of_the_tuned_ir():
    enable(**QUICK)
    OtherHook()
    with pytest.warns(schedlab.SchedlabWarning, match="has not been judged"):
        assert report(build()).tuning is None


def test_configs_are_not_doubled_for_another_vendors_gpu(monkeypatch):
    monkeypatch.setattr(triton.backends.backends["nvidia"].driver, "is_active", staticmethod(lambda: True))
    configs = [triton.Config({})]
    with pytest.warns(schedlab.SchedlabWarning, match="not AMD's"):
        assert with_tuned(configs) == configs


def test_a_warning_that_is_an_error_does_not_break_the_compile(capfd):
    enable(time_limit=0)
    with warnings.catch_warnings():
        warnings.simplefilter("error", schedlab.SchedlabWarning)
        assert report(build(total)).status == "failed"
    assert "time is spent" in capfd.readouterr().err


def test_an_unknown_triton_gets_one_warning_and_no_hook(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.90.0")
    with pytest.warns(schedlab.SchedlabWarning, match="Triton 3.90.0") as warned, enable():
        assert installed_hook() is None
    assert len(warned) == 1


@pytest.mark.parametrize(
    "options", [{"budget": -1}, {"seed": None}, {"time_limit": "3"}, {"least_gain": 5}, {"lds_conflicts": -1}]
)
def test_a_bad_option_is_refused_at_once(options):
    with pytest.raises(schedlab.errors.InputError, match=next(iter(options))):
        enable(**options)
    assert installed_hook() is None


@pytest.mark.skipif(triton.__version__.startswith("3.7."), reason="a config cannot name attributes")
def test_an_autotuner_times_each_config_plain_and_tuned_and_keeps_the_faster(gpu_stand_in):
    def benchmark(launch, quantiles):
        launch()
        return [at_occupancy(gpu_stand_in.launched[-1]).cycles] * len(quantiles)

    own = {"ROWS": 256, "COLUMNS": 128, "STEP": 64, "llvm_fn_attrs": "mine=1"}
    config = triton.Config(dict(own), num_stages=2)
    kernel = triton.autotune(with_tuned([config]), key=[], do_bench=benchmark)(triton.jit(kernels.matmul.fn))
    with enable(**QUICK):
        chosen = kernel[1,](MockTensor(tl.float16), MockTensor(tl.float16), MockTensor(tl.float32), 4096)
    plain, tuned, _ = gpu_stand_in.launched
    assert report(plain) is None and report(tuned).status == "tuned" and chosen is tuned
    assert '"mine"="1"' in tuned.asm["llir"] and config.kwargs == own


@pytest.mark.skipif(triton.__version__.startswith("3.7."), reason="a config cannot name attributes")
def test_doubled_configs_need_no_enable_and_leave_other_kernels_alone():
    plain, tuned = (config.kwargs for config in with_tuned([triton.Config({})]))
    assert report(build(double, **tuned)) is not None
    assert report(build(double, **plain)) is report(build(double)) is None
    disable()
    assert report(build(double, **tuned)) is None
