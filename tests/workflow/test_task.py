"""A task is redone when anything that shapes its file changes, and only then."""

import importlib
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from yukawalab import code_version
from yukawalab.workflow.task import Task, replace_tasks

METHOD = '''
from dataclasses import dataclass

@dataclass(frozen=True)
class Method:
    """{words}"""
    depth: int = 3

    def score(self, x):
        return {formula}
'''


def write(path, *arguments, **keywords):
    path.write_text("")


def key(*arguments, **keywords):
    return Task("file", write, *arguments, **keywords).key


@dataclass(frozen=True)
class Trees:
    depth: int


@dataclass(frozen=True)
class Network:
    depth: int


@dataclass(frozen=True)
class Inputs:
    shards: list[Path]


def test_the_key_covers_an_objects_class_and_fields():
    assert key(Trees(3)) == key(Trees(3))
    assert len({key(Trees(3)), key(Trees(4)), key(Network(3)), key(method=Trees(3)), key([Trees(3)])}) == 5


def test_the_key_covers_an_objects_code_but_not_its_words(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def key_with(**text):
        (tmp_path / "my_method.py").write_text(METHOD.format(**text))
        importlib.invalidate_caches()
        code_version._syntax.cache_clear()
        sys.modules.pop("my_method", None)
        return key(importlib.import_module("my_method").Method())

    first = key_with(words="Mine.", formula="x")
    assert key_with(words="Better said.", formula="x  # as it is") == first
    assert key_with(words="Mine.", formula="2 * x") != first


def test_a_function_that_hides_values_is_refused():
    def scaled_by(factor):
        def scaled(x):
            return factor * x

        return scaled

    with pytest.raises(TypeError, match="holds values that a key cannot see"):
        key(scaled_by(2))


def test_a_task_inside_an_object_is_waited_for_and_arrives_as_its_path():
    shards = [Task("shard", write, seed) for seed in (1, 2)]
    first, second = (Task("model", write, Inputs([shard.file])) for shard in shards)
    assert (first.inputs, first.key != second.key) == ([shards[0]], True)
    assert replace_tasks(first.arguments, lambda task: Path(task.output)) == (Inputs([Path("shard")]),)


@pytest.mark.parametrize(
    ("changed", "addition", "is_redone"),
    [
        ("detector/response.py", "X = 1", True),
        ("kinematics/lorentz.py", "X = 1", True),  # which it imports
        ("kinematics/lorentz.py", "# a comment", False),
        ("report/style.py", "X = 1", False),
    ],
)
def test_a_modules_version_follows_what_it_imports(tmp_path, monkeypatch, changed, addition, is_redone):
    def version():
        code_version._fingerprint.cache_clear()
        return code_version.code_version.__wrapped__("yukawalab.detector.response")

    before = version()
    copy = shutil.copytree(
        code_version.SOURCE_ROOT / "yukawalab", tmp_path / "yukawalab", ignore=shutil.ignore_patterns("__pycache__")
    )
    with (copy / changed).open("a", encoding="utf-8") as file:
        file.write(f"{addition}\n")
    with monkeypatch.context() as patch:
        patch.setattr(code_version, "SOURCE_ROOT", tmp_path)
        assert (version() != before) == is_redone
    assert version() == before
