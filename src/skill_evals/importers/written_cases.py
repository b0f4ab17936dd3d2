"""Reads one case of an `evals.json` or a trigger set, whichever syntax its file is in."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from skill_evals.domain.errors import Problem
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, canonical, parse_boolean, text_of
from skill_evals.fixtures.assertions import read_typed_pattern, refuse_curly_quotes
from skill_evals.fixtures.file import check_count
from skill_evals.fixtures.known_failures import read_reason
from skill_evals.importers import checks, reading
from skill_evals.importers.cases import Cases, ImportedCase, StrayCaseError, bare_name, case_name
from skill_evals.importers.entries import entries, first, holds_sentences, listed, misspelt, present
from skill_evals.importers.written_checks import checks_in, read_check, read_file_state, read_prohibition, read_sentence
from skill_evals.importers.written_inputs import FILE_KEYS, add_inputs, setup_steps

PROMPT_KEYS = ("prompt", "question", "task", "query", "text", "user_prompt", "user_message", "input", "request")
EXPECTED_KEYS = ("expected_output", "ground_truth")
_SPEAKS_OF_EXPECTED = re.compile(
    r"expect|ground.truth|\bgold|(reference|model|ideal|sample|example|correct|desired|target) (answer|output|result"
    r"|response|solution|text)|(with|to|matches) the reference|erwartet|attendu|esperad|ожидаем|预期|期望|期待|예상",
    re.IGNORECASE,
)
LABEL_KEYS = ("name", "eval_name", "id")
# Where one of these checks the answer, the expected text is only a summary of them and is not judged.
_MAIN_CHECK_KEYS = ("assertions", "expectations", "expected_behavior", "expected_behaviour")
_FURTHER_CHECK_KEYS = (
    "expected_behaviors",
    "expected_behaviours",
    "expected_chat_output",
    "success_criteria",
    "criteria",
    "rubric",
    "checks",
)
_FURTHER_PROHIBITION_KEYS = ("forbidden_behaviors", "forbidden_behaviours", "forbidden_behavior", "anti_patterns")
_PHRASE_KEYS = {"must_contain": "contains", "expect_marker": "contains", "must_not_contain": "not_contains"}
PATTERN_KEYS = {"expected_patterns": "matches", "forbidden_patterns": "not_matches"}
# Authors make up keys, such as `process_assertions` and `expected_steps`. These tell a check from a remark.
_LIST_OF_CHECKS = re.compile(
    r"(^|_)(assertions?|expectations?|checks?|checklist|criteria|criterion|rubrics?|^judge|graders)$"
)
_DEMAND = re.compile(r"(expect(s|ed)?|unexpected|must|should|forbid(den)?|prohibited|disallowed)(_|$)")
_REMARK = re.compile(r"(^|_)(notes?|comments?|reasons?|rationale|why|baseline|without_skill)(_|$)")
_FORBIDS = re.compile(r"(^|_)(not?|never|anti|avoid|unexpected|forbid(den)?|prohibited|disallowed|fail(ure)?)(_|$)")
_MENTION = re.compile(r"_(contains?|includes?|mentions?|keywords|phrases|terms)$")
_NEGATED = re.compile(r"\b(not?|never|avoids?|without)\b|n['’]t\b", re.IGNORECASE)
_FILE_STATE_KEY = "expected_repo_state"
CHECK_KEYS = (
    *_MAIN_CHECK_KEYS,
    *_FURTHER_CHECK_KEYS,
    *_FURTHER_PROHIBITION_KEYS,
    *_PHRASE_KEYS,
    *PATTERN_KEYS,
    "must_not",
    _FILE_STATE_KEY,
)
TRIGGER_KEYS = ("should_trigger", "should_activate", "expected_trigger", "expect_trigger", "expect_skill_activation")
_ACTIVATION_KEYS = ("skills_expected_to_activate", "expected_skills")
_ROUTING_KEYS = (*TRIGGER_KEYS, *_ACTIVATION_KEYS, "should_not_trigger", "expected_skill")
_TRIGGER_WORDS = {"trigger": True, "no_trigger": False, "not_trigger": False}
TURN_KEYS = ("turns", "messages", "conversation")
_MESSAGE_KEYS = (*PROMPT_KEYS, "content", "user", "message")
_KEYS_OFTEN_MISTYPED = (
    *_MAIN_CHECK_KEYS,
    *EXPECTED_KEYS,
    "prompt",
    "must_not",
    "should_trigger",
    "expected_skill",
    "known_failure",
)
_KNOWN_KEYS = {
    *_KEYS_OFTEN_MISTYPED,
    *LABEL_KEYS,
    *CHECK_KEYS,
    *_ROUTING_KEYS,
    *FILE_KEYS,
    "title",
    "description",
    "reason",
}


@dataclass(frozen=True)
class WrittenCase:
    """One case of a file, with what its list says: whether it fires, and why it is not to run.

    `under` holds the keys of the maps around that list, since a file may group its cases by skill. `shared` holds
    the lists of checks that stand outside the case, each with its key.
    """

    node: Node
    fires: bool | None = None
    set_aside: str = ""
    under: tuple[str, ...] = ()
    shared: tuple[tuple[str, Node], ...] = ()

    @property
    def prompt(self) -> Node | None:
        if isinstance(self.node.value, str):
            return None if self.node.is_null else self.node
        return first(present(self.node), *PROMPT_KEYS)

    @property
    def skill_names(self) -> list[str]:
        """The skills that the case says it is about."""
        items = listed(present(self.node), "skill_name", "skill", "skills", "expected_skill", *_ACTIVATION_KEYS)
        return [name for name in map(text_of, items) if name] + list(self.under)

    @property
    def is_about_routing(self) -> bool:
        keys = entries(self.node)
        return self.fires is not None or _trigger_word(keys) is not None or not keys.keys().isdisjoint(_ROUTING_KEYS)


def read_entries(found: list[WrittenCase], cases: Cases) -> None:
    """Add the cases of one file."""
    check_count([entry.node for entry in found])
    unread: dict[str, Node] = {}
    for number, entry in enumerate(map(_ungrouped, found), 1):
        if not cases.takes(entry.skill_names):
            continue
        label = text_of(first(present(entry.node), *LABEL_KEYS))
        with cases.case(case_name(label, text_of(entry.prompt), number), entry.node) as case:
            unread = _remarks(entry) | unread
            _read_case(entry, case, cases)
    for key, node in unread.items():
        message = f"the key {quoted(key)} holds sentences, and is not read"
        fix = "move what the agent needs to `prompt`, and what it must do to `assertions`"
        cases.problems.warn(node.file, node.key_line, message, fix)


def holds_cases(node: Node, found: list[WrittenCase]) -> bool:
    """Whether a node is one of the cases that were found, or a list that begins with one."""
    return any(entry.node is item for item in node.one_or_many()[:1] for entry in found)


def is_named_as_a_check(key: str) -> bool:
    """Whether a key that no dialect defines has the name of a check. One that begins with `_` is a comment."""
    if key in _KNOWN_KEYS or key.startswith("_") or _REMARK.search(key):
        return False
    return bool(_LIST_OF_CHECKS.search(key) or _DEMAND.match(key))


def is_list_of_checks(key: str) -> bool:
    """Whether a key that no dialect defines is named like `process_assertions` or `judge`."""
    return is_named_as_a_check(key) and bool(_LIST_OF_CHECKS.search(key))


def has_check_key(case: Node) -> bool:
    """Whether a map holds checks. A bare `expected` is not enough, since data sets and unit tests have one."""
    for key, node in present(case).items():
        if key in CHECK_KEYS:
            return True
        if is_list_of_checks(key) and (isinstance(node.value, list) or holds_sentences(node)):
            return True
    return False


def _other_keys(entry: WrittenCase) -> dict[str, Node]:
    """The keys of a case that no dialect defines."""
    keys = present(entry.node)
    others = {}
    for key, node in keys.items():
        is_read = (
            key in _KNOWN_KEYS
            or node is (entry.prompt or first(keys, *TURN_KEYS))
            or (key == "context" and _context(keys))
            or (key == "setup" and setup_steps(keys))
            or _trigger_word({key: node}) is not None
        )
        if not is_read and not key.startswith("_"):
            others[key] = node
    return others


def _typos(case: Node) -> dict[str, str]:
    known_here = [key for key in present(case) if key in _KNOWN_KEYS and key not in _KEYS_OFTEN_MISTYPED]
    return misspelt(case, (*_KEYS_OFTEN_MISTYPED, *known_here))


def _remarks(entry: WrittenCase) -> dict[str, Node]:
    """The keys that hold sentences and are taken for remarks."""
    others = _other_keys(entry)
    remarks = [key for key, node in others.items() if holds_sentences(node) and not is_named_as_a_check(key)]
    return {key: others[key] for key in remarks if key not in _typos(entry.node)}


def _add_other_checks(entry: WrittenCase, case: ImportedCase, cases: Cases) -> None:
    """Judge what stands under a key that is named like a check. Where that cannot be done, the check is named."""
    for key, node in _other_keys(entry).items():
        if is_named_as_a_check(key) and (holds_sentences(node) or _MENTION.search(key)):
            _add_other_list(key, node, case, cases)
        elif meant := _typos(entry.node).get(key):
            case.add_unread(key, node.error(f"the key {quoted(key)} is not read", f"did you mean `{meant}`?"))
        elif is_named_as_a_check(key):
            reason = f"the key {quoted(key)} is named like a check, and holds no sentence to judge"
            fix = f"write it as a sentence in `assertions`, or rename it to `_{key}`"
            case.add_unread(key, node.error(reason, fix))


def _add_other_list(key: str, node: Node, case: ImportedCase, cases: Cases) -> None:
    for item in checks_in(node):
        with case.check(item):
            case.add(_other_check(key, item, cases.own_names))


def _add_shared_checks(entry: WrittenCase, case: ImportedCase, cases: Cases) -> None:
    """Add the checks from outside the case. Those on the skill's answer do not hold where it must not load."""
    if _fires(entry, cases) is False:
        return
    for key, node in entry.shared:
        if key in CHECK_KEYS:
            _add_checks({key: node}, case, cases)
        else:
            _add_other_list(key, node, case, cases)


