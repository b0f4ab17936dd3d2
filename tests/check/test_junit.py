"""The JUnit report."""

from xml.etree import ElementTree

from tests.repo import BAD, GOOD, NAMES, fixture


def test_junit_fails_only_what_fails_the_gate(pr):
    pr.skill(body=f"ON alpha SAY ]]><x> \x1b[31m&\nON bravo SAY {BAD}\nSAY {GOOD}")
    pr.suite(fixtures=[fixture(name, **({"known_failure": "later"} if name == "bravo" else {})) for name in NAMES])
    pr.cli("check", expect=1)
    root = ElementTree.fromstring(pr.read(".skill-evals/out/junit.xml"))
    assert [root.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["7", "1", "0", "1"]
    failure = root.find(".//testcase[@name='alpha']/failure")
    assert "]]><x>" in failure.text
    # GitLab shows only the text.
    assert failure.get("message").startswith("regressed: ")
    assert failure.text.replace("\n", "; ").startswith(failure.get("message"))
