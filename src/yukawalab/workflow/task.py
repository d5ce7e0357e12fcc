"""One cacheable step of a run: a function from files and settings to one file."""

import dataclasses
import hashlib
import json
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from yukawalab.code_version import code_version


class Task:
    """Calls `function(path, *arguments)` in a single-threaded worker; the function writes the file `path`.

    `output` is where that file ends up, relative to the run directory. Arguments are plain values, settings,
    dataclasses of those, and other tasks, also inside lists, tuples and dicts. A task among them runs first,
    and arrives as the path of its output. Pass only what shapes the result: a changed argument redoes it.
    """

    def __init__(self, output: str, function: Callable[..., None], *arguments: object) -> None:
        self.output = output
        self.function = function
        self.arguments = arguments
        self.inputs: list[Task] = []
        replace_tasks(arguments, self.inputs.append)
        recipe = [function.__module__, function.__qualname__, code_version(function.__module__), arguments]
        self.key = hashlib.sha256(json.dumps(recipe, default=_plain).encode()).hexdigest()


def replace_tasks(value: Any, replacement: Callable[[Task], object]) -> Any:
    if isinstance(value, Task):
        return replacement(value)
    if type(value) in (list, tuple):
        return type(value)(replace_tasks(item, replacement) for item in value)
    if isinstance(value, dict):
        return {key: replace_tasks(item, replacement) for key, item in value.items()}
    return value


def _plain(value: object) -> object:
    if isinstance(value, Task):
        return value.key
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"a task cannot be keyed by a {type(value).__name__}")
