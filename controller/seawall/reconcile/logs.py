"""Structured logs on standard error."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from seawall.errors import printable


def configure(level: str, *, as_json: bool) -> None:
    render: list[Processor] = (
        [structlog.processors.format_exc_info, structlog.processors.JSONRenderer()]
        if as_json
        else [
            _spell_out_controls,
            structlog.dev.ConsoleRenderer(
                colors=sys.stderr.isatty(), sort_keys=False, exception_formatter=structlog.dev.plain_traceback
            ),
        ]
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="timestamp"),
            *render,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    # Its warnings repeat errors that are reported anyway, and may quote a URL.
    logging.getLogger("urllib3").setLevel(logging.ERROR)


def _spell_out_controls(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    return {
        key: printable(value).replace("\n", "\\n") if isinstance(value, str) else value for key, value in event.items()
    }
