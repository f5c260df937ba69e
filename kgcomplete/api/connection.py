"""Which Neo4j to talk to, for callers that have no driver of their own."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from dotenv import dotenv_values

from kgcomplete.errors import InputError
from kgcomplete.graph.database import Login as Login
from kgcomplete.graph.database import connect as connect
from kgcomplete.graph.local.server import LocalServer as LocalServer


def find_login(flags: Mapping[str, str | None], env_file: Path | None, state: Path) -> Login:
    """Flags come first, then the env file or else the environment, then the local server."""
    # An env file names a server of its own, so none of another's variables may leak into it.
    variables = _read_env(env_file) if env_file else os.environ
    uri, username, password, database = (
        flags[name] or variables.get(f"NEO4J_{name.upper()}")
        for name in ("uri", "username", "password", "database")
    )
    uri = uri or variables.get("NEO4J_ADDRESS")
    if not uri and not password and (local := LocalServer.of(state).login()):
        return replace(local, database=database or local.database)
    if uri and "://" not in uri:
        uri = f"neo4j://{uri}"
    return Login(uri or "bolt://localhost:7687", username or "neo4j", password, database or None)


def _read_env(path: Path) -> dict[str, str | None]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            variables = dotenv_values(stream=file, interpolate=False)
    except (OSError, UnicodeDecodeError) as error:
        cause = getattr(error, "strerror", "not UTF-8 text")
        raise InputError(f"Cannot read {path}: {cause}.") from error
    if not any(name.startswith("NEO4J_") for name in variables):
        raise InputError(f"{path} has no line such as NEO4J_URI=neo4j://host:7687.")
    return variables
