"""The examples of the manual."""

import doctest
import re

from support import ROOT


def test_the_manuals_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    path = ROOT / "docs" / "python.md"
    # A closing fence would pass for expected output.
    text = re.sub(r"(?m)^```.*", "", path.read_text())
    examples = doctest.DocTestParser().get_doctest(text, {}, path.name, str(path), 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert results.failed == 0
    assert results.attempted == text.count("\n>>> ")
