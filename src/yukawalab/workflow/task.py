"""One cacheable step of a run: a function from files and settings to one file."""

import copy
import dataclasses
import hashlib
import json
from collections.abc import Callable
from enum import Enum
from inspect import isfunction
from pathlib import Path
from typing import Any, Concatenate, cast

from pydantic import BaseModel

from yukawalab.code_version import definition_version


class Task[File: Path]:
    """Calls `function(path, *arguments)` in a single-threaded worker; the function writes the file `path`.

    `output` is where that file ends up, relative to the run directory. The arguments are plain values, settings,
    functions, dataclasses, and the `file` of other tasks, also inside lists, tuples, dicts and dataclasses. Pass only
    what shapes the result: a changed argument redoes it.
    """

    def __init__[**Arguments](
        self,
        output: str,
        function: Callable[Concatenate[File, Arguments], None],
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> None:
        self.output = output
        self.function: Callable[..., None] = function
        self.arguments: tuple[object, ...] = arguments
        self.keywords: dict[str, object] = keywords
        self.inputs: list[Task[Path]] = instances_in([arguments, keywords], Task)
        recipe = json.dumps(_described([function, arguments, keywords]))
        self.key = hashlib.sha256(recipe.encode()).hexdigest()

    @property
    def file(self) -> File:
        """A stand-in for this task's file. A task that is handed it runs after this one, and gets the real path."""
        return cast(File, self)


def files_of[File: Path](tasks: list[Task[File]]) -> list[File]:
    return [task.file for task in tasks]


def instances_in[Value](value: object, kind: type[Value]) -> list[Value]:
    """Those among the arguments of a task, however deeply they are nested."""
    if isinstance(value, kind):
        return [value]
    return [instance for part in _parts(value) for instance in instances_in(part, kind)]


def replace_tasks(value: Any, replacement: Callable[[Task[Path]], object]) -> Any:
    if isinstance(value, Task):
        return replacement(value)
    if isinstance(value, dict):
        return {key: replace_tasks(item, replacement) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [replace_tasks(item, replacement) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else type(value)(items)
    if _is_dataclass_instance(value):
        changed = copy.copy(value)
        for name, item in _fields(value).items():
            object.__setattr__(changed, name, replace_tasks(item, replacement))  # it may be frozen
        return changed
    return value


def _parts(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple):
        return list(value)
    return list(_fields(value).values()) if _is_dataclass_instance(value) else []


def _is_dataclass_instance(value: object) -> bool:
    return dataclasses.is_dataclass(value) and not isinstance(value, type)


def _fields(value: Any) -> dict[str, object]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _described(value: object) -> object:
    """All that can shape a result, as JSON values. For an object, that is its class, its code and its fields."""
    if isinstance(value, Task):
        return value.key
    if isinstance(value, type) or isfunction(value):
        return definition_version(value)
    if isinstance(value, Enum):
        return [_described(type(value)), value.name]
    if isinstance(value, BaseModel):
        return [_described(type(value)), _described(dict(value))]
    if _is_dataclass_instance(value):
        return [_described(type(value)), _described(_fields(value))]
    if isinstance(value, dict):
        return [[_described(key), _described(item)] for key, item in value.items()]
    if isinstance(value, list | tuple):
        items = [_described(item) for item in value]
        return [_described(type(value)), items] if hasattr(value, "_fields") else items
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"a task cannot be keyed by a {type(value).__name__}")
