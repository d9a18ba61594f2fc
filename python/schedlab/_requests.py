"""Calling the native code."""

import json
import numbers
import os
import warnings
from collections.abc import Callable, Mapping, Sequence

from . import _native
from ._outputs import OutputType, read
from ._progress import Progress, polling
from .errors import InputError, SchedlabWarning


def to_json(arguments: object) -> str:
    try:
        return json.dumps(arguments, default=as_plain, allow_nan=False, ensure_ascii=False).encode().decode()
    except ValueError as error:
        raise InputError(f"an argument cannot be passed on: {error}") from error


def as_plain(value: object) -> object:
    """For what JSON does not know, such as a path, a range or one of numpy's integers."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"no argument can be a {type(value).__name__}")


def execute(
    command: str,
    arguments: Mapping[str, object],
    progress: Progress,
    should_stop: Callable[[], bool] | None = None,
    compiler: _native.StartedCompiler | None = None,
) -> _native.Output:
    with polling(progress, should_stop) as poll:
        return _native.execute(to_json({command: arguments}), poll, compiler)


def wrap(output_class: type[OutputType], forms: _native.Output) -> OutputType:
    """Passes on the warnings, as from the caller of the public function that calls this."""
    for message in forms.warnings:
        warnings.warn(message, SchedlabWarning, stacklevel=3)
    return read(output_class, forms)
