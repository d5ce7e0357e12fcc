"""A fingerprint of the code behind a result or a compiled loop, so that it is redone when that code changes."""

import ast
import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

SOURCE_ROOT = Path(__file__).parents[1]
# Settings enter a task's key by value, and scheduling does not shape a result.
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
    return hashlib.sha256("".join(parts[name] for name in sorted(parts)).encode()).hexdigest()


@cache
def _fingerprint(name: str) -> tuple[str, list[str]]:
    package = name.partition(".")[0]
    if package != "yukawalab":
        return metadata.version(LIBRARIES[package]) if name in LIBRARIES else "", [package]
    stem = SOURCE_ROOT.joinpath(*name.split("."))
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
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
