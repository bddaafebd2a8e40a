"""One method on one data set, in a worker process."""

import inspect
import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from lv_pgmpy.baselines.cases import Case
from lv_pgmpy.estimators.tabu_ensemble import TabuEnsemble
from lv_pgmpy.metrics import evaluate

STARTED, FITTED = "started", "fitted"


def serve(descriptor: int) -> None:
    """Run the trials that arrive on standard input, and answer on the file descriptor."""
    trials, answers = SimpleQueue[bytes](), os.fdopen(descriptor, "wb")
    requests = os.fdopen(os.dup(0), "rb")
    # A method that asks for input must not read the next trial.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def listen() -> None:
        # The pipe closes when the study's process ends, however it ends.
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                trials.put(pickle.load(requests))
        os._exit(0)

    def send(message: Any) -> None:
        pickle.dump(message, answers)
        answers.flush()

    threading.Thread(target=listen, daemon=True).start()
    while True:
        send(_attempt(trials.get(), send))
        sys.stdout.flush()


def _attempt(trial: bytes, send: Callable[[str], None]) -> dict[str, Any]:
    try:
        [(estimator, case)] = pickle.loads(trial)
        return _run(estimator, case, send)
    except (Exception, SystemExit) as error:
        return {"status": "failed", "message": f"{type(error).__name__}: {error}"}


def _run(estimator: Any, case: Case, send: Callable[[str], None]) -> dict[str, Any]:
    kinds: list[Any] = [TabuEnsemble, type(estimator), type(getattr(estimator, "estimator", None))]
    for kind in kinds:
        if kind.__module__.startswith("lv_pgmpy."):
            _warm_up(kind)
    if case.variable_types is not None and getattr(estimator, "variable_types", ...) is None:
        estimator.variable_types = case.variable_types
    if "targets" in inspect.signature(estimator.fit).parameters:
        data, design = case.data, {"experiment": case.experiment, "targets": case.targets}
    else:
        data, design = case.pooled(), {}
    with warnings.catch_warnings(record=True) as caught:
        send(STARTED)
        start = perf_counter()
        estimator.fit(data, **design)
        # Our estimators build their graph when it is first read.
        _ = estimator.causal_graph_
        seconds = perf_counter() - start
        send(FITTED)
    notes = " ".join(dict.fromkeys(str(warning.message) for warning in caught))
    scores = evaluate(estimator, case.truth, variables=case.variables)
    return {"status": "ok", "seconds": seconds, "message": notes, **scores}


@cache
def _warm_up(kind: type) -> None:
    """Import and compile, off the clock, what one of our estimators needs on either kind of data."""
    values = np.random.default_rng(0).normal(size=(40, 3)).cumsum(axis=1)
    measured = pd.DataFrame(values, columns=list("abc"))
    for table in (measured, (measured > 0).astype(int)):
        gapped = table.mask(np.eye(40, 3) > 0)
        # Whatever is wrong here will be wrong again in the trial, which reports it.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            _ = kind(show_progress=False).fit(gapped, experiment=np.arange(40) % 2, targets={1: "a"}).causal_graph_
