"""What is read from a real Neo4j as text and as vectors."""

import numpy as np
import pytest

import kgcomplete
from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.data import archive
from kgcomplete.data.contents import LONGEST_TEXT, MOST_TEXT
from kgcomplete.data.schema import Reification
from kgcomplete.data.terms import node_term
from kgcomplete.data.trees import to_tree
from kgcomplete.data.wording import Detail
from kgcomplete.graph.read.vectors import WIDEST
from kgcomplete.io import sources
from kgcomplete.pipeline import steps
from kgcomplete.schema.contents import FROM_LINKS
from kgcomplete.suggesting.kinds import Qualifier

LIBRARY = """
UNWIND range(0, 39) AS i
MERGE (shelf:Shelf {id: i % 4})
CREATE (:Book {
  id: i, title: 'Book ' + i, a: $long + i, b: $long + i, c: $long + i,
  summary: 'All about topic ' + i + ' in a few plain and simple words here.',
  password: 'hunter' + i, diary: 'Dear diary, it is day ' + i,
  email: 'x' + i + '@y.org', updated_at: datetime({year: 1990 + i}),
  embedding: [x IN range(1, 500) | sin(x * i)],
  position: [x IN range(1, 16) | cos(x * (i % 4))]
})-[:ON {remark: 'Put here by the reader number ' + i}]->(shelf)
"""


def said(snapshot):
    """The texts of each field."""
    texts, found = snapshot.contents.texts, {}
    for row in range(len(texts)):
        found.setdefault(texts.fields[texts.field_of[row]].name, []).append(texts[row])
    return found


def test_what_is_read_and_how_much(database, cypher, driver, tmp_path):
    cypher(LIBRARY, long="word " * 600)
    snapshot, survey = steps.read(database, Settings(exclude_properties=["diary"]))
    texts, (vectors,) = said(snapshot), snapshot.contents.vectors
    assert texts.keys() == {"id", "title", "summary", "a", "b", "remark"}
    assert {len(text) for text in texts["a"]} == {LONGEST_TEXT}
    assert (
        sum(len(text) for key in ("title", "summary", "a", "b") for text in texts[key])
        <= 40 * MOST_TEXT
    )
    assert (vectors.space, vectors.rows.shape) == ("embedding [500]", (39, WIDEST))
    assert np.allclose(np.linalg.norm(vectors.rows.astype(float), axis=1), 1, atol=0.01)
    assert survey.labels["Book"].left_out["position"] == FROM_LINKS

    draft = kgcomplete.init(driver, out=tmp_path / "kgcomplete.toml")
    assert not draft.survey.advice  # They have vectors.
    drafted, bare = (
        steps.read(database, x)[0] for x in (Settings.read(tmp_path / "kgcomplete.toml"), DEFAULTS)
    )
    assert archive.digest(to_tree(drafted.contents)) == archive.digest(to_tree(bare.contents))

    chosen = Settings(
        labels={"Book": {"texts": ["summary"], "vectors": []}}, types={"ON": {"texts": []}}
    )
    snapshot, survey = steps.read(database, chosen)
    assert said(snapshot).keys() == {"id", "summary"} and not snapshot.contents.vectors
    assert "40 nodes have descriptions" in survey.advice and "about 1 minute" in survey.advice


def test_loaded_texts_are_read_as_they_are_from_their_file(database, driver, cypher, tmp_path):
    (path := tmp_path / "facts.tsv").write_text("".join(f"n{i}\tr\tn{i + 1}\n" for i in range(30)))
    texts = {f"n{i}": f"Nøde {i}, the {i}th, " + "of many " * 20 * i for i in range(25)}
    kgcomplete.load(driver, path, texts=texts)
    kgcomplete.load(driver, path)
    assert cypher("MATCH (n {id: 'n0'}) RETURN n.name, n.description") == [["Nøde 0", "the 0th, "]]
    direct = steps.shaped(sources.as_exported(path, None, "Entity", {}, texts), DEFAULTS)
    assert said(steps.read(database, DEFAULTS)[0]) == said(direct)


@pytest.mark.parametrize("verb", ["accept", "reject"])
def test_an_intermediate_node_with_neither_end_can_be_given_one(
    database, driver, cypher, queued, verb, tmp_path
):
    cypher(
        "UNWIND range(0, 29) AS i CREATE (:User {id: i, name: 'u' + i})-[:WROTE]->"
        "(:Note {id: i})-[:ON]->(:Page {id: i, name: 'p' + i})"
    )
    cypher("CREATE (:Note {id: 30})")
    before = steps.read(database, DEFAULTS)[0]
    assert len(before.headless) == len(before.tailless) == 1
    note, page = node_term("Note", {"id": 30}), node_term("Page", {"id": 7})
    (id,) = queued(
        Qualifier(
            **{"head": note, "relation": "Note", "tail": page, "node": note, "text": "on page 7"},
            **{"confidence": 0.9, "addition": Detail("ON", page, "ON: p7")},
            reification=Reification("<-WROTE", "ON", [], ["id"]),
        )
    )
    getattr(kgcomplete, verb)(driver, [id], state=tmp_path)
    linked = "MATCH (:Note {id: 30})-[:ON]->(page) RETURN page.id"
    assert cypher(linked) == [[7]] * (verb == "accept")
    cypher("MATCH (n:Note {id: 30}), (u:User {id: 1}) CREATE (u)-[:WROTE]->(n)")
    after = steps.read(database, DEFAULTS)[0]
    assert after.is_node(after.decided_facts).tolist() == [True]
    kgcomplete.undo(driver, [id], state=tmp_path)
    assert cypher(linked) == []
