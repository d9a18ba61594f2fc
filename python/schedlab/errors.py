"""One exception for each kind of failure."""


class Error(Exception):
    """Any failure of schedlab's. `advice` says what to do about it, and `file` and `line` where it is."""

    def __init__(self, message: str, advice: str | None = None, file: str | None = None, line: int | None = None):
        super().__init__(message, advice, file, line)
        self.message = message
        self.advice = advice
        self.file = file
        self.line = line

    def __str__(self) -> str:
        place = "" if self.file is None else f"{self.file}:{self.line}: "
        advice = "" if self.advice is None else f"\nhelp: {self.advice}"
        return f"{place}{self.message}{advice}"


class InputError(Error, ValueError):
    """The input, a target, a strategy or an argument is malformed, or they do not go together."""


class FileError(Error):
    """A file cannot be read or written."""


class LimitError(Error):
    """The input is past a stated limit."""


class CompilerError(Error):
    """The compiler has failed. The message has its own words."""


class NoCompilerError(CompilerError):
    """No compiler was found, or the named program is none."""


class UnreadableError(CompilerError):
    """The compiler cannot read the input, which is malformed or from another release of LLVM."""


class CompilerCrashError(CompilerError):
    """The compiler crashed, or was killed."""


class CompilerTimeoutError(CompilerError):
    """The compiler ran past `compiler_timeout`."""


class AllocationError(Error):
    """The model's allocator ran out of registers."""


class VerificationError(Error):
    """The independent checker rejected a phase, which is a fault of schedlab or of the target's rules."""


class UnsafeError(Error):
    """The final code uses a register while its load is in flight, or lacks wait states."""


class InternalError(Error):
    """A fault of schedlab."""


class SchedlabWarning(UserWarning):
    """What to know before trusting a result, or why a Triton kernel was not tuned."""
