from dataclasses import replace

import kgcomplete
from kgcomplete import Settings
from kgcomplete.io.state import State
from kgcomplete.pipeline import steps

MARKUP = "</text></svg><img src=x onerror='document.title=1'>{{ 7 * 7 }}"


def test_the_report_in_a_browser(trained, page, tmp_path):
    state = State(tmp_path)
    steps.suggest(trained, state, Settings(limit=10))
    queue = steps.suggest(trained, state, Settings(limit=30))
    marked = dict.fromkeys(("text", "head_name", "relation"), MARKUP) | {"reasons": [MARKUP]}
    queue.suggestions[0] = replace(queue.suggestions[0], **marked)
    queue.notes.append(MARKUP)
    queue.save(state.suggestions)
    path = kgcomplete.report(tmp_path / "report.html", state=tmp_path)

    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", errors.append)
    page.goto(path.as_uri())
    shown = page.locator("article:visible")
    assert shown.count() == 60
    assert MARKUP in shown.first.inner_text()
    assert (page.locator("img").count(), page.title()) == (0, "What this graph lacks")
    assert "SUPPLIES" in page.inner_text("#quality")
    assert page.locator("#reliability circle").count() > 5
    assert "→" in page.inner_text("#patterns")
    assert "40 new, 20 kept" in page.inner_text("#changes")
    assert shown.nth(1).locator("circle").count() > 2

    page.select_option("#kind", "qualifier")
    assert shown.count() == 30
    page.select_option("#kind", "")
    page.fill("#search", "ONERROR")
    assert (shown.count(), page.inner_text("#count")) == (1, "1")
    page.fill("#least", "1")
    assert shown.count() == 0
    assert (requests, errors) == ([path.as_uri()], [])
