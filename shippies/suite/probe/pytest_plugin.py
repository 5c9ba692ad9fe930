"""Records pytest's results, and narrows its run. For pytest 7 to 9. PYTEST_DONT_REWRITE

Whichever process runs a test records it, so xdist's workers need nothing from their controller.
"""

from __future__ import annotations

import os
import zlib
from collections import Counter
from pathlib import Path
from typing import Any, Generator  # noqa: UP035

import pytest

from . import loading  # noqa: F401  # Not on yet, if the command dropped our `sitecustomize`.
from .channel import (
    ROOT,
    SETTINGS,
    Inside,
    record,
    record_begin,
    record_end,
    record_frames,
    record_result,
    record_test,
    relative,
)
from .pytest_internals import mark_rewritten_modules, restore_pythonpath
from .selection import Selection

Wrapper = Generator[None, Any, None]

ONLY = Selection(SETTINGS["only"]) if "only" in SETTINGS else None
COLLECT = "collect" in SETTINGS
WORKER = "SHIPPIES_XDIST_WORKER"
RUN_EVERYTHING = {
    "continue_on_collection_errors": True,
    "maxfail": 0,
    "lf": False,
    "failedfirst": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "testmon": False,
    "looponfail": False,
    "usepdb": False,
}
NO_WORKERS = {"numprocesses": 0, "dist": "no", "distload": False, "tx": []}


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Wrapper:
    inside = Inside()
    early_config.add_cleanup(inside.close)
    began = None if os.environ.pop(WORKER, None) else record_begin()
    early_config.pluginmanager.register(Recorder(inside.plugins, began), "shippies-recorder")
    if "by_option" in SETTINGS and "PYTEST_ADDOPTS" in os.environ:
        restore_pythonpath(early_config)
    if SETTINGS["cover"]:
        mark_rewritten_modules(early_config)
    options = early_config.known_args_namespace
    if options.confcutdir and not _is_near(os.path.realpath(options.confcutdir) + "/"):
        # As after `-c /dev/null`. Pytest would list each folder up to `/`, which a sandbox hides.
        options.confcutdir = ROOT
    if (ONLY or COLLECT) and getattr(options, "cov_source", None):
        options.no_cov = True
        args.insert(0, "--no-cov")
    yield


def _is_near(folder: str) -> bool:
    return folder.startswith(ROOT) or ROOT.startswith(folder)


def id_of(node: Any) -> str:
    """A node id from the repository's root, wherever pytest's own root is."""
    if not hasattr(node, "_shippies_id"):
        _, separator, name = node.nodeid.partition("::")
        node._shippies_id = f"{relative(node.path)}{separator}{name}"
    return str(node._shippies_id)


