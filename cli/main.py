"""The entry point. It imports nothing heavy, so that `--help` is instant."""

import io
import logging
import os
import signal
import sys

import click

from kgcomplete.errors import KgcompleteError

from . import data, decisions, documents, local, measure, output, questions, review, steps


@click.group(
    commands=[
        *(steps.sync, steps.export, steps.train, steps.suggest, steps.write),
        *(data.load, data.purge, local.local, local.demo),
        *(questions.ask, questions.audit, measure.evaluate, measure.slices),
        *(decisions.accept, decisions.reject, decisions.undo, decisions.decisions, review.review),
        *(documents.init, documents.report, documents.cypher),
    ],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
@click.version_option(package_name="kgcomplete")
def cli() -> None:
    """Find the facts and qualifiers that a Neo4j graph lacks. Try `kgcomplete demo` first."""


def main() -> None:
    # Idle torch threads spin by default, which slows training many times over on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        cli(prog_name="kgcomplete")
    except KgcompleteError as error:
        output.say(f"Error: {error}", err=True)
        sys.exit(error.exit_code)
