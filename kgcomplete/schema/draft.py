"""The `kgcomplete.toml` that `init` drafts. Reading it back changes nothing."""

import json
import textwrap
from collections import defaultdict
from typing import Any

import tomlkit
from tomlkit.items import Table

from kgcomplete.config import file
from kgcomplete.data.plural import counted, listed
from kgcomplete.schema.survey import Finding, Survey

_PREFACE = """\
What kgcomplete makes of your graph. Whatever you delete here is inferred again at each run.
version = {version}

# limit = 1000            # the most suggestions of each kind
# min_confidence = 0.5
# missing_share = 0.1     # the share of true facts that the graph lacks; estimated if not set
# exclude_labels = []     # also include_labels, include_types, exclude_types, exclude_properties

# A type or a statement may also set min_confidence, limit, missing_share, symmetric = true,
# and cardinality, such as "many-to-one". complete = false learns from it and suggests nothing.
# A label may set complete = false too, or only duplicates = false.
"""
_SHOWN, _WIDTH = 12, 98  # Names in a comment, and its columns.


def draft(survey: Survey) -> str:
    document = tomlkit.parse("# " + _PREFACE.format(version=file.VERSION))
    if survey.left_out or survey.remarks or survey.advice:
        document.add(tomlkit.nl())
    for remark in (*survey.remarks, survey.advice):
        for line in textwrap.wrap(_plain(remark), _WIDTH):
            document.add(tomlkit.comment(line))
    for what, why in survey.left_out.items():
        document.add(tomlkit.comment(f"Left out: {_plain(what)} ({why})"))
    for group, noun, describe in (
        ("labels", "node", _label),
        ("types", "relationship", _relation),
        ("statements", "intermediate node", _relation),
    ):
        section = tomlkit.table(is_super_table=True)
        for name, finding in getattr(survey, group).items():
            table = tomlkit.table()
            table.comment(counted(finding.count, noun))
            describe(table, finding)
            _left_out(table, finding)
            section.add(name, table)
        if section:
            document.add(group, section)
    return tomlkit.dumps(document)


def _add(table: Table, key: str, value: Any, comment: str = "") -> None:
    item = tomlkit.item(value)
    table.add(key, item.comment(comment) if comment else item)


def _label(table: Table, finding: Finding) -> None:
    _add(table, "key", finding.key, "" if finding.key else "none is unique: known by fingerprint")
    if finding.name:
        _add(table, "name", finding.name)
    _add(table, "properties", sorted(finding.used), _scaled(finding))
    if finding.texts:
        _add(table, "texts", finding.texts, "read as words, and matched with other nodes' values")
    if finding.vectors:
        _add(table, "vectors", finding.vectors)
    _add(table, "suggest", finding.suggested, "filled in where a node lacks them")


def _relation(table: Table, finding: Finding) -> None:
    if shape := finding.reification:
        _add(table, "key", shape.key, "" if shape.key else "none is unique: known by its links")
        _add(table, "head", shape.head)
        others = f"other roles: {_listed(shape.roles)}" if shape.roles else ""
        _add(table, "tail", shape.tail, others)
    table.add("complete", True)
    if finding.is_events:
        _add(table, "events", True, "they repeat in time, so no new one is suggested")
    if finding.used or finding.left_out or finding.texts:
        _add(table, "qualifiers", finding.used, _scaled(finding))
    if finding.texts:
        _add(table, "texts", finding.texts, "read as words")
    if finding.identity:
        _add(table, "identity", finding.identity, "tells parallel statements apart")


def _scaled(finding: Finding) -> str:
    return f"closeness counts for {_listed(finding.ordered)}" if finding.ordered else ""


def _left_out(table: Table, finding: Finding) -> None:
    by_reason = defaultdict(list)
    for name, why in sorted(finding.left_out.items()):
        by_reason[why].append(name)
    for why, names in by_reason.items():
        table.add(tomlkit.comment(f"Left out: {_listed(names)} ({why})"))


def _listed(names: list[str]) -> str:
    return listed(list(map(_plain, names)), _SHOWN)


def _plain(name: str) -> str:
    """A name must not end the comment that it stands in."""
    return name if name.isprintable() else json.dumps(name)
