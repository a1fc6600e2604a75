import pytest
from structlog.testing import capture_logs

from tests.unit.reconcile.desk import Desk


@pytest.fixture
def desk(monkeypatch):
    with capture_logs() as log:
        desk = Desk(monkeypatch, log)
        yield desk
    assert not desk.errors()
