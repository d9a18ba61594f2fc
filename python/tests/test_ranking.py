"""Ranking configs with no GPU."""

import math

import kernels
import pytest
import triton
import triton.language as tl
from triton.runtime.jit import MockTensor

import schedlab
from schedlab.triton import rank_configs
from schedlab.triton._ranking import compile_for, gpu_target

ARGUMENTS = {"a": MockTensor(tl.float16), "b": MockTensor(tl.float16), "c": MockTensor(tl.float32), "depth": 4096}


def config(rows, columns, step, **options):
    return triton.Config({"ROWS": rows, "COLUMNS": columns, "STEP": step}, **{"num_stages": 2} | options)


def test_configs_are_ranked_for_the_same_work_and_those_that_cannot_run_come_last():
    small, large, too_deep, malformed = config(32, 32, 32), config(128, 128, 32), config(64, 64, 512), config(3, 3, 3)
    ranked = rank_configs(kernels.matmul, [malformed, small, too_deep, large], ARGUMENTS, target="gfx942")
    assert [entry.config for entry in ranked] == [large, small, malformed, too_deep]
    # A SIMD of gfx942 does 512 multiply-adds of fp16 in a clock, at best.
    assert 1 / 512 <= ranked[0].clocks < ranked[1].clocks < math.inf == ranked[2].clocks
    assert ranked[0].error is None and "power of 2" in ranked[2].error and "LDS" in ranked[3].error


@pytest.mark.parametrize("target", ["gfx942", "gfx1201"])
@pytest.mark.parametrize(("rows", "columns"), [(32, 16), (16, 64), (128, 64)])
def test_the_work_is_that_of_the_source_even_where_waves_repeat_it(target, rows, columns):
    entry = config(rows, columns, 32, num_warps=8)
    arguments = {name: ARGUMENTS[name] for name in ["a", "b", "c"]}
    [ranked] = rank_configs(kernels.product, [entry], arguments, target=target)
    kernel = compile_for(gpu_target(target), kernels.product, arguments | entry.all_kwargs())
    function = schedlab.run(kernel, stage="amdgcn").functions[0]
    clocks_of_workgroup = 8 * function.at_occupancy.cycles * function.estimate.clocks_per_cycle
    assert ranked.clocks == pytest.approx(clocks_of_workgroup / (rows * columns * 32))


def test_a_kernel_without_a_product_is_refused():
    arguments = {name: ARGUMENTS[name] for name in ["a", "c", "depth"]}
    with pytest.raises(schedlab.errors.InputError, match="no matrix instruction"):
        rank_configs(kernels.total, [triton.Config({"STEP": 64})], arguments, target="gfx942")


def test_it_prunes_an_autotuner_and_compiles_what_the_launch_then_takes(gpu_stand_in):
    def fastest(configs, arguments, **keywords):
        return [entry.config for entry in rank_configs(kernel, configs, arguments | keywords)[:1]]

    configs = [triton.Config({"ROWS": rows, "STEP": 32}, num_stages=2) for rows in [16, 64]]
    inner = triton.heuristics({"COLUMNS": lambda arguments: arguments["ROWS"]})(triton.jit(kernels.matmul.fn))
    kernel = triton.autotune(configs, key=[], prune_configs_by={"early_config_prune": fastest})(inner)
    kernel[1,](*ARGUMENTS.values())
    assert kernel.best_config == configs[1]
    assert len(gpu_stand_in.compiled) == len(configs)
