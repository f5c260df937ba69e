"""The report: one HTML page that loads nothing else."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from kgcomplete.data.plural import counted, plural
from kgcomplete.data.wording import name_text
from kgcomplete.errors import StateError
from kgcomplete.reporting import drawing
from kgcomplete.suggesting.kinds import KINDS, statement_kinds
from kgcomplete.suggesting.queue import Queue

_SHOWN = 100  # Of each kind. More pictures make the page slow.


def render(queue: Queue) -> str:
    if not queue.account:
        raise StateError("These suggestions are too old for a report. Run `kgcomplete suggest`.")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        counted=counted,
        plural=plural,
        words=name_text,
        number="{:,}".format,
        percent="{:.0%}".format,
    )
    source = files(__package__).joinpath("report.html").read_text("utf-8")
    kinds = {kind: [s for s in queue.suggestions if s.kind == kind] for kind in KINDS}
    kinds = {kind: own for kind, own in kinds.items() if own or kind in statement_kinds()}
    shown = sorted((s for own in kinds.values() for s in own[:_SHOWN]), key=lambda s: -s.confidence)
    completes = {name: kind.completes for name, kind in KINDS.items()}
    given = {"kinds": kinds, "completes": completes, "shown": shown, "drawing": drawing}
    account: dict[str, Any] = {"gaps": None, "track_record": None}  # Older ones have neither.
    account |= queue.account
    account["quality"] = [*account["quality"], *account.get("node_quality", ())]
    return environment.from_string(source).render(queue=queue, **given, **account)
