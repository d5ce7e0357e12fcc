"""From a study's name or file, and the user's overrides, to a validated study."""

import glob
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from yukawalab.config.base import Settings, TableLayout
from yukawalab.config.dijet import DijetStudy
from yukawalab.config.messages import describe
from yukawalab.config.tau import TauStudy
from yukawalab.errors import InputError

BUNDLED = Path(__file__).parent / "bundled"
CARDS = Path(__file__).parent / "cards"

AnyStudy = DijetStudy | TauStudy
SCHEMAS: dict[str, type[AnyStudy]] = {"dijet": DijetStudy, "tau-cp": TauStudy}
Document = dict[str, Any]


def load_study(study: str | Path, overrides: Mapping[str, object] | None = None) -> AnyStudy:
    """Read a bundled study or a TOML file. `overrides` maps dotted keys to values.

    A key under `sizes` stands for the same key under `scales`, at the scale in use.
    """
    document = _read(str(study), BUNDLED, Path())
    # The scale goes first, since it decides where `sizes` points; a whole card goes before its keys.
    for key, value in sorted((overrides or {}).items(), key=lambda item: "." in item[0]):
        _assign(document, key, _card(value, Path()) if key == "detector" else value)
    _anchor_files(document, Path.cwd())
    kind = document.get("kind")
    if not isinstance(kind, str) or kind not in SCHEMAS:
        raise InputError(
            f"kind: the study does not say what kind it is; set kind to {' or '.join(SCHEMAS)}, "
            f"or set base to one of {', '.join(_names(BUNDLED))}"
        )
    return _validated(SCHEMAS[kind], document)


def load_run(directory: Path, overrides: Mapping[str, object] | None = None) -> AnyStudy:
    if not (directory / "study.toml").is_file():
        raise InputError(f"{directory} is not a run directory: it has no study.toml")
    return load_study(directory / "study.toml", overrides)


def load_layout(overrides: Mapping[str, object] | None) -> TableLayout:
    """The `tables` of a study, for a command that needs no more of one."""

    class Tables(Settings):
        tables: TableLayout = TableLayout()

    document: Document = {}
    for key, value in (overrides or {}).items():
        _assign(document, key, value)
    layout = _validated(Tables, document).tables
    # Without a study there is no list of columns to hold the keys against, but all studies have `weight`.
    for key, value in layout.columns.items():
        is_ours = key == "weight" or key.startswith("weight_")
        if not is_ours and (value == "weight" or get_close_matches(key.lower(), ["weight"])):
            raise InputError(f'tables.columns.{key}: to name the event weight, write tables.columns.weight = "COLUMN"')
    return layout


def _validated[Schema: Settings](schema: type[Schema], document: Document) -> Schema:
    try:
        return schema.model_validate(document)
    except ValidationError as error:
        raise InputError(describe(error, schema)) from None


def parse_override(text: str) -> tuple[str, object]:
    """Split KEY=VALUE. The value is TOML; anything else is a string, so that names need no quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(f"--set {text!r} is not a setting: write KEY=VALUE, as in --set seed=2")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value


def read_toml(path: Path) -> Document:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None


def _names(library: Path) -> list[str]:
    return sorted(path.stem for path in library.glob("*.toml"))


def _read(name: str, library: Path, folder: Path, ancestors: tuple[Path, ...] = ()) -> Document:
    """A bundled document of `library`, or a file relative to `folder`, laid over its `base`."""
    path = (library / f"{name}.toml" if name in _names(library) else folder / name).resolve()
    if not path.is_file():
        raise InputError(f"{name!r} is neither a file nor one of {', '.join(_names(library))}")
    if path in ancestors:
        raise InputError(f"base: {path} is its own base")
    return _inherit(read_toml(path), library, path.parent, (*ancestors, path))


def _inherit(document: Document, library: Path, folder: Path, ancestors: tuple[Path, ...]) -> Document:
    _anchor_files(document, folder)
    base = _read(str(document.pop("base")), library, folder, ancestors) if "base" in document else {}
    card = document.get("detector")
    if isinstance(card, str) or (isinstance(card, dict) and "base" in card):
        base.pop("detector", None)  # another card replaces the base's, and does not mix with it
        document["detector"] = _card(card, folder)
    return _merge(base, document)


def _anchor_files(table: Document, folder: Path) -> None:
    """Make the patterns under each key `files` absolute, so that the resolved study runs from anywhere."""
    for key, value in table.items():
        if isinstance(value, dict):
            _anchor_files(value, folder)
        elif key == "files" and isinstance(value, str | list):
            patterns = [value] if isinstance(value, str) else value
            anchor = Path(glob.escape(str(folder.resolve())))
            table[key] = [str(anchor / Path(p).expanduser()) if isinstance(p, str) else p for p in patterns]


def _card(card: object, folder: Path) -> object:
    if isinstance(card, str | Path):
        return _read(str(card), CARDS, folder)
    return _inherit(dict(card), CARDS, folder, ()) if isinstance(card, dict) else card


def _merge(base: Document, changes: Document) -> Document:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _assign(document: Document, key: str, value: object) -> None:
    *parents, last = key.split(".")
    if parents[:1] == ["sizes"]:
        parents[:1] = ["scales", str(document.get("scale", "standard"))]
    table = document
    for parent in parents:
        table = table.setdefault(parent, {})
        if not isinstance(table, dict):
            raise InputError(f"{key}: {parent} is a value, not a table; set {parent} itself")
    table[last] = value
