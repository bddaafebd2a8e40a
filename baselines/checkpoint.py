"""The finished trials of a study, kept on disk."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

_HEADER = b'{"format": "lv-pgmpy compare checkpoint"}'


class Checkpoint:
    """A file with one line of JSON a trial, which is only ever appended to. Without a path, nothing is kept."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else Path(path).expanduser()
        self._outcomes: dict[str, list[dict[str, Any]]] = {}
        if self.path is None:
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.exists() or not self.path.stat().st_size:
            self._append(_HEADER)
        with self.path.open("rb") as lines:
            if lines.read(len(_HEADER)) != _HEADER:
                raise ValueError(f"{self.path} exists and is not a checkpoint of compare. Choose another file.")
            for line in lines:
                # A line that a crash cut short is a trial to run again.
                with suppress(ValueError):
                    key, outcome = json.loads(line)
                    self._outcomes.setdefault(key, []).append(outcome)

    def find(self, key: str, time_limit: float | None) -> dict[str, Any] | None:
        """What the trial gave, if it would give that under this limit too. Failures get another try."""
        for outcome in self._outcomes.get(key, ()):
            if outcome["status"] == "ok" and (time_limit is None or outcome["seconds"] <= time_limit):
                return outcome
            if outcome["status"] == "timeout" and outcome["seconds"] == time_limit:
                return outcome
        return None

    def add(self, key: str, outcome: dict[str, Any]) -> None:
        # The line break comes first, so that a line cut short does not spoil the next.
        self._append(b"\n" + json.dumps([key, outcome]).encode())

    def _append(self, text: bytes) -> None:
        if self.path is not None:
            with self.path.open("ab") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
