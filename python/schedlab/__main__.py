"""The `schedlab` command."""

import os
import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler would act only once the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # The command looks for Triton in the active environment. If there is none, its own is meant.
    if sys.prefix != sys.base_prefix and "CONDA_PREFIX" not in os.environ:
        os.environ.setdefault("VIRTUAL_ENV", sys.prefix)
    sys.exit(_native.main(["schedlab", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
