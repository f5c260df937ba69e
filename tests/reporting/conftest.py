"""Finds a browser. scripts/test.py runs this file to learn whether it must fetch one."""

import shutil
from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest
from playwright.sync_api import Error, sync_playwright

PROGRAMS = ("chromium", "chromium-browser", "google-chrome")
PLAYWRIGHTS_OWN = None


def launch(playwright):
    """The first browser that can show a temporary file. A snap starts, but has its own /tmp."""
    errors = []
    with NamedTemporaryFile(suffix=".html") as file:
        for program in (*filter(None, map(shutil.which, PROGRAMS)), PLAYWRIGHTS_OWN):
            try:
                browser = playwright.chromium.launch(executable_path=program)
                browser.new_page().goto(Path(file.name).as_uri())
                return browser
            except Error as error:
                errors.append(error.message)
    pytest.fail("\n".join(["No browser works. scripts/test.py fetches one.", *errors]), False)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        yield launch(playwright).new_page()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        launch(playwright)
