import numpy as np
import pytest

from kgcomplete.config.settings import DEFAULTS, Settings
from kgcomplete.errors import InputError
from kgcomplete.io import sources
from kgcomplete.io.state import State
from kgcomplete.learn import encoder
from kgcomplete.pipeline import encoding, steps
from kgcomplete.progress import silent

TEXTS = {"a": "tiger, a big cat", "b": "lion, a big cat", "c": "oak"}


@pytest.fixture
def graph_with(tmp_path):
    (path := tmp_path / "facts.tsv").write_text("a\tr\tb\nb\tr\tc\n")
    return lambda texts: steps.shaped(sources.as_exported(path, None, "N", {}, texts), DEFAULTS)


def test_only_changed_texts_are_encoded(graph_with, encoder_folder, tmp_path, monkeypatch):
    seen, state = [], State(tmp_path)

    def noting(source, texts, *rest):
        seen.append(sorted(texts))
        return encoder.encode(source, texts, *rest)

    def vectors(texts, text_model=str(encoder_folder)):
        settings = Settings(text_model=text_model)
        (own,) = steps.with_text_model(graph_with(texts), settings, silent, state).contents.vectors
        return own.rows

    monkeypatch.setattr(encoding, "encode", noting)
    first = vectors(TEXTS)
    assert seen == [["lion, a big cat", "oak", "tiger, a big cat"]]
    assert np.array_equal(vectors(TEXTS), first) and len(seen) == 1
    changed = vectors(TEXTS | {"c": "bengal"})
    assert seen[1:] == [["bengal"]]
    assert (changed == first).all(1).sum() == 2
    state.encodings.write_bytes(b"damaged")
    assert np.array_equal(vectors(TEXTS), first)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="Cannot load a text model"):
        vectors(TEXTS, str(tmp_path / "empty"))


@pytest.mark.parametrize(
    "content, words",
    [
        ("a tiger, a big cat\n", "line 1: expected an id, a tab"),
        ("a\tx\na\ty\n", "line 2: 'a' came earlier with another text"),
        ("z\tx\n", "None of the texts is for an id in the statements"),
    ],
)
def test_a_bad_texts_file_is_refused(graph_with, tmp_path, content, words):
    (path := tmp_path / "texts.tsv").write_text(content)
    with pytest.raises(InputError, match=words):
        graph_with(path)


def test_a_texts_file_as_people_save_it(graph_with, tmp_path):
    lines = "".join(f"{id} \t {text}\t\r\n\r\n" for id, text in TEXTS.items())
    (path := tmp_path / "texts.tsv").write_text(lines, "utf-8-sig")
    saved, clean = graph_with(path), graph_with(TEXTS)
    assert saved.contents.texts.utf8.tobytes() == clean.contents.texts.utf8.tobytes()
    assert saved.vocabulary.names[:3] == ["tiger", "lion", "oak"]
