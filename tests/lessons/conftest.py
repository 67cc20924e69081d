import pytest

from maxagree.lessons.working import Working


@pytest.fixture
def unverified(monkeypatch):
    """Spares a test that is about something else the seconds that `verify` takes."""
    monkeypatch.setattr(Working, "reports", [])
