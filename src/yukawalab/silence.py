"""Keeping compiled libraries from printing. Their failures reach the user as our own errors."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager

STREAMS = (1, 2)  # standard output and error
_C_LIBRARY = ctypes.CDLL(None)


@contextmanager
def silenced() -> Iterator[None]:
    saved = [os.dup(stream) for stream in STREAMS]
    sink = os.open(os.devnull, os.O_WRONLY)
    for stream in STREAMS:
        os.dup2(sink, stream)
    try:
        yield
    finally:
        _C_LIBRARY.fflush(None)
        for stream, original in zip(STREAMS, saved, strict=True):
            os.dup2(original, stream)
            os.close(original)
        os.close(sink)