def _ungrouped(entry: WrittenCase) -> WrittenCase:
    """The case with the checks that it groups under a key of its own, such as `deterministic`, at its top."""
    if not isinstance(entry.node.value, dict):
        return entry
    keys = dict(entry.node.value)
    for group, node in _other_keys(entry).items():
        if group == "metadata" or _REMARK.search(group) or is_named_as_a_check(group):
            continue
        for key, inner in present(node).items():
            if key in (*CHECK_KEYS, *TRIGGER_KEYS) or is_named_as_a_check(key):
                keys[f"{group}_{key}" if key in keys else key] = inner
    return replace(entry, node=replace(entry.node, value=keys))


def _other_check(key: str, item: Node, skill_names: Collection[str]) -> Assertion:
    forbids = _FORBIDS.search(key)
    if _MENTION.search(key):
        verb = "does not mention" if forbids else "mentions"
        return Assertion("judge", f"The answer {verb} this: {read_sentence(item)}", line=item.line)
    # Authors write a negative check either way: "Pushes with force", or "Does not push with force".
    if forbids or ("negative" in key and not _NEGATED.search(read_sentence(item))):
        return read_prohibition(item, skill_names)
    if _LIST_OF_CHECKS.search(key):
        return read_check(item, skill_names)
    return Assertion("judge", f"{key.replace('_', ' ').capitalize()}: {read_sentence(item)}", line=item.line)


