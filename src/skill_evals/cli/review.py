"""`skill-evals review`."""

import sys

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import format_option, setting_options
from skill_evals.cli.output import show_left_aside
from skill_evals.domain.errors import ExitCode
from skill_evals.engine.project import Project
from skill_evals.render.wording import usage
from skill_evals.review import text
from skill_evals.review.scoring import score_judges
from skill_evals.review.session import Session
from skill_evals.review.suites import Chosen, choose, unused_labels

_SETTINGS = (
    *("provider", "model", "base_url", "judge_provider", "judge_model", "judge_base_url", "profile"),
    *("max_calls", "max_cost", "concurrency", "fresh", "cache_dir", "skills_dirs"),
)
_REPLIES = ("yes", "no", "skip", "quit")


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@click.option("--score", is_flag=True, help="Ask the judge about the labelled answers, and count its errors.")
@format_option("How --score prints.")
@setting_options(_SETTINGS)
@click.pass_obj
def review(host: Host, /, *, skills: tuple[str, ...], score: bool, layout: str, **flags: str | bool | None) -> int:
    """Label stored answers yourself, to find out whether the judge can be believed."""
    if layout != "text" and not score:
        raise click.UsageError("--format is for --score")
    project = Project(host, flags)
    chosen = choose(project, project.from_root(skills))
    show_left_aside(host, chosen.outline)
    files = {label.file for version in chosen.versions for label in version.suite.labels}
    unused = (
        {problem for version in chosen.versions for problem in unused_labels(project, version.suite)}
        if score
        else set()
    )
    project.warn(str(each) for each in project.head.problems if each.file in files and each not in unused)
    if not chosen.versions and not chosen.outline.problems:
        host.console.note(text.NO_JUDGE)
    code = _show_scores(host, project, chosen, layout) if score else _ask(host, Session(project, chosen))
    return code or (ExitCode.BAD_INPUT if chosen.outline.problems else ExitCode.PASSED)


def _show_scores(host: Host, project: Project, chosen: Chosen, layout: str) -> int:
    scores, result = score_judges(project, chosen)
    if layout == "json":
        host.console.verbatim(text.dump_scores(scores, result.calls))
        host.console.note(usage(result))
        if halt := chosen.engine.caller.meter.halt:
            host.console.stopped(halt)
    else:
        host.console.show([*(line for suite in scores for line in (*text.score_lines(suite), "")), usage(result)])
    return ExitCode.NOT_EVALUATED if any(suite.score.undecided for suite in scores) else ExitCode.PASSED


def _ask(host: Host, session: Session) -> int:
    try:
        while suite := session.next_suite():
            question = suite.queue.best()
            host.console.show(text.question_lines(suite, question))
            reply = _reply(host)
            if reply == "quit":
                break
            if reply == "skip":
                suite.queue.skip(question)
            else:
                session.label(suite, question, meets=reply == "yes")
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    finally:
        host.console.show(["", *text.closing_lines(session.suites)])
    return ExitCode.PASSED


def _reply(host: Host) -> str:
    """One of the replies: a key on a terminal, and else a line. The end of the input quits."""
    while True:
        host.console.show([text.KEYS])
        try:
            typed = click.getchar() if sys.stdin.isatty() else input()
        except EOFError:
            return "quit"
        except UnicodeDecodeError:
            continue
        for reply in _REPLIES:
            if typed.strip().lower() in (reply, reply[0]):
                return reply
