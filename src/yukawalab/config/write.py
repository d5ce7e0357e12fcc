"""A study as commented TOML, which loads back to the same study."""

from collections.abc import Iterator

import tomli_w
from pydantic import BaseModel


def to_toml(study: BaseModel) -> str:
    return "\n".join(_table_lines(study, (), set())) + "\n"


def _table_lines(table: BaseModel, path: tuple[str, ...], explained: set[str]) -> Iterator[str]:
    """Each comment appears once, however many tables of its kind there are."""
    values = table.model_dump(mode="json", exclude_none=True)
    subtables: list[tuple[tuple[str, ...], BaseModel, str | None]] = []
    for name, field in type(table).model_fields.items():
        value = getattr(table, name)
        if isinstance(value, BaseModel):
            subtables.append(((*path, name), value, field.description))
        elif isinstance(value, dict) and value and all(isinstance(v, BaseModel) for v in value.values()):
            subtables += [((*path, name, key), entry, field.description) for key, entry in value.items()]
        else:
            comment = _comment(field.description, explained)
            yield from comment
            if value is not None:
                yield f"{name} = {_inline(values[name])}"
            elif comment:
                yield f"# {name} ="
    for subpath, subtable, description in sorted(subtables, key=lambda entry: entry[0] == ("scales",)):
        yield ""
        yield from _comment(description, explained)
        yield f"[{'.'.join(_key(part) for part in subpath)}]"
        yield from _table_lines(subtable, subpath, explained)


def _comment(description: str | None, explained: set[str]) -> list[str]:
    if description is None or description in explained:
        return []
    explained.add(description)
    return [f"# {line}".rstrip() for line in description.splitlines()]


def _key(name: str) -> str:
    return tomli_w.dumps({name: 0}).removesuffix(" = 0\n")


def _inline(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_inline(item) for item in value)}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_key(key)} = {_inline(item)}' for key, item in value.items())}}}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")
