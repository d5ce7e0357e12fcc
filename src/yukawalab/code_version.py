"""A fingerprint of the code behind a result or a compiled loop, so that it is redone when that code changes."""

import ast
import hashlib
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

SOURCE_ROOT = Path(__file__).parents[1]
# Settings enter a task's key with their own class and values, and scheduling does not shape a result.
IGNORED = tuple(f"yukawalab.{name}" for name in ("code_version", "config", "errors", "workflow.run", "workflow.task"))
LIBRARIES = {"sklearn": "scikit-learn"} | {name: name for name in ("fastjet", "numba", "numpy", "pythia8mc", "torch")}


@cache
def code_version(module: str) -> str:
    """Hash of `module`, all of our modules that it imports, and the versions of their numerical libraries."""
    parts: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in parts and name != "yukawalab" and not name.startswith(IGNORED):
            parts[name], imports = _fingerprint(name)
            pending += imports
    return _hash(*(parts[name] for name in sorted(parts)))


@cache
def definition_version(definition: Any) -> str:
    """Hash of the name of a function or a class, of the module that defines it, and of all that this imports.

    The module may be one of the user's.
    """
    name = f"{definition.__module__}.{definition.__qualname__}"
    if definition.__name__ == "<lambda>" or getattr(definition, "__closure__", None):
        raise TypeError(f"{name} has no name, or holds values that a key cannot see: use a dataclass or a function")
    source = getattr(sys.modules.get(definition.__module__), "__file__", None)
    text, imports = _syntax(Path(source)) if source and source.endswith(".py") else ("", [])
    return _hash(name, text, *map(code_version, sorted(set(imports))))


def _hash(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


@cache
def _fingerprint(name: str) -> tuple[str, list[str]]:
    package = name.partition(".")[0]
    if package != "yukawalab":
        return _library_version(name), [package]
    stem = SOURCE_ROOT.joinpath(*name.split("."))
    return _syntax(stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py"))


@cache
def _library_version(name: str) -> str:
    return metadata.version(LIBRARIES[name]) if name in LIBRARIES else ""


@cache
def _syntax(path: Path) -> tuple[str, list[str]]:
    """A module's code without its comments and docstrings, and the names that it imports."""
    if not path.is_file():  # a name imported from a module
        return "", []
    tree = ast.parse(path.read_bytes())
    imports: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            imports += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""  # a docstring
    return ast.unparse(tree), imports