class Recorder:
    def __init__(self, plugins: str, began: float | None) -> None:
        self.plugins = plugins
        self.began = began
        """`None` in a worker, for which its controller answers."""
        self.ids: dict[str, str] = {}
        """By pytest's own id, which is all that a report holds."""
        self.seconds: Counter[str] = Counter()
        self.failures = 0
        self.passing = None
        self.item = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Wrapper:
        options = vars(config.option)
        options.update(RUN_EVERYTHING)
        if COLLECT or "each_test" in SETTINGS or (ONLY and ONLY.small):
            options.update(NO_WORKERS)
        if options.get("tbstyle") in ("no", "line"):
            options["tbstyle"] = "short"
        outcome = yield
        if outcome.excinfo or self.began is None:
            return
        status = int(outcome.get_result() or 0)
        partial = ONLY or COLLECT or "shard" in SETTINGS
        is_explained = status == 1 and self.failures
        if is_explained:
            record("excused")
        if is_explained or (status == 5 and partial):
            # These results are recorded. What follows `&&` must run too, and be judged by itself.
            status = 0
            outcome.force_result(0)
        record_end(status, self.began)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self, specs: Any) -> None:
        for spec in specs:
            if spec.popen:
                spec.env.update({"PYTEST_PLUGINS": self.plugins, WORKER: "1"})

    def pytest_sessionstart(self, session: Any) -> None:
        self.early_plugins = session.config.pluginmanager.get_plugins()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        if ONLY:
            config = session.config
            paths = {arg: config.invocation_params.dir / arg.split("::")[0] for arg in config.args}
            unwanted = {a for a, p in paths.items() if p.exists() and not ONLY.reaches(relative(p))}
            config.args[:] = [arg for arg in config.args if arg not in unwanted]

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        if ONLY is None:
            return None
        path = relative(collection_path)
        wanted = os.path.dirname(path) if collection_path.name == "__init__.py" else path
        # Pytest 7 reaches a package's tests through its `__init__.py`.
        return None if ONLY.reaches(wanted if pytest.version_tuple[0] == 7 else path) else True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Wrapper:
        if isinstance(collector, pytest.File):
            record("running", id_of(collector))
        outcome = yield
        if outcome.excinfo is None and not outcome.get_result().passed:
            _record_report(id_of(collector), outcome.get_result())

    def pytest_collectreport(self, report: Any) -> None:
        self.failures += report.failed

    def pytest_itemcollected(self, item: Any) -> None:
        id_of(item)  # Fixed now, before xdist appends the name of its group.

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> Wrapper:
        record("running", "")
        yield
        if ONLY:
            items[:] = [item for item in items if ONLY.holds(id_of(item))]
        if "shard" in SETTINGS:
            record("deferred", *map(id_of, items))
            items[:] = [item for item in items if _in_this_shard(id_of(item), config)]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_finish(self, session: Any) -> Wrapper:
        yield
        self.ids = {item.nodeid: id_of(item) for item in session.items}
        record("listed", *map(id_of, [] if session.config.option.collectonly else session.items))
        if COLLECT:
            session.items[:] = []

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Wrapper:
        # Files outside pytest's root can share a node id.
        test = self.ids[item.nodeid] = id_of(item)
        self.item = item
        record_test(test)
        if (yield).excinfo is None:
            record("running", "")

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.failures += report.failed
        test = self.ids.get(report.nodeid)
        if test is None or not (report.passed or report.failed or report.skipped):
            return  # Plugins that run a test again give the failed attempt an outcome of their own.
        self.seconds[test.partition("::")[0]] += report.duration
        if hasattr(report, "context") and not report.failed:
            return  # A subtest, which speaks for its test only by failing.
        if not report.passed:
            _record_report(test, report)
        elif report.when == "call":
            self.passing = self.item
            record_result(test, "passed")

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        record_frames(id_of(node), call.excinfo.value)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> Wrapper:
        yield
        record("seconds", *(field for pair in self.seconds.items() for field in pair))
        if "untrusted" in SETTINGS and self.passing:
            from .planted import pytest_hides_failures, unittest_hides_failures

            if pytest_hides_failures(self.passing, self.early_plugins) or unittest_hides_failures():
                record("patched")


def _in_this_shard(test: str, config: Any) -> bool:
    index, count = map(int, SETTINGS["shard"])
    if getattr(config.option, "cov_source", None):
        return index == 0  # A coverage threshold can only be judged on the whole suite.
    path = test.partition("::")[0]
    return (
        int(SETTINGS.get(f"shard of {path}", [zlib.crc32(os.fsencode(path))])[0]) % count == index
    )


def _record_report(test: str, report: Any) -> None:
    if hasattr(report, "wasxfail") and report.skipped:
        record_result(test, "skipped", f"expected failure: {report.wasxfail}")
    elif report.skipped:
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
        record_result(test, "skipped", reason[9:] if reason.startswith("Skipped: ") else reason)
    else:
        text = report.longreprtext
        errors = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
        crash = getattr(report.longrepr, "reprcrash", None)
        message = crash.message if crash else (errors or text.splitlines() or [""])[-1]
        output = "".join(f"\n--- {title}\n{content}" for title, content in report.sections)
        # The output goes first, since the end is what is kept of a long text.
        record_result(test, "failed", message, f"{output}\n{text}".strip())
