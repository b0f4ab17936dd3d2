"""Runs actionlint, zizmor and the schemas on action.yml and on every workflow that we ship, show or write."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from skill_evals.init.command import WorkflowInputs, render_workflow
from skill_evals.settings.providers import PROVIDERS
from skill_evals.settings.values import Settings

ROOT = Path(__file__).parent.parent
TOOLS = Path(sys.executable).parent
# actionlint 1.7.12 is older than this permission.
_UNKNOWN_TO_ACTIONLINT = 'unknown permission scope "copilot-requests"'


def workflows():
    """A label and the text of every workflow to lint."""
    for folder in (".github/workflows", "examples/workflows"):
        for file in (ROOT / folder).iterdir():
            yield f"{file.parent.parent.name}-{file.stem}", file.read_text()
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        blocks = re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        for index, text in enumerate(blocks):
            if "uses:" in text:
                yield f"{page.stem}-{index}", text
    for name in ("", *PROVIDERS):
        yield f"init-{name}", render_workflow(Settings(provider=name), WorkflowInputs(provider=name, max_calls=2000))


def main():
    with tempfile.TemporaryDirectory() as name:
        project = Path(name)
        folder = project / ".github/workflows"
        folder.mkdir(parents=True)
        subprocess.run(["git", "init", "-q", project], check=True)
        for file in ("action.yml", "Dockerfile"):
            shutil.copy(ROOT / file, project)
        texts = {folder / f"{label.strip('.')}.yml": text for label, text in workflows()}
        for file, text in texts.items():
            file.write_text(text)
        schema = [TOOLS / "check-jsonschema", "--builtin-schema"]
        commands = [
            [TOOLS / "zizmor", "--offline", "--quiet", "."],
            [*schema, "vendor.github-actions", "action.yml"],
            [*schema, "vendor.github-workflows", *texts],
            [*schema, "vendor.gitlab-ci", ROOT / "examples/gitlab-ci.yml"],
        ]
        codes = [subprocess.run(command, cwd=project).returncode for command in commands]
        # As a local action, so that actionlint checks each input and output against action.yml.
        for file, text in texts.items():
            file.write_text(text.replace("org/skill-evals@v1", "./"))
        codes.append(subprocess.run(["actionlint", "-ignore", _UNKNOWN_TO_ACTIONLINT], cwd=project).returncode)
        print(f"Linted action.yml and {len(texts)} workflows.")
        sys.exit(any(codes))


if __name__ == "__main__":
    main()
