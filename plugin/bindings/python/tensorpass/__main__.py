"""The command `tensorpass`."""

import os
import signal
import sys

from tensorpass._library import PROGRAM


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])
    except OSError as failure:
        sys.exit(f"tensorpass: cannot start {PROGRAM}: {failure.strerror}")


if __name__ == "__main__":
    main()
