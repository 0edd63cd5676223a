"""The command line: parse, call the API, show."""

import signal
import sys
import warnings

from polytrait.cli.commands import app
from polytrait.errors import PolytraitError

ERROR = 2


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that scratch files are removed
    warnings.filterwarnings("ignore", module="PIL")  # on odd metadata, and on sizes that have our own limit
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


def _fail(message: str) -> None:
    print("polytrait:", *message.splitlines(), file=sys.stderr)
    sys.exit(ERROR)
