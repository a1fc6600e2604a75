import threading

import pytest

from seawall.kube.client import Client
from seawall.reconcile.writer import Priority, Withheld, Writer
from seawall.resilience.guard import CallError
from tests.rig.waiting import wait_for
from tests.rig.web import LoopbackServer
from tests.unit.kube.test_client import kubeconfig


class Harness:
    """A writer whose writes only note their names, and may be made to hang."""

    def __init__(self, client=None):
        self.leading, self.sent, self.results, self.gate = True, [], {}, threading.Semaphore(0)
        self.writer = Writer(client, lambda: self.leading, lambda: None)

    def submit(self, priority, name, *, hang=False, **options):
        def send(_client):
            self.sent.append(name)
            return self.gate.acquire(timeout=30) if hang else "done"

        self.writer.submit(priority, name, send, lambda result: self.results.update({name: result}), **options)

    def jam(self, priority, count):
        for number in range(count):
            self.submit(priority, (priority, number), hang=True)

    def result(self, name):
        return wait_for(lambda: self.writer.collect() or self.results[name])


@pytest.fixture
def harness():
    harness = Harness()
    yield harness
    harness.writer.close()
    harness.gate.release(100)


def test_other_writes_that_hang_never_hold_up_a_scale_out(harness):
    for priority in (Priority.FLAGS, Priority.SCALE_IN, Priority.ANNOTATION, Priority.STATUS, Priority.EVENT):
        harness.jam(priority, 20)
    harness.submit(Priority.SCALE_OUT, "out")
    assert harness.result("out") == "done"


def test_nothing_else_starts_while_a_scale_out_waits(harness):
    harness.jam(Priority.SCALE_OUT, 20)
    harness.submit(Priority.STATUS, "status")
    assert harness.writer.waiting(Priority.STATUS) == 1
    harness.gate.release(20)
    assert harness.result("status") == "done"


def test_a_queued_write_is_not_sent_once_it_is_cancelled_or_old_or_the_lease_is_lost(harness):
    harness.jam(Priority.SCALE_IN, 20)
    harness.submit(Priority.SCALE_IN, "cancelled")
    harness.submit(Priority.SCALE_IN, "old", within=0)
    assert harness.writer.cancel("cancelled")
    harness.gate.release(20)
    assert isinstance(harness.result("old"), Withheld)

    harness.leading = False
    harness.submit(Priority.SCALE_OUT, "deposed")
    assert isinstance(harness.result("deposed"), Withheld)
    assert not {"cancelled", "old", "deposed"} & set(harness.sent)


def test_a_retry_is_not_sent_if_the_lease_was_lost_meanwhile(harness):
    def send(_client):
        harness.sent.append("attempt")
        harness.leading = False
        raise CallError("unavailable", transient=True)

    harness.writer.submit(Priority.SCALE_OUT, "out", send, lambda result: harness.results.update(out=result))
    assert isinstance(harness.result("out"), Withheld)
    assert harness.sent == ["attempt"]


def test_the_second_call_of_a_write_is_not_sent_if_the_lease_lapsed_during_the_first(tmp_path):
    class SlowServer(LoopbackServer):
        def answer(self, exchange):
            harness.sent.append(exchange.command)
            harness.leading = False
            exchange.reply(200, {})

    def read_then_write(client):
        client.get("/policy")
        client.patch("/scale", {})

    with SlowServer() as server:
        harness = Harness(Client(kubeconfig(tmp_path, "rig", server=server.url)))
        harness.writer.submit(
            Priority.SCALE_IN, "in", read_then_write, lambda result: harness.results.update({"in": result})
        )
        assert isinstance(harness.result("in"), Withheld)
        harness.writer.close()
    assert harness.sent == ["GET"]


def test_a_callback_that_raises_does_not_stop_the_others(harness):
    harness.writer.submit(Priority.SCALE_OUT, "bad", lambda _: 0, lambda result: 1 / result)
    wait_for(lambda: harness.writer.collect() or harness.writer.idle)
    harness.submit(Priority.SCALE_OUT, "good")
    assert harness.result("good") == "done"
