"""The small files in which tasks hand on their results."""

import json
from pathlib import Path
from typing import Any


def write_json(path: Path, content: object) -> None:
    path.write_text(json.dumps(content), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
