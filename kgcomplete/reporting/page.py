"""The report: one HTML page that loads nothing else."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from kgcomplete.data.plural import counted
from kgcomplete.data.suggestions import KINDS, Queue
from kgcomplete.data.wording import name_text
from kgcomplete.errors import StateError
from kgcomplete.reporting import drawing

_SHOWN = 200


def render(queue: Queue) -> str:
    if not queue.account:
        raise StateError("These suggestions are too old for a report. Run `kgcomplete suggest`.")
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        counted=counted, words=name_text, number="{:,}".format, percent="{:.0%}".format
    )
    template = environment.from_string(
        files(__package__).joinpath("report.html").read_text("utf-8")
    )
    kinds = {kind: [s for s in queue.suggestions if s.kind == kind] for kind in KINDS}
    shown = sorted(
        (s for own in kinds.values() for s in own[: _SHOWN // 2]), key=lambda s: -s.confidence
    )
    return template.render(queue=queue, kinds=kinds, shown=shown, drawing=drawing, **queue.account)
