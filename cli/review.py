"""`review`: one suggestion at a time, on single keys. Each answer is saved at once."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import click

import kgcomplete
from kgcomplete.errors import InputError
lazy from kgcomplete.api.frames import records

from . import decisions, options, output
from .logs import as_text
from .options import Target
from .output import Result

_KEYS = "[y]es  [n]o  [s]kip  [b]ack  [q]uit"
_SAVED = ("accepted", "rejected")
Row = dict[str, Any]


@click.command()
@options.choice
@decisions.by
@options.connection
def review(by: str | None, target: Target, **chosen: Any) -> Result:
    """Judge the pending suggestions one by one, most confident first."""
    if not output.interactive():
        raise InputError("review needs a terminal. In a script, use accept and reject.")
    with target.open() as (driver, database):

        def call(verb: Callable[..., Any], id: str, **given: Any) -> Row:
            return records(verb(driver, id, database=database, state=target.state, **given))[0]

        queue = records(kgcomplete.pending(driver, database=database, **chosen))
        accept, reject = (partial(call, v, by=by) for v in (kgcomplete.accept, kgcomplete.reject))
        answers = {"y": partial(_accept, accept), "n": reject}
        done = Counter(_walk(queue, answers, partial(call, kgcomplete.undo)))
    counts = {outcome: done[outcome] for outcome in _SAVED}
    counts["left"] = len(queue) - sum(counts.values())
    line = "Accepted {accepted:,} and rejected {rejected:,}; {left:,} left.".format(**counts)
    return Result(counts, [line if queue else "Nothing is pending."])


def _walk(
    queue: list[Row], answers: Mapping[str, Callable[[str], Row]], undo: Callable[[str], Row]
) -> list[str]:
    """Returns the outcome of each suggestion that was passed."""
    passed: list[str] = []
    while queue:
        row = queue[len(passed)] if len(passed) < len(queue) else None
        _show(row, len(passed) + 1, len(queue))
        key = _key(("ynsq" if row else "q") + "b" * bool(passed))
        if key == "q":
            break
        if key == "s":
            passed.append("skipped")
        elif row and key in answers:
            passed.append(_told(answers[key](row["id"])))
        elif passed[-1] not in _SAVED or _told(undo(queue[len(passed) - 1]["id"])) == "undone":
            passed.pop()
    return passed


def _accept(accept: Callable[..., Row], id: str) -> Row:
    result = accept(id)
    while needs := result["needs"]:
        question = as_text(f"To accept this, {result['detail']} (Enter skips)")
        if not (given := click.prompt(question, default="", show_default=False, err=True)):
            break
        result = accept(id, **{needs: given})
    return result


def _told(result: Row) -> str:
    output.say(decisions.outcome_line(result), err=True)
    return str(result["outcome"])


def _show(row: Row | None, number: int, total: int) -> None:
    if row is None:
        output.say("", "That was the last one.  [b]ack  [q]uit", err=True)
        return
    wrap = partial(textwrap.fill, width=max(shutil.get_terminal_size().columns - 1, 20))
    heading = f"{number:,} of {total:,}  ·  {row['kind']}  ·  confidence {row['confidence']:.2f}"
    click.secho(f"\n{heading}", dim=True, err=True)
    click.secho(wrap(as_text(row["text"])), bold=True, err=True)
    for reason in row["reasons"]:
        click.echo(wrap(as_text(reason), initial_indent="  - ", subsequent_indent="    "), err=True)
    output.say(_KEYS, err=True)


def _key(allowed: str) -> str:
    try:
        while (key := click.getchar().lower()) not in set(allowed):
            if not key:
                raise EOFError
    except KeyboardInterrupt, EOFError:
        return "q"
    return key
