import numpy as np
import pytest

from yukawalab.generation.hard import cache


@pytest.fixture(autouse=True)
def grid_cache(tmp_path, monkeypatch):
    """No test reads or fills the user's cache of grids."""
    monkeypatch.setattr(cache, "user_cache_dir", lambda name: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def rng():
    return np.random.default_rng(1)
