"""Finds secrets that we were never told of, with the rules of `detect-secrets`.

Only its patterns are used. They hold no state, and its verification, which calls the token's issuer, never runs.
Its rules on entropy are left out, since they take commit hashes and UUIDs for secrets.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

MASK = "***"

_PLUGINS = {
    "artifactory": "ArtifactoryDetector",
    "aws": "AWSKeyDetector",
    "azure_storage_key": "AzureStorageKeyDetector",
    "discord": "DiscordBotTokenDetector",
    "github_token": "GitHubTokenDetector",
    "gitlab_token": "GitLabTokenDetector",
    "jwt": "JwtTokenDetector",
    "mailchimp": "MailchimpDetector",
    "openai": "OpenAIDetector",
    "pypi_token": "PypiTokenDetector",
    "sendgrid": "SendGridDetector",
    "slack": "SlackDetector",
    "square_oauth": "SquareOAuthDetector",
    "stripe": "StripeDetector",
    "telegram_token": "TelegramBotTokenDetector",
    "twilio": "TwilioKeyDetector",
}
# What `detect-secrets` 1.5 has no rule for: newer tokens, and credentials in a command line or a header.
_OTHER_TOKENS = r"(?<![A-Za-z0-9])(?:github_pat_|sk-|npm_|hf_|AIza|xox[a-z]-|xapp-)(?=[\w-]{0,80}[A-Za-z0-9]{16})"
_OTHER_LABELS = ("token", "access_?key", "secret_?key", "(?<![a-z])pass(?:phrase)?")
_CREDENTIAL = re.compile(
    r"://[^\s/:@]{0,200}:([^\s/@\"`<>]{1,500})@"
    r"|\bcurl\b[^\n]{0,500}? (?:-[a-zA-Z]{0,5}u ?|--user[ =])[\\\"']{0,2}[^\s:]{0,200}:([^\s\\\"'`]+)"
    r"|(?:\b[Bb]earer|uthorization\W{1,6}(?:[Bb]asic|[Tt]oken)) +(?=[a-z]*[A-Z\d_.=-]\w)([\w.~+/=-]{12,})"
)

# Only what these find goes to the scanner, so that an ordinary answer neither loads it nor waits for it.
_LONG_WORD = re.compile(r"[\w.:+/=-]{20,2000}", re.ASCII)
_PLAIN_PATH = re.compile(r"[a-z0-9]{0,12}(?:[./_-][a-z0-9]{0,12})*\.[a-z]{2,4}")
_LABEL_HINT = re.compile("key|pass|pwd|secret|token|contrase")

_ESCAPED_SPACE = re.compile(r"\\[nrt]|\\u001b\[[0-9;]*m|\x1b\[[0-9;]*m")
_REST_OF_TOKEN = re.compile(r"[\w-]*")
_KEY_BLOCK = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?:(?!-----)[^\"`<>]){0,20000})(-----END )?")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{20,}=*")
# A variable, a template, a path or a word that stands in for the secret.
_PLACEHOLDER = re.compile(
    r"\$[{(]|\$[A-Za-z_]+$|\$[A-Z0-9_]+$|[<{]|%\(|%\w+%?$|[*.…]+$|[(\[][A-Za-z _-]*(?:[()\[\]]|$)"
    r"|[~.]*/[a-z._-]+(?:/|$)"
    r"|(?i:your[_-]|example|change_?me|xxx|(?:pass(?:word)?|secret|token|true|false|null|none)$)"
)
_CODE = re.compile(r"[A-Za-z_][\w.]*[(\[](?:$|.*[)\]]$)")
_SHORTEST_VALUE = 6
_LONGEST_WORD = 11
_CONTEXT_CHARACTERS = 4


def find_secrets(text: str, *, wary: bool = False) -> dict[str, str]:
    """What to replace, and with what. With `wary`, a plain word counts too after a label such as `password:`."""
    found = dict.fromkeys(_private_keys(text), MASK)
    text = _ESCAPED_SPACE.sub("\n", text)
    for word in set(_LONG_WORD.findall(text)):
        if not _PLAIN_PATH.fullmatch(word):
            found |= dict.fromkeys(_tokens(word), MASK)
    matches = list(_CREDENTIAL.finditer(text))
    if _LABEL_HINT.search(text.lower()):
        matches += [match for match in _labelled_pattern().finditer(text) if _is_secret(match, wary=wary)]
    for match in matches:
        found |= _masking(match)
    return found


def _masking(match: re.Match[str]) -> dict[str, str]:
    """Masks the value in a match's last group. One that is also a word, as `postgres` is, is masked only there."""
    assert match.lastindex is not None
    value = match[match.lastindex]
    if _PLACEHOLDER.match(value):
        return {}
    if len(value) > _LONGEST_WORD or _looks_random(value):
        return {value: MASK}
    before = match.string[match.start() : match.start(match.lastindex)][-_CONTEXT_CHARACTERS:]
    return {before + value: before + MASK}


def _looks_random(value: str) -> bool:
    return len(value) >= _SHORTEST_VALUE and any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def _private_keys(text: str) -> Iterator[str]:
    for body, end in _KEY_BLOCK.findall(text):
        lines = _KEY_LINE.findall(_ESCAPED_SPACE.sub("\n", body))
        yield from lines
        if lines and end:
            yield body.strip()


def _tokens(word: str) -> Iterator[str]:
    for pattern in _token_patterns():
        for match in pattern.finditer(word):
            # A rule stops once it is sure, which can be before the token ends.
            rest = _REST_OF_TOKEN.match(word, match.end())
            assert rest is not None
            token = (match[0] + rest[0]).lstrip("=:")
            if len(token) >= 20:
                yield token


def _is_secret(labelled: re.Match[str], *, wary: bool) -> bool:
    if _CODE.match(labelled["bare"] or ""):
        return False
    if labelled["label"].isupper() and labelled["sign"] == "=":
        return True
    value = labelled["quoted"] or labelled["bare"]
    return _looks_random(value) or (wary and len(value) >= _SHORTEST_VALUE)


@cache
def _token_patterns() -> list[re.Pattern[str]]:
    patterns = [re.compile(_OTHER_TOKENS)]
    for module, detector in _PLUGINS.items():
        patterns += getattr(import_module(f"detect_secrets.plugins.{module}"), detector).denylist
    return patterns


@cache
def _labelled_pattern() -> re.Pattern[str]:
    """The scanner's labels. Its own patterns for them find one value on a line, and take the rest of that line."""
    from detect_secrets.plugins.keyword import DENYLIST

    labels = "|".join([*DENYLIST, *_OTHER_LABELS]).replace("_?", "[_-]?")
    return re.compile(
        rf"(?P<flag>--)?(?P<label>{labels})[\\\"']{{0,2}}(?P<sign> {{0,20}}(?:=>|:=|[=:]) {{0,20}}|(?(flag) |(?!)))"
        r"(?:\\?[\"'](?P<quoted>[^\n\\\"'`]{1,500})\\?[\"']|[\\\"']{0,2}(?P<bare>[^\s\\\"'`,;]{1,2000}(?<!\.)))",
        re.IGNORECASE,
    )