def _read_case(entry: WrittenCase, case: ImportedCase, cases: Cases) -> None:
    node = entry.node
    keys = present(node)
    case.known_failure = read_reason(keys.get("known_failure"), cases.problems)
    if entry.set_aside:
        case.known_failure = "its own file sets it aside"
        raise node.error(f"its file sets it aside, under `{entry.set_aside}`", "move it among the other cases")
    for typed in (node, *keys.values()):
        typed.check_whole(cases.problems, only_warn=True)
    _add_messages(entry, case, cases)
    _check_skill(entry, cases)
    _add_routing(entry, case, cases)
    _add_checks(keys, case, cases)
    _add_other_checks(entry, case, cases)
    _add_shared_checks(entry, case, cases)
    if not case.assertions and not case.unread:
        raise node.error("it has nothing to check", "add `assertions`, `expected_output` or `should_trigger`")
    add_inputs(case, keys)


def _check_skill(entry: WrittenCase, cases: Cases) -> None:
    """Raise StrayCaseError if the case is not known to be about the suite's skill."""
    for key in entry.under:
        if key in cases.others and not cases.is_own(key):
            message = f"it stands under another skill, {quoted(key)}"
            raise StrayCaseError(Problem(entry.node.file, entry.node.line, message, "move it to that skill's evals"))
    if cases.has_skill_for(entry.skill_names):
        return
    # A prompt that is to load no skill at all tests any of them.
    if entry.skill_names or _fires(entry, cases) is not False:
        fix = "add `skill` to the case, or `skill_name` to the file"
        raise StrayCaseError(Problem(entry.node.file, entry.node.line, "it names no skill that is here", fix))


