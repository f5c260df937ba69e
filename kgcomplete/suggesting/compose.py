"""Turn chosen candidates into suggestions that a person can read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from kgcomplete.config.settings import Settings
from kgcomplete.data.roles import is_key, predicate_of
from kgcomplete.data.schema import role_parts
from kgcomplete.data.snapshot import Snapshot
from kgcomplete.data.wording import predicate_text
from kgcomplete.learn.runtime import Runtime
from kgcomplete.models.base import Pattern
from kgcomplete.suggesting.account import account, snapshot_account
from kgcomplete.suggesting.attempt import attempt_of
from kgcomplete.suggesting.confidence.strata import strata_of
from kgcomplete.suggesting.gaps.account import account as gap_account
from kgcomplete.suggesting.gaps.account import in_order
from kgcomplete.suggesting.generator import CandidateGenerator
from kgcomplete.suggesting.kinds.base import Citation, Suggestion
from kgcomplete.suggesting.nodes import compose as node_compose
from kgcomplete.suggesting.notes import NOTHING_LEARNED, notes, reading_notes
from kgcomplete.suggesting.queue import Queue
from kgcomplete.suggesting.selection import Ranked, rank
from kgcomplete.suggesting.trained import Trained

_STATEMENTS_SHARE = 0.8  # Of what is left of a time budget. The rest is for nodes.
_CORRECTED = 1e-3  # A smaller change of confidence is rounding.


def suggest(trained: Trained, settings: Settings, run: str) -> Queue:
    snapshot, runtime = trained.model_input.exact, trained.model.runtime
    with runtime.budget.share(_STATEMENTS_SHARE if snapshot.nodes.has_enough else 1):
        queue = _of_statements(trained, settings, run)
    queue = _with_nodes(queue, snapshot, settings, runtime)
    if not (queue.suggestions or len(trained.vouched) or trained.filler):
        queue.notes.append(NOTHING_LEARNED)
    elif not queue.suggestions and len(trained.vouched) and settings.limit:
        queue.notes.append(f"Nothing reached a confidence of {settings.min_confidence}.")
    return queue


def suggest_for_nodes(snapshot: Snapshot, settings: Settings, runtime: Runtime, run: str) -> Queue:
    """For a graph that has too few relationships for a model."""
    said = [
        *reading_notes(snapshot),
        f"No facts are suggested: there are {snapshot.too_few_links}.",
    ]
    figures = snapshot_account(snapshot)
    origin = settings.model, run, snapshot.source
    queue = Queue([], [], *origin, said, figures, privacy=snapshot.privacy)
    return _with_nodes(queue, snapshot, settings, runtime)


def _with_nodes(queue: Queue, snapshot: Snapshot, settings: Settings, runtime: Runtime) -> Queue:
    found = node_compose.suggest(snapshot, settings, runtime)
    gaps = in_order([*queue.account.get("gaps", ()), *found.gaps])
    return replace(
        queue,
        suggestions=sorted([*queue.suggestions, *found.suggestions], key=lambda s: -s.confidence),
        scope=[*queue.scope, *(f":{label}" for label in snapshot.nodes.labels)],
        notes=queue.notes + found.notes,
        account=queue.account | {"gaps": gaps, "node_quality": found.quality},
    )


def _of_statements(trained: Trained, settings: Settings, run: str) -> Queue:
    generator = trained.generator(settings.limit)
    generator.fit_to_budget(0.5)
    snapshot, predicates = generator.snapshot, generator.snapshot.vocabulary.predicates
    found, patterns = dict[str, Suggestion](), Counter[Pattern]()
    rankings = list(rank(trained, generator))
    chosen = [ranked.chosen(settings, predicates) for ranked in rankings]
    for ranked in chosen:
        for each in _composed(ranked, trained, generator, patterns):
            found.setdefault(each.id, each)
    suggestions = sorted(found.values(), key=lambda suggestion: -suggestion.confidence)
    scope = [predicates[predicate_of(q.target)] for q in trained.quality if not is_key(q.target)]
    # An earlier run may have read intermediate nodes as ordinary ones.
    for reification in snapshot.schema.reified.values():
        scope += [role_parts(role)[0] for role in reification.all_roles]
    said = list(notes(trained))
    attempt = attempt_of(trained, settings, generator, rankings, chosen)
    gaps = gap_account(trained.scorer.slots, trained.scorer.estimate, attempt)
    origin = trained.model.name, run, snapshot.source
    figures = account(trained, patterns) | {"gaps": gaps}
    return Queue(suggestions, scope, *origin, said, figures, privacy=snapshot.privacy)


def _composed(
    ranked: Ranked, trained: Trained, generator: CandidateGenerator, patterns: Counter[Pattern]
) -> Iterator[Suggestion]:
    """Also counts, in `patterns`, the suggestions that each rule gives a reason for."""
    candidates, snapshot = ranked.candidates, generator.snapshot
    reasons, strata = trained.model.explain(candidates.queries), strata_of(candidates).tolist()
    for row, fields in enumerate(ranked.kind.described(candidates, generator)):
        patterns.update(filter(None, dict.fromkeys(reason.pattern for reason in reasons[row])))
        cited = sorted({fact for reason in reasons[row] for fact in reason.rows})
        target = snapshot.vocabulary.predicates[predicate_of(candidates.asked[row])]
        yield ranked.kind(
            confidence=round(float(ranked.confidence[row]), 6),
            first_confidence=round(float(ranked.first_confidence[row]), 6),
            missing_share=trained.stated_share(target),
            basis=_basis(ranked, row, trained.scorer.estimate.override(strata[row]) is not None),
            reasons=[reason.text for reason in reasons[row]],
            evidence=[_citation(snapshot, fact) for fact in cited],
            keys=snapshot.schema.qualifiers.get(fields["relation"]),
            reification=snapshot.schema.reified.get(fields["relation"]),
            **fields,
        ).with_id()


def _basis(ranked: Ranked, row: int, is_stated: bool) -> str:
    if abs(ranked.confidence[row] - ranked.first_confidence[row]) > _CORRECTED:
        return "verdicts"
    return "gap" if ranked.is_gap[row] else "stated" if is_stated else "estimated"


def _citation(snapshot: Snapshot, row: int) -> Citation:
    facts, vocab = snapshot.facts, snapshot.vocabulary
    head, relation, tail = facts.heads[row], facts.relations[row], facts.tails[row]
    names = vocab.names[head], predicate_text(vocab, relation), vocab.names[tail]
    return Citation(vocab.terms[head], vocab.predicates[relation], vocab.terms[tail], *names)
