"""The entry point. It imports nothing heavy, so that `--help` is quick."""

import click

from kgcomplete import launch
from kgcomplete.errors import InputError

from . import decisions, documents, jobs, local, process, questions, review, steps


@click.group(
    commands=[
        *(steps.sync, steps.export, steps.train, steps.suggest, steps.write),
        *(jobs.schedule, jobs.status),
        *(steps.load, steps.purge, local.local, local.demo),
        *(questions.gaps, questions.ask, questions.audit, questions.evaluate, questions.slices),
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
@click.pass_context
def cli(context: click.Context) -> None:
    """Find what a Neo4j graph lacks, and what it has twice. Try `kgcomplete demo` first."""
    if launch.workers() > 1 and context.invoked_subcommand not in ("sync", "evaluate"):
        raise InputError("Only sync and evaluate can run on several workers.")


def main() -> None:
    with process.running():
        cli(prog_name="kgcomplete")
