"""Options that several commands share."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import click
from click.core import ParameterSource
lazy from pytimeparse2 import parse

from kgcomplete.config.models import MODELS, OPTION_OWNERS
from kgcomplete.config.settings import CONFIG, STATE, Settings
from kgcomplete.errors import InputError
lazy from kgcomplete.api.connection import Login, connect, find_login

from . import logs, output

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]

FILE = click.Path(path_type=Path)


def duration(text: str) -> float:
    """Seconds, from a bare number or a text such as 90s, 10m or 1h30m."""
    try:
        seconds = parse(text, raise_exception=True)
    except ValueError, OverflowError:
        seconds = None
    if not isinstance(seconds, int | float) or not 0 < seconds < 1e9:
        raise ValueError(f"{text!r} is not a length of time such as 90s, 10m or 26h.")
    return float(seconds)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda made, add: add(made), decorators[::-1], command)


def file(flag: str, text: str, **details: Any) -> Decorator:
    return click.option(flag, type=FILE, help=text, **{"metavar": "FILE", **details})


def common(command: Command) -> Command:
    """Add the options that all commands have, and print the command's `Result`."""

    @file("--state", "The state folder.", default=STATE, envvar="KGCOMPLETE_STATE", metavar="DIR")
    @click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
    @click.option(
        "--log-format",
        type=click.Choice(["text", "json"]),
        default="text",
        envvar="KGCOMPLETE_LOG_FORMAT",
        is_eager=True,
        expose_value=False,
        callback=lambda _, __, chosen: logs.configure(chosen),
        help="With json, stderr has one JSON object a line.",
    )
    @functools.wraps(command)
    def run(as_json: bool, **given: Any) -> None:
        result: output.Result = command(**given)
        result.show(as_json)
        raise click.exceptions.Exit(result.exit_code)

    return run


out = file("--out", "Also save them as .csv, .tsv, .parquet or .jsonl.")
metrics_file = file(
    "--metrics-file",
    "Write Prometheus metrics here after each run.",
    envvar="KGCOMPLETE_METRICS_FILE",
)
accept_change = click.option(
    "--accept-change",
    is_flag=True,
    help="Publish even if the graph has shrunk or the model is worse. That is the new baseline.",
)
_config = file(
    "--config",
    f"The settings file. By default {CONFIG}, if there is one.",
    envvar="KGCOMPLETE_CONFIG",
)
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
columns = together(
    *(
        click.option(
            f"--{end}", metavar="COLUMN", help=f"A table's column of {end}s, if not called so."
        )
        for end in ("head", "relation", "tail")
    ),
    click.option("--relation-name", metavar="NAME", help="The relation of every row of a table."),
    click.option("--text", multiple=True, metavar="COLUMN", help="A column to keep as text."),
)
texts = file("--texts", 'Names and descriptions: an id, a tab and "name, description" a line.')
reading = together(
    file("--names", "Display names: an id and a name a line."),
    click.option("--label", default="Entity", help="The label of the statements' nodes."),
    columns,
)
choice = together(
    click.option("--relation", metavar="TYPE", help="Only those of this relation."),
    click.option("--kind", help="Only those of this kind, such as fact or qualifier."),
    click.option("--node", metavar="NAME", help="Only those at the node with this name or key."),
    click.option("--min-confidence", type=float, help="Only those with at least this confidence."),
    click.option("--max-confidence", type=float, help="Only those with at most this confidence."),
)

_FLAG_DETAILS: dict[str, dict[str, Any]] = {
    "model": {"type": click.Choice(list(MODELS))},
    "missing_share": {"type": str, "multiple": True, "default": [], "metavar": "[NAME=]X"},
    "time_budget": {"type": duration, "metavar": "TIME"},
    "max_memory": {"metavar": "GB"},
    "suggestion_type": {"envvar": "KGCOMPLETE_SUGGESTION_TYPE"},
    "word_vectors": {"metavar": "MODEL"},
    "text_model": {"metavar": "MODEL"},
}
"""Where a flag needs more than its setting's declaration gives."""
MODEL = ("model", *OPTION_OWNERS)
TRAINING = ("missing_share", "seed", "device", "time_budget", "max_memory", *MODEL)
SYNC = ("limit", "min_confidence", *TRAINING, "suggestion_type")


