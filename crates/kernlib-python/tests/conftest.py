import kernlib
import pytest


@pytest.fixture(autouse=True)
def _as_at_first():
    yield
    kernlib.unpatch()
    kernlib.set_threads(1)
