"""The command line: parse, call the API, show."""

import atexit
import gc
import io
import logging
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
    _start_and_end_quickly()
    _show_notices()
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


def _start_and_end_quickly() -> None:
    # Loading the libraries makes many objects and little garbage, and at exit none is worth looking for.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # The cores are shared out among samples, and idle threads of linear algebra would spin on them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up each time, as a progress bar replaces it


def _show_notices() -> None:
    """To a person. A program gets the same output on every run."""
    if sys.stderr.isatty():
        (logger := logging.getLogger("polytrait.compiled")).addHandler(_Notices())
        logger.setLevel(logging.INFO)


def _fail(message: str) -> None:
    print("polytrait:", *message.splitlines(), file=sys.stderr)
    sys.exit(ERROR)
