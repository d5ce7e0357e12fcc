"""Where tasks run: fresh local processes, or a Dask cluster, behind one interface."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from joblib.externals import loky

from yukawalab.errors import InputError, YukawalabError

# One thread for each worker: no oversubscription, and results that do not depend on the number of workers.
SINGLE_THREADED = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA")}
CONNECT_SECONDS = 10

# loky restarts a worker that has grown, which returns a training's memory, and then warns of it.
warnings.filterwarnings("ignore", message="A worker (was restarted|stopped while)")


def open_executor(workers: int | None, scheduler: str | None) -> AbstractContextManager[Executor]:
    """By default there is a worker for each core that this process may use."""
    return _cluster(scheduler) if scheduler else _local(workers or loky.cpu_count())


class _Queue(ThreadPoolExecutor):
    """Hands the pool a task only when a worker is free: loky prints a traceback if it is stopped with a backlog."""

    def __init__(self, pool: Executor, workers: int) -> None:
        super().__init__(workers)
        self._pool, self._handing_over, self._is_stopped = pool, threading.Lock(), False

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        def relay() -> Any:
            with self._handing_over:
                if self._is_stopped:
                    raise CancelledError
                future = self._pool.submit(function, *arguments, **keywords)
                while not (future.running() or future.done()):
                    time.sleep(0.001)
            return future.result()

        return super().submit(relay)

    def stop(self) -> None:
        with self._handing_over:
            self._is_stopped = True
        self.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _local(workers: int) -> Iterator[Executor]:
    # loky starts clean interpreters, as OpenMP needs, without importing the user's script again.
    pool = loky.ProcessPoolExecutor(workers, env=SINGLE_THREADED, initializer=_follow_parent, initargs=(os.getpid(),))
    queue = _Queue(pool, workers)
    try:
        yield queue
    finally:
        queue.stop()
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address}") from None
    with client:
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise YukawalabError(
                "a task killed several Dask workers: give them more memory. Finished work is kept"
            ) from None
        except CancelledError:
            raise YukawalabError(f"the Dask scheduler at {address} dropped the run. Finished work is kept") from None


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and stop when it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
