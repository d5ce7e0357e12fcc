"""Writes the reference pages from the code."""

import inspect
import json
from pathlib import Path
from typing import get_args

from pydantic import BaseModel
from typer.testing import CliRunner

import yukawalab
from yukawalab.cli import app
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.tau import TauStudy

NOTICE = "<!-- Written by `make docs`. Edit the code's descriptions instead. -->"


def row(*cells):
    return f"| {' | '.join(' '.join(cell.split()).replace('|', '&#124;') for cell in cells)} |"


def table_in(annotation, key):
    """The schema of the table that a field holds, if any, and its key."""
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return annotation, key
    key += {dict: ".NAME", list: "[]"}.get(getattr(annotation, "__origin__", None), "")
    return next(filter(None, (table_in(member, key) for member in get_args(annotation))), None)


def default_of(field):
    value = None if field.is_required() else field.get_default(call_default_factory=True)
    return "" if value is None or isinstance(value, BaseModel | dict) else f"`{json.dumps(value)}`"


def settings(schema, path, seen):
    yield from ("", f"### {f'`{path}`' if path else 'Top level'}", "")
    if schema in seen:
        yield f"The same keys as `{seen[schema]}`."
        return
    seen[schema] = path
    yield from ("| Key | Default | Meaning |", "|---|---|---|")
    tables = []
    for name, field in schema.model_fields.items():
        yield row(f"`{name}`", default_of(field), field.description or "")
        tables += filter(None, [table_in(field.annotation, f"{path}.{name}".lstrip("."))])
    for table, key in tables:
        yield from settings(table, key, seen)


def configuration():
    yield from ("# Configuration reference", "", NOTICE, "")
    yield "[Study files](study-files.md) says how they are read. `yukawalab init STUDY` shows a bundled study's values."
    for kind, schema in (("dijet", DijetStudy), ("tau-cp", TauStudy)):
        yield from ("", f'## `kind = "{kind}"`')
        yield from settings(schema, "", {})


def commands():
    yield from ("# Command reference", "", NOTICE, "")
    yield "The exit status is 0 on success, 2 for bad input, 130 after Ctrl-C, and 1 for any other failure."
    for command in app.registered_commands:
        function = getattr(yukawalab, command.callback.__name__)
        name = function.__name__.replace("_", "-")
        text = CliRunner().invoke(app, [name, "--help"], prog_name="yukawalab", terminal_width=100).output
        yield from ("", f"## `yukawalab {name}`", "", "```text", text.strip(), "```")
        parameters = (each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values())
        yield from ("", f"In Python: `yukawalab.{function.__name__}{inspect.Signature(list(parameters))}`")


def pages():
    return {f"{page.__name__}.md": "\n".join(page()) + "\n" for page in (configuration, commands)}


if __name__ == "__main__":
    for name, text in pages().items():
        Path(__file__).with_name(name).write_text(text, encoding="utf-8")
