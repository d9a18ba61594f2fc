"""Showing how far a long call is."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import TypeAlias

Watcher: TypeAlias = Callable[[str, int, int | None], object]
Progress: TypeAlias = bool | Watcher | None
"""Whether to show a line of progress on standard error; by default, on a terminal and in a notebook.

Or a function, which is called many times a second with the task, its steps done, and all its steps if they are known.
An exception that it raises ends the call.
"""

# A call that ends sooner shows nothing.
QUIET_SECONDS = 0.5


class ProgressLine:
    """One line on standard error, which is written over."""

    def __init__(self) -> None:
        self.start = time.monotonic()
        self.shown = ""

    def update(self, task: str, done: int, total: int | None) -> None:
        if task and time.monotonic() - self.start >= QUIET_SECONDS:
            self.show(f"{task}: {done}" if total is None else f"{task}: {done}/{total}")

    def show(self, text: str) -> None:
        if text != self.shown:
            print(f"\r{text:{len(self.shown)}}\r", end="", file=sys.stderr, flush=True)
            self.shown = text


def is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextlib.contextmanager
def polling(
    progress: Progress, should_stop: Callable[[], bool] | None = None
) -> Iterator[Callable[[str, int, int | None], bool]]:
    """Gives the function that the native code calls while it works."""
    line = ProgressLine()
    is_shown = is_watched() if progress is None else progress is True

    def poll(task: str, done: int, total: int | None) -> bool:
        if callable(progress):
            progress(task, done, total)
        elif is_shown:
            line.update(task, done, total)
        return should_stop is not None and should_stop()

    try:
        yield poll
    finally:
        line.show("")
