import ast
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[1] / "scripts").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_an_old_system_python_can_read_the_scripts(script):
    assert ast.parse(script.read_text(), feature_version=(3, 7)).body
