"""A user's repository with real git, and the CLI run in it as a user would."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.in_process import run_in_process

ROOT = Path(__file__).parent.parent
KEY = "sk-test-0123456789abcdef"
GOOD, BAD = "feat: done", "whatever"
FIRES, SILENT = {"type": "triggered", "value": True}, {"type": "triggered", "value": False}
STARTS = {"type": "starts_with", "value": "feat"}
NAMES = ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot")


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err


def trial_count(detail):
    """The trials of a fixture in a report: those with their answers, and those that are only tallied."""
    return len(detail["trials"]) + len(detail.get("repeats", {}).get("statuses", ""))


def fixture(name, *assertions, word="commit", **more):
    return {"name": name, "prompt": f"{word} for {name}", "assertions": list(assertions or (FIRES, STARTS)), **more}


class Repo:
    def __init__(self, root, home, model_url=None, *, own_process=False):
        self.root = root
        self.own_process = own_process
        self.python = sys.executable
        root.mkdir(parents=True, exist_ok=True)
        home.mkdir(exist_ok=True)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "test", f"GIT_{role}_EMAIL": "test@example.invalid"}
        if model_url:
            self.env |= {"SKILL_EVALS_BASE_URL": model_url, "SKILL_EVALS_API_KEY": KEY}

    def git(self, *arguments, **env):
        done = subprocess.run(
            ["git", "-c", "safe.directory=*", "-c", "maintenance.auto=false", *map(str, arguments)],
            cwd=self.root,
            env=self.env | env,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, **env):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "change", **env)
        return self.git("rev-parse", "HEAD")

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict | list):
            as_json = path.endswith(".json")
            content = (
                json.dumps(content, indent=1)
                if as_json
                else yaml.safe_dump(content, sort_keys=False, allow_unicode=True)
            )
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, path):
        return (self.root / path).read_text()

    def config(self, **settings):
        self.write("evals/config.yml", {"provider": "openai", "model": "m1", **settings})

    def skill(self, name="committer", body=f"SAY {GOOD}", word="commit", folder=".agents/skills"):
        self.write(f"{folder}/{name}/SKILL.md", f"---\nname: {name}\ndescription: Use for {word}.\n---\n{body}\n")

    def suite(self, name="committer", fixtures=None, word="commit", **settings):
        fixtures = [fixture(each, word=word) for each in NAMES] if fixtures is None else fixtures
        # Through JSON, so that shared assertions do not become YAML aliases.
        self.write(f"evals/{name}/fixtures.yml", json.loads(json.dumps({**settings, "fixtures": fixtures})))

    def fill(self):
        """Writes one working skill with six fixtures."""
        self.config()
        self.skill()
        self.suite()

    def break_fixture(self, name="alpha", say=BAD):
        self.skill(body=f"ON {name} SAY {say}\nSAY {GOOD}")

    def record_baseline(self, *flags):
        """Commits the skills and their reports on main, and starts a branch with an empty cache."""
        self.cli("run", "--cache-dir", self.root.parent / "author-cache", *flags, expect=0)
        # A checkout of the baseline would not hold the page that `run` wrote.
        shutil.rmtree(self.root / ".skill-evals", ignore_errors=True)
        self.start_branch()

    def start_branch(self):
        self.base = self.commit()
        self.git("checkout", "-q", "-B", "change")

    def _environ(self, env):
        return {key: str(value) for key, value in (self.env | (env or {})).items() if value is not None}

    def _popen_arguments(self, arguments, env, cwd):
        command = [self.python, "-I", "-m", "skill_evals", *map(str, arguments)]
        return {"args": command, "cwd": cwd or self.root, "env": self._environ(env), "text": True}

    def start(self, *arguments, env=None):
        """Starts a command in a process of its own, for a test that signals it."""
        return subprocess.Popen(
            **self._popen_arguments(arguments, env, None), stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )

    def cli(self, *arguments, expect=None, env=None, cwd=None, timeout=120, **options):
        """Runs a command. It gets its own process with `own_process`, another `python` or options for `subprocess`."""
        if self.own_process or self.python != sys.executable or options:
            done = subprocess.run(
                **self._popen_arguments(arguments, env, cwd), capture_output=True, timeout=timeout, **options
            )
            ran = Ran(done.returncode, done.stdout, done.stderr)
        else:
            ran = Ran(*run_in_process(list(map(str, arguments)), self._environ(env), cwd or self.root, timeout))
        assert "Traceback" not in ran.text and KEY not in ran.text, ran.text
        assert expect is None or ran.code == expect, f"exit {ran.code}\n{ran.text}"
        return ran

    def report_file(self, mode="with", suite="committer"):
        return sorted(self.root.glob(f"evals/{suite}/results/*-{mode}-skill.json"))[-1]

    def report(self, mode="with", suite="committer"):
        return json.loads(self.report_file(mode, suite).read_text())

    def first_trial(self):
        return self.report()["details"][0]["trials"][0]

    def gate_report(self):
        return json.loads(next(self.root.glob(".skill-evals/out/reports/committer/*-with-skill.json")).read_text())

    def statuses(self, mode="with", suite="committer"):
        return {detail["fixture"]: detail["status"] for detail in self.report(mode, suite)["details"]}

    @property
    def summary(self):
        return json.loads(self.read(".skill-evals/out/summary.json"))

    @property
    def only_skill(self):
        (skill,) = self.summary["skills"]
        return skill

    @property
    def comment(self):
        return self.read(".skill-evals/out/comment.md")
