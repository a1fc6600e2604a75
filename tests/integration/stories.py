"""Tests that mostly wait run side by side: one controller for a file, and a thread and a namespace for each test."""

import contextlib
import inspect
import itertools
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.rig.controller import Controller
from tests.rig.namespace import Namespace

_RUNNING = pytest.StashKey[tuple]()
_numbers = itertools.count(1)


def side_by_side(story):
    """Makes a test of `story(namespace, exporter)`. All those of a file start when pytest reaches the first.

    A story may also take `prometheus`. One in a file may take `restart`, which waits for the other stories to end,
    and then kills the controller and starts it again.
    """

    def test(request):
        module = request.node.getparent(pytest.Module)
        if _RUNNING not in module.stash:
            module.stash[_RUNNING] = _start(request, module)
        controller, outcomes = module.stash[_RUNNING]
        namespace, outcome = outcomes[story]
        if outcome.exception():
            print(*(line for line in controller.logs().splitlines() if f'"{namespace}"' in line), sep="\n")
        outcome.result()

    test.story = story
    return test


def _start(request, module):
    cluster, prometheus, exporter = map(request.getfixturevalue, ("cluster", "prometheus", "shared_exporter"))
    stories = [item.function.story for item in request.session.items if item.parent is module]
    running = contextlib.ExitStack()
    module.addfinalizer(running.close)
    running.callback(exporter.remove)
    folder = request.getfixturevalue("tmp_path_factory").mktemp("controller")
    controller = running.enter_context(Controller(folder, cluster, prometheus.url, "--no-leader-elect"))
    threads = running.enter_context(ThreadPoolExecutor(len(stories)))

    outcomes = {}

    def restart():
        wait([outcome for story, (_, outcome) in outcomes.items() if "restart" not in _parameters(story)])
        controller.kill()
        controller.start()

    def tell(story, name):
        with Namespace(cluster, name) as namespace:
            offered = {"namespace": namespace, "exporter": exporter, "prometheus": prometheus, "restart": restart}
            story(*(offered[parameter] for parameter in _parameters(story)))

    for story in stories:
        name = f"story-{next(_numbers)}"
        outcomes[story] = name, threads.submit(tell, story, name)
    return controller, outcomes


def _parameters(story):
    return inspect.signature(story).parameters
