"""Letting Triton's autotuner choose between a plain and a tuned kernel."""

import copy
import importlib
from collections.abc import Iterable
from typing import Any, TypeVar

from ._hook import ATTRIBUTE, install
from ._report import warn

Config = TypeVar("Config")


def with_tuned(configs: Iterable[Config]) -> list[Config]:
    """Each of an autotuner's configs twice, plain and then tuned, so that its benchmark picks between them.

    It needs no `enable`, but takes the options of one. `disable` makes both plain.
    """
    backends = importlib.import_module("triton.backends").backends
    active = [name for name, backend in backends.items() if backend.driver.is_active()]
    # Another back end refuses the option that marks a config. Without a GPU, kernels may be compiled ahead of time.
    if active and "amd" not in active:
        warn("the configs are not doubled: the GPU is not AMD's")
        return list(configs)
    hook = install()
    if hook is None:
        return list(configs)
    if not hasattr(importlib.import_module("triton.backends.amd.compiler").HIPOptions, "llvm_fn_attrs"):
        warn("the configs are not doubled: a config of this Triton cannot ask to be tuned")
        return list(configs)
    hook.configure(hook.options, serves_configs=True)
    return [marked(config, value) for config in configs for value in ["false", "true"]]


def marked(config: Any, value: str) -> Any:
    own = config.kwargs.get("llvm_fn_attrs") or ()
    # As a string, since the autotuner hashes its configs and reads them back from JSON.
    attributes = own.split(",") if isinstance(own, str) else [f"{name}={setting}" for name, setting in own]
    result = copy.copy(config)
    result.kwargs = {**config.kwargs, "llvm_fn_attrs": ",".join([*attributes, f"{ATTRIBUTE}={value}"])}
    return result
