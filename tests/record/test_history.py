"""The `history` command."""


def test_history_shows_the_trend(pr):
    for day, passed in (("01", 2), ("02", 4)):
        pr.write(f"evals/committer/results/2020-01-{day}-with-skill.json", {"total": 6, "passed": passed})
        pr.write(f"evals/committer/results/2020-01-{day}-without-skill.json", {"total": 6, "passed": 1})
    rows = [line.split() for line in pr.cli("history", expect=0).out.splitlines()[2:5]]
    assert [row[-5:-2] for row in rows] == [["2/6", "1/6", "+16.7"], ["4/6", "1/6", "+50"], ["6/6", "0/6", "+100"]]
