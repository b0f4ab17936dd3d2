"""A program written for c7c16cd. It gates and records a change through the released names, and prints what it saw."""

# The sorter takes a module that is not on disk for another project's.
# ruff: noqa: I001

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

from skill_evals.cli.check import gate, report_stop
from skill_evals.cli.dry_run import dry_run_lines
from skill_evals.cli.host import Host
from skill_evals.cli.merge import merge_folders
from skill_evals.cli.project import Project
from skill_evals.cli.run import record_results
from skill_evals.core.errors import HaltError
from skill_evals.core.result import Answer
from skill_evals.core.suite import MODES, WITH, WITHOUT
from skill_evals.core.transcript import Failure, Transcript
from skill_evals.pipeline.baseline import Baseline
from skill_evals.pipeline.cases import baseline_notes, build_case
from skill_evals.pipeline.changes import Change
from skill_evals.pipeline.compare import compare
from skill_evals.pipeline.gate_plan import Base, plan_gate
from skill_evals.pipeline.loop import first_jobs, run_gate
from skill_evals.pipeline.loosening import loosened_fixtures, loosened_reports, loosened_settings
from skill_evals.pipeline.plan import Plan, SuitePlan, Version, head_versions
from skill_evals.pipeline.recording import build_report, record
from skill_evals.pipeline.recording_plan import plan_recording
from skill_evals.pipeline.stock import Stock
from skill_evals.pipeline.suite_run import Job
from skill_evals.store.fingerprints import Roster
from skill_evals.store.report import delta_between
from skill_evals.store.results import Results


def verdict(result):
    (skill,) = result.skills
    regressed = [fixture.name for fixture in skill.having("regressed")]
    return {"exit_code": result.exit_code, "regressed": regressed, "loosened": result.loosened}


def gate_step_by_step(project, base):
    agents, engine = project.connect()
    plan = plan_gate(project.head, base, (), agents, False, False)
    (suite,) = plan.suites
    seen["plan"] = [suite.why, suite.recorded, suite.routing_only, list(suite.answers_needed), suite.borrowed_only]
    seen["dry_run"] = list(dry_run_lines(engine.start(plan), plan.outline))[:3]
    jobs = first_jobs(engine.start(plan)[0])[:2]
    seen["jobs"] = [(job.mode, job.slot, job.is_pair, job.checks_routing_only, bool(job.stored)) for job in jobs]
    seen["work"] = [Job(job.run, job.fixture, job.series, job.slot, job.stored).work for job in jobs]

    own = SuitePlan(suite.head, suite.fixtures, suite.rules, suite.why, suite.baseline, suite.base, notes=("A note.",))
    result, (run,) = run_gate(Plan((own,), plan.outline), engine)
    seen["gate"] = verdict(result) | {"calls": result.calls, "notes": result.skills[0].notes}
    seen["evidence"] = {series: run.evidence["alpha"].series(series) for series in (WITH, "base", "head")}
    shown = result.skills[0].fixtures[0].with_skill
    seen["shown"] = [isinstance(suite, SuitePlan), isinstance(shown, Answer), shown.status, shown.transcript.answer]
    stocks = (Stock(own, None), run.stock)
    slots = [stock.slots(own.fixtures[0], WITHOUT)[0] for stock in stocks]
    seen["stock"] = [(stored.sample.transcript.answer, stored.routed, stored.recorded) for stored in slots]


def compare_with_the_base(project, base):
    agents, _ = project.connect()
    ((suite, version),) = head_versions(project.head, agents).items()
    (old,) = head_versions(base.repository, agents).values()
    head = Version(suite=suite, settings=version.settings, roster=Roster(version.roster.skills), agents=agents)
    before, after = Results(base.repository.tree, old.suite), Results(project.tree, suite)
    change = Change(head, old, before, after, "named", "the command's script changed")
    seen["edit"] = [change.edit(), *change.loosened(), *baseline_notes(change, change.baseline, "", False)]
    seen["loosened"] = [
        *loosened_settings(old.settings, head.settings),
        *loosened_fixtures(suite, old.suite, change.earlier),
        *loosened_reports(suite, change.baseline, change.committed),
    ]
    seen["committed"] = build_case(change, change.baseline, suite.fixtures[0], set(), False, False).committed
    first, last = (Baseline(results, head.settings, {}).filed(WITH).report for results in (before, after))
    seen["compare"] = [compare(first, last).regressed[0].fixture, compare(first, replace(last, run=WITHOUT)).warning]


def record_step_by_step(project):
    agents, engine = project.connect()
    _, (run,) = record(plan_recording(project.head, None, (), (), False, agents), engine, MODES)
    reports = [build_report(run, mode, "2026-01-01") for mode in MODES]
    seen["recorded"] = {detail.fixture: detail.status for detail in reports[0].details}
    seen["delta"] = [str(score) for score in delta_between(*reports)]


def open_project():
    return Project(host, {}, None, None, "--{}", False)


seen = {}
host = Host(os.environ)
project = open_project()
tree = project.base_tree(sys.argv[1])
base = Base(project.loader.load(tree), tree.commit, False)
gate_step_by_step(project, base)
record_step_by_step(project)
result = gate(project, (), sys.argv[1])
seen["command"] = [verdict(result), result.loosened]
seen["merged"] = merge_folders(project, [project.folder("output_dir"), Path("nowhere")]).gaps
seen["stopped"] = report_stop(project, HaltError("no reply")).gaps
seen["saved"] = record_results(project, (), MODES, (), False).exit_code
compare_with_the_base(open_project(), base)
answer = Answer("fail", Transcript("text"), (Failure("contains", "it does not"),))
seen["answer"] = [answer.transcript.answer, answer.reason]
host.close()
print(json.dumps(seen))
