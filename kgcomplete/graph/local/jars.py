"""Neo4j Community's jars: a pinned list with hashes, fetched from Maven into the user's cache."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from jgo.maven import MavenContext
from platformdirs import user_cache_path

from kgcomplete.config.settings import NEO4J_VERSIONS
from kgcomplete.errors import LocalServerError
from kgcomplete.progress import Progress, silent

_ATTEMPTS = 3  # Downloads break off now and then.


def pinned(version: str = NEO4J_VERSIONS[0]) -> list[str]:
    """Lines of `group:artifact:version:classifier sha256`."""
    return files(__package__).joinpath(f"neo4j-{version}.txt").read_text().splitlines()


def fetch(lines: list[str], cache: Path | None = None, progress: Progress = silent) -> list[Path]:
    """The jars' paths. Each is checked every time, and fetched again if it is not whole."""
    cache = cache or user_cache_path("kgcomplete") / "maven"
    cache.mkdir(parents=True, exist_ok=True)
    mirror = os.environ.get("KGCOMPLETE_MAVEN_URL")
    maven = MavenContext(
        repo_cache=cache, remote_repos={"mirror": mirror} if mirror else None, timeout=60
    )
    paths: list[Path] = []
    with FileLock(cache / "lock"), ThreadPoolExecutor(8) as pool:
        for path in pool.map(partial(_fetch_one, maven), lines):
            paths.append(path)
            progress("Fetching Neo4j", len(paths), len(lines))
    return paths


def _fetch_one(maven: MavenContext, line: str) -> Path:
    coordinates, expected = line.split()
    group, name, version, classifier = coordinates.split(":")
    artifact = maven.project(group, name).at_version(version).artifact(classifier=classifier)
    path, cause = artifact.cached_path, "its checksum is wrong"
    assert path is not None
    for _ in range(_ATTEMPTS + 1):
        try:
            if hashlib.sha256(artifact.resolve().read_bytes()).hexdigest() == expected:
                return path
        except (OSError, RuntimeError) as error:
            cause = f"the download failed ({type(error).__name__})"
        path.unlink(missing_ok=True)
    raise LocalServerError(
        f"Cannot fetch {artifact.filename} for the local Neo4j: {cause}. Check the network, or "
        "set KGCOMPLETE_MAVEN_URL to a Maven mirror."
    )
