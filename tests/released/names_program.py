"""A program written for c7c16cd: it plans and runs the gate, then a recording, and prints what it saw."""

import json
import os
import sys
from collections import Counter

from skill_evals.cli.project import Project

from skill_evals.cli.host import Host
from skill_evals.core.suite import MODES, WITH
from skill_evals.pipeline.gate_plan import Base, plan_gate
from skill_evals.pipeline.loop import first_jobs, run_gate
from skill_evals.pipeline.recording import build_report, record
from skill_evals.pipeline.recording_plan import plan_recording

host = Host(os.environ)
project = Project(host, {}, None, None, "--{}", False)
tree = project.base_tree(sys.argv[1])
base = Base(project.loader.load(tree), tree.commit, False)
agents, engine = project.connect()
plan = plan_gate(project.head, base, (), agents, False, False)
seen = {"first_jobs": Counter(job.work for run in engine.start(plan) for job in first_jobs(run))}

result, (run,) = run_gate(plan, engine)
regressed = [fixture.name for fixture in result.skills[0].fixtures if fixture.outcome == "regressed"]
seen["gate"] = {"exit_code": result.exit_code, "regressed": regressed, "calls": result.calls}
seen["evidence"] = {series: all(run.evidence["alpha"].series(series)) for series in (WITH, "base", "head")}

agents, engine = project.connect()
_, (run,) = record(plan_recording(project.head, tree, (), (), False, agents), engine, MODES)
seen["recorded"] = {detail.fixture: detail.status for detail in build_report(run, WITH, "2026-01-01").details}

host.close()
print(json.dumps(seen))