def settings(*names: str, reads_config: bool = True, **fixed: Any) -> Decorator:
    """Add an option for each named setting, and pass them on together as `settings`.

    A flag that is given wins over the config file.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(config: Path | None = None, **given: Any) -> Any:
            source = click.get_current_context().get_parameter_source
            chosen = {name: given.pop(name) for name in names}
            chosen = {n: v for n, v in chosen.items() if source(n) is not ParameterSource.DEFAULT}
            chosen |= _shares(chosen.pop("missing_share", ())) | fixed
            path = config or (CONFIG if reads_config and CONFIG.exists() else None)
            made = Settings.read(path, **chosen) if path else Settings(**chosen)
            return command(settings=made, **given)

        return together(*map(_flag, names), *[_config] * reads_config)(run)

    return decorate


def _flag(name: str) -> Decorator:
    """The flag for a setting, with the type, default and help of its declaration."""
    owners = OPTION_OWNERS.get(name)
    declaring: Any = MODELS[owners[0]].options if owners else Settings
    field, hint = declaring.__pydantic_fields__[name], get_type_hints(declaring)[name]
    if field.default is None:
        hint = get_args(hint)[0]  # The X of `X | None`.
    kind = click.Choice(get_args(hint)) if get_origin(hint) is Literal else hint
    text = f"{', '.join(owners)}: {field.description}" if owners else field.description
    if name == "missing_share":
        text += " Repeat it with NAME= for one relation or key."
    declared = {"type": kind, "default": field.default, "help": text}
    return click.option(f"--{name.replace('_', '-')}", **declared | _FLAG_DETAILS.get(name, {}))


def _shares(texts: tuple[str, ...]) -> dict[str, Any]:
    shares = {}
    for text in texts:
        name, _, number = text.rpartition("=")
        try:
            shares[name] = float(number)
        except ValueError:
            problem = f"--missing-share takes a number such as 0.1, not {number!r}."
            raise InputError(problem) from None
    found = {"missing_share": shares.pop("", None), "missing_shares": shares or None}
    return {name: value for name, value in found.items() if value is not None}


@dataclass(frozen=True)
class Target:
    """Where to connect, as given."""

    flags: dict[str, str | None]
    env_file: Path | None
    state: Path

    def login(self) -> Login:
        return find_login(self.flags, self.env_file, self.state)

    @contextmanager
    def open(self) -> Iterator[tuple[Any, str | None]]:
        """Gives a driver and the database's name."""
        login = self.login()
        with connect(login) as driver:
            yield driver, login.database

    def call[T](self, verb: Callable[..., T], *arguments: Any, **given: Any) -> T:
        """Call the API with a driver first."""
        with self.open() as (driver, database):
            return output.call(verb, driver, *arguments, database=database, **given)


def connection(command: Command) -> Command:
    """Add cypher-shell's flags and the `common` ones. Passes on a `target`, with the `state`."""

    @click.option("--uri", "--address", "-a", "uri", help="Or NEO4J_URI, or the local server.")
    @click.option("--username", "-u", help="Or NEO4J_USERNAME.")
    @click.option("--password", "-p", help="Or NEO4J_PASSWORD, which other users cannot see.")
    @click.option("--database", "-d", help="Or NEO4J_DATABASE, or the user's home database.")
    @file("--env-file", "A file of those variables, as from Aura.")
    @common
    @functools.wraps(command)
    def run(env_file: Path | None, state: Path, **given: Any) -> Any:
        flags = {name: given.pop(name) for name in ("uri", "username", "password", "database")}
        return command(target=Target(flags, env_file, state), **given)

    return run
