"""From a graph or a file as it was read to the statements that are learned from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgcomplete.config.choices import Label
from kgcomplete.config.privacy import EXCLUDED
from kgcomplete.config.settings import Settings
from kgcomplete.data import terms
from kgcomplete.data.arrays import Mask, among, distinct, mix, rank_within, runs
from kgcomplete.data.contents import Contents
from kgcomplete.data.node_graph import LABEL, NodeLabel
from kgcomplete.data.roles import predicate_of
from kgcomplete.data.schema import Reification, Schema, role_parts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.source_graph import SourceGraph
from kgcomplete.data.statements import MAX_QUALIFIERS, Statements
from kgcomplete.data.vocabulary import PROPERTY, Vocabulary
from kgcomplete.errors import NoDataError, require_known
from kgcomplete.schema import decided, node_graph, nodes, relations
from kgcomplete.schema.columns import Column
from kgcomplete.schema.contents import encoder_advice, texts_of, vectors_of
from kgcomplete.schema.reification import find_reified, fold, roles_of
from kgcomplete.schema.survey import Finding, Survey, privacy_remarks
from kgcomplete.suggesting.kinds import Suggestion


def shape(
    source: SourceGraph, settings: Settings, decisions: Sequence[Suggestion] = ()
) -> tuple[Snapshot, Survey]:
    """Whatever the settings leave open is inferred, in a way that no order of rows can sway."""
    survey = Survey()
    snapshot = relations.split_negated(_in_scope(source, settings, survey))
    snapshot = relations.split_same_as(snapshot)
    vocab = snapshot.vocabulary
    labels = sorted({label for own in vocab.label_sets for label in own})
    columns = {label: nodes.columns_of(snapshot, label) for label in labels}
    _require_slots(snapshot, settings, columns)
    named = vocab.labelled(x for x in labels if nodes.has_own_names(x, columns[x]))
    unnamed = [x for x in labels if source.labels and named[vocab.labelled([x])].mean() < 0.5]
    found = find_reified(snapshot, unnamed, source.keys, settings)
    is_reified, findings = vocab.labelled(found), dict[str, Finding]()
    for label in labels:
        if count := int(np.sum(vocab.labelled([label]) & ~is_reified)):
            chosen, key = settings.labels.get(label, Label()), source.keys.get(label, [])
            findings[label] = nodes.choose(label, count, key, columns[label], chosen)
    snapshot = unfolded = nodes.named(snapshot, findings)
    decisions = decided.on_roles(snapshot, found, decisions)
    for label, reification in found.items():
        snapshot = fold(snapshot, label, reification)
    whole = relations.split_negated(snapshot)
    snapshot = _with_qualifiers(whole, found, settings, survey)
    described = _node_labels(vocab, columns, findings | survey.statements, settings)
    snapshot = replace(snapshot, nodes=node_graph.node_graph(unfolded, described))
    del unfolded
    if not len(snapshot.facts) and not snapshot.nodes.has_enough:
        raise NoDataError(
            "No relationship is in scope and true, and too few nodes have properties, so there "
            "is nothing to learn from."
        )

    # A node with no relationships can still get some, unless no node with its labels has any.
    vocab, is_reified = snapshot.vocabulary, snapshot.vocabulary.labelled(found)
    linked = distinct(vocab.label_set_of[snapshot.facts.entities]).tolist()
    kept = vocab.labelled(label for at in linked for label in vocab.label_sets[at]) & ~is_reified
    survey.labels = {x: own for x, own in findings.items() if kept[vocab.labelled([x])].any()}
    attributes = snapshot.attributes.take(kept[snapshot.attributes.heads])
    schema = _schema(survey, settings)
    whole = replace(whole, attributes=attributes, schema=schema)
    listed = {x: own.vectors for x, own in settings.labels.items() if own.vectors is not None}
    contents = Contents(texts_of(whole, survey), vectors_of(whole, survey, listed))
    del whole
    survey.advice = encoder_advice(contents)
    attributes = attributes.take(~_is_unread(vocab)[attributes.tails])
    snapshot = replace(snapshot, attributes=attributes, contents=contents, schema=schema)
    snapshot = nodes.with_labels(nodes.with_chosen(snapshot, survey.labels), kept)

    survey.labels = findings
    survey.remarks = privacy_remarks(source, survey, settings.privacy)
    snapshot = replace(
        snapshot,
        omitted=survey.omissions(),
        remarks=survey.remarks,
        privacy=settings.privacy.stamp,
    )
    snapshot = snapshot.changed(snapshot.placed)
    snapshot = decided.with_decisions(snapshot, decisions)
    # A decision on a range must reach the model's input, which knows the bin that it falls in.
    wanted = np.fromiter(map(terms.is_range, snapshot.vocabulary.terms), bool)
    wanted[: len(kept)] |= kept
    return snapshot.compacted(wanted).changed(Statements.in_order), survey


def _node_labels(
    vocab: Vocabulary,
    columns: dict[str, dict[str, Column]],
    findings: dict[str, Finding],
    settings: Settings,
) -> dict[str, NodeLabel]:
    """Also notes, in each finding, which properties may be suggested.

    A label with no settings of its own follows any other that all of its nodes have.
    """
    described = dict.fromkeys(columns, NodeLabel())
    for label, finding in findings.items():
        shared = set.intersection(*(set(own) for own in vocab.label_sets if label in own))
        covering = [label, *sorted(shared - {label})]
        listed = (settings.labels[name].suggest for name in covering if name in settings.labels)
        suggest = next((own for own in listed if own is not None), None)
        chosen = replace(settings.labels.get(label, Label()), suggest=suggest)
        said = (settings.required.get(name, {}) for name in covering)
        required = [name for own in said for name, yes in own.items() if yes]
        refusals = node_graph.refusals(label, columns[label], finding, chosen, required)
        finding.suggested = [name for name, refusal in refusals.items() if not refusal]
        described[label] = node_graph.label_of(columns[label], finding, refusals)
    return described


def _in_scope(source: SourceGraph, settings: Settings, survey: Survey) -> Snapshot:
    """Check every name in the settings. A database has left out labels already."""
    snapshot, vocab = source.snapshot, source.snapshot.vocabulary
    facts = snapshot.facts
    labels = source.labels or sorted({label for own in vocab.label_sets for label in own})
    types = source.types or [vocab.predicates[at] for at in distinct(facts.relations)]
    properties = source.properties or [
        vocab.predicates[k] for k in distinct(facts.qualifiers[:, 1])
    ]
    chosen = [*settings.labels.values(), *settings.statements.values()]
    keys = [name for each in chosen for name in each.key or []]  # type: ignore[attr-defined]
    asked = [*settings.exclude_properties, *keys]
    require_known(asked, [*properties, "id"], "The graph has no property")
    declared = {"label": [*settings.labels, *settings.statements], "type": [*settings.types]}
    for noun, known, included, excluded in (
        ("label", labels, settings.include_labels, settings.exclude_labels),
        ("type", types, settings.include_types, settings.exclude_types),
    ):
        asked = [*(included or []), *excluded, *declared[noun]]
        require_known(asked, known, f"The graph has no {noun}")
        for name in known:
            if name in excluded or (included is not None and name not in included):
                survey.left_out[f"{noun.capitalize()} {name}"] = EXCLUDED
    survey.left_out |= {f"Property {name}": EXCLUDED for name in settings.exclude_properties}
    dropped = vocab.numbers_of(name for name in types if f"Type {name}" in survey.left_out)
    facts = facts.take(~among(facts.relations, dropped))
    facts, survey.secrets = source.screened(facts, settings.privacy)
    return snapshot.with_facts(facts)


def _require_slots(
    snapshot: Snapshot, settings: Settings, columns: dict[str, dict[str, Column]]
) -> None:
    """Each slot in the settings must be one that some of its holders have."""
    vocab, facts = snapshot.vocabulary, snapshot.facts
    types = [vocab.predicates[at] for at in distinct(facts.relations)]
    require_known(settings.gaps, [*columns, *types], "The graph has no label or type")
    for holder, slots in settings.gaps.items():
        own = facts.take(among(facts.relations, vocab.numbers_of([holder])))
        known = {
            vocab.predicates[key] for key in distinct(predicate_of(own.roles[own.is_qualifier]))
        }
        known.update([*columns.get(holder, ()), LABEL])
        for role in roles_of(vocab, facts, vocab.labelled([holder])):
            for name in (role, role_parts(role)[0]):
                known.update([name, *(f"{name}:{label}" for label in columns)])
        require_known(slots, known, f"No {holder} in scope has the type or property")


def _with_qualifiers(
    snapshot: Snapshot, found: dict[str, Reification], settings: Settings, survey: Survey
) -> Snapshot:
    """Survey each relation, and keep only the qualifiers that were chosen."""
    vocab, facts, pairs = snapshot.vocabulary, snapshot.facts, [np.zeros(0, np.uint64)]
    for relation, rows in runs(facts.relations):
        name = vocab.predicates[relation]
        reification, chosen = found.get(name), settings.relation(name)
        roles, key = (reification.roles, reification.key) if reification else ([], [])
        finding = relations.choose(name, vocab, facts.take(rows), chosen, roles, key)
        findings = survey.statements if reification else survey.types
        findings[name] = replace(finding, reification=reification)
        used = vocab.numbers_of([*roles, *finding.used])
        pairs.append(mix(np.full(len(used), relation), used))
    unread, left_out = _is_unread(vocab), dict(snapshot.left_out)

    def narrowed(rows: Statements) -> Statements:
        own = mix(rows.relations[rows.owners], predicate_of(rows.roles))
        is_used = among(own, np.concatenate(pairs))
        too_big = is_used & unread[rows.entities]
        rows = rows.without_qualifiers(~is_used | too_big)
        if rows.sizes.max(initial=0) > 2 + MAX_QUALIFIERS:
            rows = rows.in_order()
        beyond = rank_within(rows.owners) >= 2 + MAX_QUALIFIERS
        if count := int(too_big.sum() + beyond.sum()):
            reason = f"qualifiers that are too long, or beyond a statement's {MAX_QUALIFIERS}"
            left_out[reason] = left_out.get(reason, 0) + count
        return rows.without_qualifiers(beyond)

    return snapshot.changed(narrowed, left_out=left_out)


def _is_unread(vocab: Vocabulary) -> Mask:
    return np.fromiter(map(terms.is_unread, vocab.terms), bool, vocab.n_entities)


def _schema(survey: Survey, settings: Settings) -> Schema:
    found = survey.types | survey.statements
    chosen = {name: settings.relation(name) for name in found}
    ordered = {key for each in found.values() for key in each.ordered}
    ordered |= {PROPERTY + key for each in survey.labels.values() for key in each.ordered}
    return Schema(
        {name: each.used for name, each in found.items()},
        {name: each.identity for name, each in found.items() if each.identity},
        {name: each.reification for name, each in found.items() if each.reification},
        sorted(ordered),
        events=[name for name, each in found.items() if each.is_events],
        cardinality={name: c.cardinality for name, c in chosen.items() if c.cardinality},
        symmetric={name: c.symmetric for name, c in chosen.items() if c.symmetric is not None},
    )
