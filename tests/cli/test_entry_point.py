"""The commands in processes of their own, where imports start from nothing and the exit cuts off unwritten output."""


def test_each_command_works_in_a_new_process(repo):
    repo.own_process = True
    repo.skill("brancher", word="branch")
    assert "evals/brancher/fixtures.yml" in repo.cli("init", "brancher", expect=0).text
    repo.cli("lint", expect=0)
    repo.record_baseline("committer")
    assert "6/6" in repo.cli("history", "committer", expect=0).out
    repo.cli("compare", repo.report_file(), repo.report_file(), expect=0)
    repo.break_fixture()
    assert "regressed: alpha" in repo.cli("check", "committer", expect=1).out
    assert "regressed: alpha" in repo.cli("merge", ".skill-evals/out", "--output-dir", "../merged", expect=1).out


def test_the_action_works_in_a_new_process(job, pr, github):
    pr.break_fixture()
    job.pull_request(expect=1, prepare=lambda checkout: setattr(checkout, "own_process", True))
    assert job.outputs["regressions"] == "1" and len(github.comments) == 1
