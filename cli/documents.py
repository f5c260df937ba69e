"""Commands that write something to read: `init`, `report` and `cypher`."""

from dataclasses import asdict
from pathlib import Path

import click

import kgcomplete
from kgcomplete.config.settings import CONFIG, Settings
from kgcomplete.errors import InputError
lazy from kgcomplete import library

from . import options
from .options import Target
from .output import Result


@click.command()
@options.file("--out", "Where the draft goes.", default=CONFIG)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@options.connection
def init(out: Path, force: bool, target: Target) -> Result:
    """Inspect the graph, read-only, and draft a kgcomplete.toml of what sync would do."""
    if out.exists() and not force:
        raise InputError(f"{out} exists. Replace it with --force, or draft another with --out.")
    survey = target.call(kgcomplete.init, out=out, force=force).survey
    read = {"Labels": survey.labels, "Relationship types": survey.types}
    read["Intermediate nodes, read as statements"] = survey.statements
    lines = [f"{what}: {', '.join(found)}" for what, found in read.items() if found]
    lines += [f"Left out: {line}" for line in survey.omissions()] + survey.remarks
    lines += filter(None, [survey.advice])
    return Result({"file": str(out), **asdict(survey)}, [*lines, f"Wrote {out}."])


@click.command()
@options.file("--out", "Where it goes.", default="kgcomplete-report.html")
@options.common
def report(out: Path, state: Path) -> Result:
    """Write one HTML page about the last run. Needs no database."""
    kgcomplete.report(out, state=state)
    return Result({"file": str(out)}, [f"Wrote {out}."])


@click.command()
@click.argument("name", required=False)
@options.file("--export", "Save them all, with a Browser style.", metavar="DIR")
@options.settings("suggestion_type")
@options.common
def cypher(name: str | None, export: Path | None, settings: Settings, state: Path) -> Result:
    """List the library's Cypher queries, or print the one called NAME."""
    edge_type = settings.suggestion_type
    if name and export:
        raise click.UsageError("--export saves every query, so it takes no NAME.")
    if export:
        paths = library.export(export, edge_type)
        lines = [f"Import {paths[0]} in Query, or drop the .cypher and .grass files on Browser."]
        return Result(list(map(str, paths)), lines)
    if name:
        text = library.query(name, edge_type)
        return Result({"name": name, "query": text}, text.splitlines())
    found = library.queries(edge_type).values()
    value = [{"name": q.name, "description": q.description, "query": q.text} for q in found]
    return Result(value, [f"{q.name:<22} {q.description}" for q in found])
