"""The command line: parse, call the API, show."""

import io
import os
import signal
import sys
import warnings

from polytrait.cli.commands import app
from polytrait.errors import PolytraitError

ERROR = 2


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that scratch files are removed
    _silence_pillow()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the locale cannot spell is no error
    try:
        app(prog_name="polytrait")
    except PolytraitError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception:
        # Python's own status for a crash is 1, which here means "unknown".
        sys.excepthook(*sys.exc_info())
        sys.exit(ERROR)


def _silence_pillow() -> None:
    """It warns of odd metadata, and of sizes under our own limit. Worker processes read the variable."""
    warnings.filterwarnings("ignore", module="PIL")
    os.environ.setdefault("PYTHONWARNINGS", "ignore:::PIL.Image,ignore:::PIL.TiffImagePlugin")


def _fail(message: str) -> None:
    print("polytrait:", *message.splitlines(), file=sys.stderr)
    sys.exit(ERROR)
