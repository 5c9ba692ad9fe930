"""A run's JSON log: a line for each event, and the traceback of any fault of ours."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from coordinator.encoding import to_json
from coordinator.journal import Run
from coordinator.journal.events import Event

LEFT_TO_THE_JOURNAL = ("plan", "reply", "detail", "waits")


@contextmanager
def logging_to(run: Run) -> Iterator[None]:
    import structlog
    from structlog import processors

    with (run.folder / "log.jsonl").open("ab") as file:
        log = structlog.wrap_logger(
            structlog.BytesLogger(file),
            [
                processors.add_log_level,
                processors.TimeStamper("iso"),
                processors.format_exc_info,
                processors.JSONRenderer(lambda line, **_: to_json(line).encode()),
            ],
            run=run.id,
        )

        def write(event: Event) -> None:
            fields = msgspec.structs.asdict(event)
            log.info(
                type(event).__name__,
                **{k: v for k, v in fields.items() if k not in LEFT_TO_THE_JOURNAL},
            )

        run.listeners.append(write)
        try:
            yield
        except Exception:
            log.exception("Crashed")
            raise
        finally:
            run.listeners.remove(write)
