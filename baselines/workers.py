"""Processes that run trials, so that one which hangs or crashes, even in compiled code, costs only its own row.

They are plain subprocesses, because multiprocessing refuses to start one from inside a Dask worker.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from lv_pgmpy.baselines.trial import FITTED, STARTED

# Answers get standard output to themselves, before any import can print on it.
_PROGRAM = "import os; out = os.dup(1); os.dup2(2, 1); from lv_pgmpy.baselines.trial import serve; serve(out)"
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Worker:
    """One process, which runs one trial at a time until it is killed."""

    def __init__(self) -> None:
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(os.path.abspath(p) for p in sys.path)},
            start_new_session=True,
        )
        self.killed = False

    def run(self, trial: bytes, time_limit: float | None) -> dict[str, Any]:
        """The trial's outcome. The clock runs only while the estimator fits."""
        timer = threading.Timer(min(time_limit or threading.TIMEOUT_MAX, threading.TIMEOUT_MAX), self.kill)
        timer.daemon = True
        try:
            pickle.dump(trial, self.process.stdin)
            self.process.stdin.flush()
            while (answer := pickle.load(self.process.stdout)) in (STARTED, FITTED):
                timer.start() if answer == STARTED else timer.cancel()
            return answer
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            if self.killed:
                return {"status": "timeout", "seconds": time_limit, "message": f"Stopped after {time_limit} s."}
            self.kill()
            code = self.process.wait()
            cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            return {"status": "failed", "message": f"The process died ({cause}): it crashed or ran out of memory."}
        finally:
            timer.cancel()

    def kill(self) -> None:
        """End the process, and any that its method started."""
        self.killed = True
        if self.process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL) if hasattr(os, "killpg") else self.process.kill()

    def close(self) -> None:
        self.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                pipe.close()


class Crew:
    """The workers that one study has in this process. Starting one takes seconds, so each serves many trials."""

    def __init__(self) -> None:
        self._lock, self._dismissed = threading.Lock(), False
        self._idle: list[Worker] = []
        self._hired: list[Worker] = []

    def run(self, trial: bytes, time_limit: float | None) -> dict[str, Any]:
        with self._lock:
            if self._dismissed:
                raise InterruptedError("The study has been stopped.")
            if not self._idle:
                self._idle.append(Worker())
                self._hired.append(self._idle[0])
            worker = self._idle.pop()
        outcome = worker.run(trial, time_limit)
        if worker.killed:
            worker.close()
        else:
            self._idle.append(worker)
        return outcome

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            while self._hired:
                self._hired.pop().close()
            self._idle.clear()

    def __reduce__(self) -> tuple[Any, tuple[()]]:
        return _resident_crew, ()


_RESIDENT = Crew()


def _resident_crew() -> Crew:
    """What a crew becomes in a process of joblib's or Dask's. Its workers end when that process does."""
    return _RESIDENT
