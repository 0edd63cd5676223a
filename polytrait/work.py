"""Running long work on every core, with progress for those who ask for it."""

import os
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Literal, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")
Workers = Literal["threads", "processes", "caller"]

_WORTH_PROCESSES = 200
_SETTINGS = ("POLYTRAIT_MODELS", "XDG_CACHE_HOME")

_progress_wanted = ContextVar("progress_wanted", default=False)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw progress bars on standard error for the work done inside the block."""
    token = _progress_wanted.set(True)
    try:
        yield
    finally:
        _progress_wanted.reset(token)


def run_all(
    function: Callable[[Job], Result], jobs: Sequence[Job], title: str | None, *, on: Workers | None = None
) -> Generator[Result, None, None]:
    """`function` of each job, in order.

    By default a few jobs run on threads, which start at once, and many in processes, which scale better.
    """
    on = on or ("processes" if len(jobs) >= _WORTH_PROCESSES else "threads")
    run = {"threads": _on_threads, "processes": _in_processes, "caller": _in_turn}[on]
    with closing(run(function, jobs)) as results, _progress_bar(title, len(jobs)) as advance:
        for result in results:
            yield result
            advance()


def _in_turn(function: Callable[[Job], Result], jobs: Sequence[Job]) -> Generator[Result, None, None]:
    yield from map(function, jobs)


def _on_threads(function: Callable[[Job], Result], jobs: Sequence[Job]) -> Generator[Result, None, None]:
    # These are waited for. joblib's threads are not, and one left inside OpenCV aborts Python's exit.
    with _linear_algebra().limit(limits=1), ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(function, jobs)


@cache
def _linear_algebra() -> Any:
    """Its own threads would fight ours for the cores."""
    import numpy  # noqa: F401  (loaded first, to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _in_processes(function: Callable[[Job], Result], jobs: Sequence[Job]) -> Generator[Result, None, None]:
    from joblib import Parallel, delayed

    # A worker that has loaded torch looks to joblib like a leak. It is replaced and no job is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    # Without max_nbytes=None, joblib passes large arrays, here pictures of people, through files.
    settings = {name: os.environ.get(name, "") for name in _SETTINGS}
    calls = (delayed(_with_settings)(settings, function, job) for job in jobs)
    results = Parallel(n_jobs=-1, max_nbytes=None, return_as="generator")(calls)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it outside the filter below)
            yield result
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib remarks on jobs that an error cut short
            results.close()


def _with_settings(settings: dict[str, str], function: Callable[[Job], Result], job: Job) -> Result:
    """Workers are used again, and would keep the environment of their first job."""
    os.environ.update(settings)
    return function(job)


@contextmanager
def _progress_bar(title: str | None, total: int) -> Iterator[Callable[[], None]]:
    if title is None or not _progress_wanted.get():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    if not console.is_terminal:
        console.print(f"{title} ({total})")
        yield lambda: None
        return
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=total)
        yield lambda: progress.advance(task)
