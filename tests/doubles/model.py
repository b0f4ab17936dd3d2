"""A scripted model. It is a test double: its scores say nothing about any real one.

By default it loads the skill whose description says `Use for WORD.` with the longest WORD in the prompt,
then obeys the body: `ON word SAY text` for a prompt with that word, else `SAY text`.
"""

import json
import re
from dataclasses import dataclass
from functools import cached_property

from tests.doubles import wire
from tests.doubles.http import LoopbackServer, Raw
from tests.doubles.wire import Call, Say

UNAIDED = "I would rather ramble."


def _text(content):
    if isinstance(content, list):
        return "\n".join(part.get("text", "") for part in content if "text" in part)
    return content or ""


@dataclass
class Seen:
    """One request, whatever its wire format."""

    api: str
    path: str
    headers: dict
    body: dict
    reply: dict | None = None

    @cached_property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def turns(self):
        return self.body.get("messages") or self.body.get("input") or []

    @property
    def system(self):
        own = [_text(turn["content"]) for turn in self.turns if turn.get("role") in ("system", "developer")]
        return "\n".join([_text(self.body.get("system")), self.body.get("instructions") or "", *own])

    @property
    def user_texts(self):
        return [text for turn in self.turns if turn.get("role") == "user" and (text := _text(turn["content"]))]

    @property
    def prompt(self):
        return self.user_texts[-1]

    @property
    def results(self):
        found = []
        for turn in self.turns:
            if turn.get("role") == "tool":
                found.append(_text(turn["content"]))
            elif turn.get("type") == "function_call_output":
                found.append(_text(turn["output"]))
            elif isinstance(turn.get("content"), list):
                found += [_text(part["content"]) for part in turn["content"] if part["type"] == "tool_result"]
        return found

    @property
    def tools(self):
        return [tool.get("function", tool).get("name") for tool in self.body.get("tools", [])]

    @property
    def is_judge(self):
        return self.prompt.startswith("You are a judge.")

    @property
    def is_numbered(self):
        return "\nCriteria:\n" in self.prompt

    @property
    def criteria(self):
        """The first line of each criterion that a judge is asked about."""
        return re.findall(r"^\d+\. (.*)" if self.is_numbered else r"^Criterion: (.*)", self.prompt, re.MULTILINE)


def _pick(catalog, prompt):
    skills = re.findall(r"^- (\S+): .*Use for ([^.]+)\.", catalog, re.MULTILINE)
    fitting = [(len(word), name) for name, word in skills if word in prompt]
    return max(fitting)[1] if fitting else None


def follow(instructions, prompt):
    for word, text in re.findall(r"^ON (\S+) SAY (.*)", instructions, re.MULTILINE):
        if word in prompt:
            return Say(text.replace("\\n", "\n"))
    found = re.search(r"^SAY (.*)", instructions, re.MULTILINE)
    return Say(found[1].replace("\\n", "\n") if found else UNAIDED)


def verdicts(seen, meets=lambda criterion, answer: re.search(r"(\w+)\W*$", criterion)[1] in answer):
    """The judge's reply, in the form that was asked for. By default a criterion's last word must be in the answer."""
    answer = json.JSONDecoder().raw_decode(seen.prompt, seen.prompt.index("{"))[0]["answer"]
    found = [
        {"reason": f"It says {answer!r}.", "verdict": "yes" if meets(criterion, answer) else "no"}
        for criterion in seen.criteria
    ]
    if not seen.is_numbered:
        return Say(json.dumps(found[0]))
    return Say(json.dumps({"verdicts": [{"n": n, **each} for n, each in enumerate(found, 1)]}))


def obedient(seen):
    if seen.is_judge:
        return verdicts(seen)
    if seen.prompt.endswith("Which skill fits?"):
        catalog, _, request = seen.prompt.partition("Request:")
        return Say(_pick(catalog, request) or "none")
    if not seen.results and "skill" in seen.tools and (name := _pick(seen.system, seen.prompt)):
        return Call("skill", {"name": name})
    return follow("\n".join([seen.system, *seen.results]), seen.prompt)


class ModelServer(LoopbackServer):
    def __init__(self, brain=obedient, port=0):
        super().__init__(port)
        # The name that a reply gives for the model that was asked for.
        self.names = lambda asked: f"{asked}-0101"
        self.url = f"{self.origin}/v1"
        self.brain = brain
        self.requests = []
        self.log = []

    def respond(self, method, path, headers, body):
        api = path.partition("?")[0].rpartition("/")[2]
        if method != "POST" or api not in wire.FORMATS:
            return Raw(404, {"error": {"message": "no such route"}})
        seen = Seen(api, path, headers, body)
        self.requests.append(seen)
        self.log.append(seen)
        turn = self.brain(seen)
        if isinstance(turn, Raw):
            return turn
        seen.reply = wire.FORMATS[api](turn, self.names(body.get("model")))
        if body.get("stream"):
            return Raw(200, wire.stream(api, seen.reply), {"Content-Type": "text/event-stream"})
        return Raw(200, seen.reply)

    def take(self):
        """The requests since the last call."""
        taken, self.requests = self.requests, []
        return taken
