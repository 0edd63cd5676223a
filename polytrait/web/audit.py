"""The log: who was enrolled, removed or identified, by alias. It holds no name, score or picture."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path


class Audit:
    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._append(b"")  # so that a log which cannot be written stops the server at once

    def record(self, event: str, role: str, outcome: str, alias: str | None = None) -> None:
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        entry = {"time": time, "event": event, "role": role, "outcome": outcome, "alias": alias}
        self._append(json.dumps(entry).encode() + b"\n")

    def _append(self, line: bytes) -> None:
        """Opened each time, so that the file can be rotated. One appending write keeps lines whole."""
        with os.fdopen(os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab", 0) as file:
            file.write(line)