def _add_messages(entry: WrittenCase, case: ImportedCase, cases: Cases) -> None:
    """Add the prompt or the turns, with the checks that stand in a turn."""
    keys = present(entry.node)
    if entry.prompt:
        case.prompt = entry.prompt.filled_text("the prompt").strip()
    elif conversation := first(keys, *TURN_KEYS):
        turns = conversation.one_or_many()
        case.add_turns(map(_message, turns))
        for number, turn in enumerate(turns, 1):
            with case.at_turn(number, turn):
                _add_checks(present(turn), case, cases)
            known = (*CHECK_KEYS, *EXPECTED_KEYS, *_MESSAGE_KEYS, *LABEL_KEYS, "role", "turn", "description")
            reading.add_unread_keys(case, present(turn), known)
    else:
        raise entry.node.error("it has no prompt", "add `prompt`")
    case.prompt = "\n\n".join([*_context(keys), case.prompt])


def _message(turn: Node) -> Node:
    keys = present(turn)
    message = first(keys, *_MESSAGE_KEYS) if keys else turn
    if message is None or "assistant" in keys or text_of(keys.get("role")).lower() not in ("", "user"):
        raise turn.error("its conversation holds more than the user's messages", "list only what the user says")
    return message


def _context(keys: dict[str, Node]) -> list[str]:
    """The paragraphs that go before the prompt. A `context` that is not all text belongs to some harness."""
    paragraphs = [text_of(item) for item in listed(keys, "context")]
    return paragraphs if all(paragraphs) else []


