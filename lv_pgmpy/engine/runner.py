"""Running tasks on threads or a joblib backend, with one progress bar and a prompt Ctrl-C."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import joblib
import numpy as np
from joblib.parallel import get_active_backend
from tqdm.auto import tqdm

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

_POLL_SECONDS = 0.1
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
_cpu_count = cache(joblib.cpu_count)


class Stopped(Exception):
    """Ends a task whose fit was interrupted, or has failed elsewhere."""


@dataclass(frozen=True)
class Runner:
    """A share of one fit's threads and of its progress bar.

    Attributes
    ----------
    n_threads : how many tasks may run at once.
    share : the part of the whole fit that this runner's work is.
    outermost : whether it runs in the caller's thread, which must stay free to receive Ctrl-C.
    stop : kernels end early once its one entry is set.
    report : receives each finished part of the whole fit.
    """

    n_threads: int = 1
    share: float = 1.0
    outermost: bool = False
    stop: np.ndarray = field(default_factory=lambda: np.zeros(1, dtype=np.int64))
    report: Callable[[float], Any] | None = None

    def part(self, share: float) -> "Runner":
        """A runner for a stage that is `share` of this one's work."""
        return replace(self, share=self.share * share)

    def advance(self, done: float = 1.0) -> None:
        """Report a finished part of this runner's work, and end the task if the fit has been stopped."""
        if self.stop[0]:
            raise Stopped
        if self.report is not None:
            self.report(self.share * done)

    def map(
        self,
        task: Callable[[Shared, Item, "Runner"], Result],
        shared: Shared,
        items: Sequence[Item],
        compiled: bool = True,
    ) -> list[Result]:
        """`task(shared, item, runner)` for each item, in order. Each task reports its own progress.

        Tasks that are not `compiled` hold the GIL and cannot be stopped from outside, so they get no threads.
        """
        if self.outermost and len(items) > 1 and not get_active_backend(prefer="threads")[0].uses_threads:
            return self._map_remotely(task, shared, items)
        if not compiled:
            return [task(shared, item, self.part(1 / len(items))) for item in items]
        inner = replace(self.part(1 / len(items)), n_threads=max(1, self.n_threads // len(items)), outermost=False)
        if not self.outermost and min(self.n_threads, len(items)) == 1:
            return [task(shared, item, inner) for item in items]
        pool = ThreadPoolExecutor(min(self.n_threads, len(items)))
        try:
            futures = [pool.submit(task, shared, item, inner) for item in items]
            pending = set(futures)
            while pending:
                # An endless wait cannot be interrupted on Windows.
                finished, pending = wait(pending, _POLL_SECONDS, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
            return [future.result() for future in futures]
        except BaseException:
            self.stop[0] |= self.outermost
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _map_remotely(
        self, task: Callable[[Shared, Item, "Runner"], Result], shared: Shared, items: Sequence[Item]
    ) -> list[Result]:
        results = joblib.Parallel(self.n_threads)(joblib.delayed(task)(shared, item, Runner()) for item in items)
        self.advance()
        return results


@contextmanager
def running(n_jobs: int | None, label: str | None = None) -> Iterator[Runner]:
    """The runner of one fit. With a label it shows a progress bar, once the fit has taken half a second."""
    n_threads = 1 if n_jobs is None else n_jobs if n_jobs > 0 else max(1, _cpu_count() + 1 + n_jobs)
    if label is None:
        yield Runner(n_threads, outermost=True)
        return
    with tqdm(total=1.0, desc=label, bar_format=_BAR, delay=0.5, miniters=0, leave=False) as bar:
        lock = threading.Lock()

        def report(done: float) -> None:
            with lock:
                bar.update(min(done, 1.0 - bar.n))

        yield Runner(n_threads, outermost=True, report=report)
