"""`local` and `demo`."""

from pathlib import Path
from typing import Any

import click

import kgcomplete
from kgcomplete.config.settings import DEMO_STATEMENTS
lazy from kgcomplete.api.connection import LocalServer, Login
lazy from kgcomplete.api.frames import records
lazy from kgcomplete.api.steps import statement_kinds

from . import options, output
from .output import Result

_NOT_RUNNING = 3  # The exit code that init scripts use for this.


def _variables(login: Login) -> dict[str, str]:
    return {f"NEO4J_{name.upper()}": value for name, value in vars(login).items()}


def _assignments(login: Login) -> list[str]:
    return [f"{name}={value}" for name, value in _variables(login).items()]


@click.group()
def local() -> None:
    """Run a Neo4j on this machine, with no Docker and no system Java."""


@local.command()
@click.option(
    "--port", type=click.IntRange(1, 65535), help="The Bolt port. By default, a free one."
)
@options.common
def start(port: int | None, state: Path) -> Result:
    """Start it, and print its connection variables."""
    login = output.call(LocalServer.of(state).start, port)
    return Result(_variables(login), _assignments(login))


@local.command()
@options.common
def stop(state: Path) -> Result:
    """Stop it. Its data stays."""
    stopped = LocalServer.of(state).stop()
    return Result({"stopped": stopped}, ["Stopped." if stopped else "It was not running."])


@local.command()
@options.common
def status(state: Path) -> Result:
    """Say whether it runs, and where its data is. Exits with 3 if it does not."""
    server = LocalServer.of(state)
    login = server.login()
    value = {"running": bool(login), "uri": login and login.uri, "home": str(server.home)}
    lines = [f"Running at {login.uri}." if login else "Not running.", f"Its folder: {server.home}"]
    return Result(value, lines, 0 if login else _NOT_RUNNING)


@click.command()
@click.option("--keep", is_flag=True, help="Use this folder's local server, and leave it up.")
@click.option(
    "--statements", type=click.IntRange(1000), default=DEMO_STATEMENTS, help="The graph's size."
)
@options.settings("seed", "device", reads_config=False)
@options.common
def demo(**given: Any) -> Result:
    """Sync a generated graph on a local Neo4j, and show how many suggestions were right."""
    result = output.call(kgcomplete.demo, **given)
    lines = [
        f"A generated supply chain (every name is made up): {result.statements:,} statements, with "
        f"{result.withheld_facts:,} facts and {result.withheld_qualifiers:,} qualifiers withheld."
    ]
    rows, marks = records(result.suggestions), {}
    for kind in statement_kinds():
        own = [row for row in rows if row["kind"] == kind]
        right, expected = sum(row["right"] for row in own), sum(row["confidence"] for row in own)
        counts = {"suggested": len(own), "right": right}
        marks[f"{kind}s"] = counts | {"expected_right": round(expected, 1)}
        lines += ["", f"The best {kind} suggestions:", *output.suggestion_lines(own[:5])]
        lines.append(
            f"{right:,} of all {len(own):,} were right. Their confidence promised {expected:,.0f}."
        )
    if result.login:
        lines += ["", "Neo4j is still up; `kgcomplete local stop` ends it."]
        lines += _assignments(result.login)
    value = {
        "generated": True,
        "statements": result.statements,
        **marks,
        "suggestions": rows,
        "connection": result.login and _variables(result.login),
    }
    return Result(value, lines)
