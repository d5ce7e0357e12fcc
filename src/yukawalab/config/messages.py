"""One line for a failed validation: the key, what is wrong with it, and the fix."""

from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError


def describe(error: ValidationError, schema: type[BaseModel]) -> str:
    # A misspelt key also leaves the right one missing; the misspelling is the cause.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    location = problem["loc"]
    key = ".".join(str(part) for part in location)
    if problem["type"] == "extra_forbidden":
        valid = _keys_at(schema, location[:-1])
        close = get_close_matches(str(location[-1]), valid, n=1)
        fix = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(valid)}"
        return f"{key}: unknown key; {fix}"
    if problem["type"] == "missing":
        return f"{key}: missing; add it to the study file"
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}" if key else str(problem["ctx"]["error"])
    rule = "should be a table" if problem["type"] == "model_type" else problem["msg"].removeprefix("Input ")
    return f"{key}: {rule}, not {problem['input']!r}"


def _keys_at(annotation: Any, location: tuple[int | str, ...]) -> list[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if not location:
            return list(annotation.model_fields)
        return _keys_at(annotation.model_fields[str(location[0])].annotation, location[1:])
    members = [member for member in get_args(annotation) if member is not type(None)]
    is_optional = len(members) < len(get_args(annotation))
    return _keys_at(members[-1], location if is_optional else location[1:])