def _add_checks(keys: dict[str, Node], case: ImportedCase, cases: Cases) -> None:
    def add(read: Callable[[Node, Collection[str]], Assertion], *names: str) -> None:
        for item in (each for name in names if name in keys for each in checks_in(keys[name])):
            with case.check(item):
                for key in misspelt(item, ("known_failure",)):
                    message = f"the key {quoted(key)} is not read"
                    cases.problems.warn(item.file, item.line, message, "did you mean `known_failure`?")
                reason = read_reason(present(item).get("known_failure"), cases.problems)
                case.add(replace(_with_expected(read(item, cases.own_names), keys), known_failure=reason))

    earlier = len(case.assertions)
    add(read_check, *_MAIN_CHECK_KEYS)
    add(read_prohibition, "must_not")
    expected = first(keys, *EXPECTED_KEYS)
    if expected and all(each.type == "triggered" for each in case.assertions[earlier:]):
        with case.check():
            case.add(checks.agrees_with(expected.text("the expected text"), expected))
    add(read_check, *_FURTHER_CHECK_KEYS)
    add(read_prohibition, *_FURTHER_PROHIBITION_KEYS)
    add(read_file_state, _FILE_STATE_KEY)
    for key, kind in _PHRASE_KEYS.items():
        for item in listed(keys, key):
            with case.check(item):
                refuse_curly_quotes(item)
                case.add(Assertion(kind, item.filled_text(f"an entry of `{key}`"), line=item.line))
    for key, kind in PATTERN_KEYS.items():
        for item in listed(keys, key):
            with case.check(item):
                case.add(Assertion(kind, read_typed_pattern(item, f"an entry of `{key}`", kind), line=item.line))


def _with_expected(check: Assertion, keys: dict[str, Node]) -> Assertion:
    """Only a criterion that speaks of the expected output gets it, since it would sway the verdict on any other."""
    if check.type == "judge" and _SPEAKS_OF_EXPECTED.search(str(check.value)):
        return replace(check, expected=text_of(first(keys, *EXPECTED_KEYS)))
    return check


def _add_routing(entry: WrittenCase, case: ImportedCase, cases: Cases) -> None:
    keys = present(entry.node)
    fires = _fires(entry, cases)
    if fires is not None:
        case.add(Assertion("triggered", fires, line=entry.node.line))
    elif flag := first(keys, *TRIGGER_KEYS, "should_not_trigger"):
        with case.check():
            flag.boolean("whether the skill should load")
    if fires is False:
        _warn_of_unknown_skill(entry.node, cases)
    for item in listed(keys, *_ACTIVATION_KEYS):
        if not cases.is_own(text_of(item)):
            other = bare_name(text_of(item))
            case.add(Assertion("triggered", value=True, arguments=other, name=f"loads {other}", line=item.line))


def _warn_of_unknown_skill(case: Node, cases: Cases) -> None:
    """Warn of a name left over from a rename, which would turn the case into its opposite."""
    own = cases.skill.name
    for item in listed(present(case), "expected_skill"):
        name = text_of(item).lower().rpartition(":")[2]
        if name != "none" and name not in map(str.lower, cases.others):
            message = f"no skill here is named {quoted(name)}, so this case demands that {own} does not fire"
            cases.problems.warn(item.file, item.line, message, f"write `{own}` if it should, or null if not")


def _fires(entry: WrittenCase, cases: Cases) -> bool | None:
    """Whether a case demands that the skill fires, or None if it demands nothing."""
    if entry.fires is not None:
        return entry.fires
    keys = present(entry.node)
    if "should_trigger" in keys:
        return keys["should_trigger"].boolean("`should_trigger`")
    if "expected_skill" in entries(entry.node):
        names = [item.text("a skill's name") for item in listed(keys, "expected_skill", "acceptable_skills")]
        own = [cases.is_own(name) for name in names]
        # Where another skill would do as well, loading this one is neither right nor wrong.
        if any(own) and not all(own):
            return None
        return any(own)
    if any(cases.is_own(text_of(item)) for item in listed(keys, *_ACTIVATION_KEYS)):
        return True
    if (stays_out := parse_boolean(text_of(keys.get("should_not_trigger")))) is not None:
        return not stays_out
    if flag := first(keys, *TRIGGER_KEYS):
        return parse_boolean(text_of(flag))
    return _trigger_word(keys)


def _trigger_word(keys: dict[str, Node]) -> bool | None:
    word = canonical(text_of(first(keys, "expected", "expect")))
    return _TRIGGER_WORDS.get(word.removeprefix("should_"))
