"""The library's events on stderr: plain lines, or one JSON object a line."""

import json
import logging
import re
from datetime import UTC, datetime

import click

_LOGGER = logging.getLogger("kgcomplete")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def as_text(line: str) -> str:
    """Spell out control characters, so that names from a graph cannot steer the terminal."""
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), line)


class _Lines(logging.Handler):
    is_json = False
    is_timed = False

    def emit(self, record: logging.LogRecord) -> None:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        level, message = record.levelname.lower(), record.getMessage()
        if self.is_json:
            line = {"time": time, "level": level, "message": message}
            click.echo(json.dumps(line | getattr(record, "fields", {})), err=True)
        else:
            start = f"{time} " * self.is_timed + "Error: " * (level == "error")
            click.echo(as_text(start + message), err=True)


_HANDLER = _Lines()


def configure(log_format: str = "text", is_service: bool = False) -> None:
    """As text, a command that someone waits for tells only of trouble."""
    _HANDLER.is_json, _HANDLER.is_timed = log_format == "json", is_service
    _LOGGER.setLevel(logging.INFO if _HANDLER.is_json or is_service else logging.WARNING)
    _LOGGER.addHandler(_HANDLER)
    for name in ("neo4j", "apscheduler"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


def is_json() -> bool:
    return _HANDLER.is_json
