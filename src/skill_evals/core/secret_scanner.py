"""Finds secrets that we were never told of, with the rules of `detect-secrets`.

Only its patterns are used. They hold no state, and its verification, which calls the token's issuer, never runs.
Its rules on entropy are left out, since they take commit hashes and UUIDs for secrets.
"""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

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
_LABEL_HINT = re.compile("key|pass|pwd|secret|token|contrase")

_ESCAPED_SPACE = re.compile(r"\\[nrt]|\\u001b\[[0-9;]*m|\x1b\[[0-9;]*m")
_REST_OF_TOKEN = re.compile(r"[\w-]*")
_KEY_BLOCK = re.compile(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----((?:(?!-----)[^\"`<>]){0,20000})(-----END )?")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{20,}=*")
_PLACEHOLDER = re.compile(
    r"[$<{%*(\[/~.]|(?:your|my)[_-]|example|change_?me|xxx|(?:pass(?:word)?|secret|token|true|false|null|none)$",
    re.IGNORECASE,
)
_SHORTEST_VALUE = 6


def find_secrets(text: str, *, wary: bool = False) -> set[str]:
    """The secrets in a text. With `wary`, a plain word counts too if it follows a label such as `password:`."""
    found = set(_private_keys(text))
    text = _ESCAPED_SPACE.sub("\n", text)
    for word in set(_LONG_WORD.findall(text)):
        found.update(_tokens(word))
    values = ["".join(groups) for groups in _CREDENTIAL.findall(text)]
    if _LABEL_HINT.search(text.lower()):
        values += _labelled_values(text, wary=wary)
    return found | {value for value in values if not _PLACEHOLDER.match(value)}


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


def _labelled_values(text: str, *, wary: bool) -> Iterator[str]:
    for match in _labelled_pattern().finditer(text):
        value = (match["quoted"] or match["bare"]).rstrip(".")
        is_variable = match["label"].isupper() and match["sign"] == "="
        is_random = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
        is_code = bool(match["bare"]) and re.match(r"[A-Za-z_][\w.]*[(\[]", value) is not None
        if len(value) >= _SHORTEST_VALUE and not is_code and (wary or is_variable or is_random):
            yield value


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
        rf"(?P<flag>--)?(?P<label>{labels})[\\\"']{{0,2}}(?P<sign> ?(?:=>|:=|[=:]) ?|(?(flag) |(?!)))"
        r"(?:\\?[\"'](?P<quoted>[^\n\\\"'`]{1,500})\\?[\"']|[\\\"']{0,2}(?P<bare>[^\s\\\"'`,;]{1,2000}))",
        re.IGNORECASE,
    )
