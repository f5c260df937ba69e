"""Commands that write something to read: `init`, `report` and `cypher`."""

from pathlib import Path

import click

import kgcomplete
from kgcomplete.config.settings import CONFIG, Settings
from kgcomplete.errors import InputError

from . import options, output


@click.command()
@click.option(
    "--out", type=options.FILE, default=CONFIG, metavar="FILE", help="Where the draft goes."
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@options.connection
@options.common
def init(out: Path, force: bool, target: options.Target, state: Path, as_json: bool) -> None:
    """Inspect the graph, read-only, and draft a kgcomplete.toml of what sync would do."""
    if out.exists() and not force:
        raise InputError(f"{out} exists. Replace it with --force, or draft another with --out.")
    with target.open() as (driver, database), output.progress() as progress:
        draft = kgcomplete.init(driver, out=out, force=force, database=database, progress=progress)
    survey = draft.survey
    lines = [
        f"{what}: {', '.join(found)}"
        for what, found in (
            ("Labels", survey.labels),
            ("Relationship types", survey.types),
            ("Intermediate nodes, read as statements", survey.statements),
        )
        if found
    ]
    lines += [f"Left out: {line}" for line in survey.omissions()] + survey.remarks
    output.report(as_json, {"file": str(out), **survey.to_tree()}, [*lines, f"Wrote {out}."])


@click.command()
@click.option(
    "--out",
    type=options.FILE,
    default="kgcomplete-report.html",
    metavar="FILE",
    help="Where it goes.",
)
@options.common
def report(out: Path, state: Path, as_json: bool) -> None:
    """Write one HTML page about the last run. Needs no database."""
    kgcomplete.report(out, state=state)
    output.report(as_json, {"file": str(out)}, [f"Wrote {out}."])


@click.command()
@click.argument("name", required=False)
@click.option(
    "--export",
    "folder",
    type=options.FILE,
    metavar="DIR",
    help="Save them all, with a Browser style.",
)
@options.settings("suggestion_type")
@options.common
def cypher(
    name: str | None, folder: Path | None, settings: Settings, state: Path, as_json: bool
) -> None:
    """List the library's Cypher queries, or print the one called NAME."""
    from kgcomplete import library

    kind = settings.suggestion_type
    if name and folder:
        raise click.UsageError("--export saves every query, so it takes no NAME.")
    if folder:
        paths = library.export(folder, kind)
        lines = [f"Import {paths[0]} in Query, or drop the .cypher and .grass files on Browser."]
        output.report(as_json, list(map(str, paths)), lines)
    elif name:
        text = library.query(name, kind)
        output.report(as_json, {"name": name, "query": text}, text.splitlines())
    else:
        found = library.queries(kind).values()
        value = [{"name": q.name, "description": q.description, "query": q.text} for q in found]
        output.report(as_json, value, [f"{q.name:<22} {q.description}" for q in found])
