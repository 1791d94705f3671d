"""The lines of a repository's config that name no program and no other file of settings.

Only whole lines of a known form pass, so it does not matter how Git reads the rest.
"""

import os
import re
from collections.abc import Iterator

Setting = tuple[str, str]  # A section's heading, and one of its lines.

_PLAIN = r"[\w./][\w./+@-]*"
_HARMLESS = {
    "core": r"(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks"
    r"|autocrlf|eol) = \w+",
    "extensions": r"(objectformat|refstorage) = \w+",
    "user": r"(name|email) = [\w .@+'()\[\]-]+",
    "(commit|tag)": "gpg[sS]ign = false",
    "init": f"default[bB]ranch = {_PLAIN}",
    "pull": "(rebase|ff) = (true|false|only)",
    "push": "default = (simple|current|upstream)|auto[sS]etup[rR]emote = (true|false)",
    f'remote "{_PLAIN}"': r"url = (ssh://\w|\w+@\w)[\w.:/@~+-]+"
    r"|url = (https?://|git://|file:///|/)([\w.:/@~+=,&'() -]|%20)+|fetch = [\w+*:/.-]+"
    "|tag[oO]pt = --no-tags",
    f'branch "{_PLAIN}"': f"(remote|merge) = {_PLAIN}",
}
_SHOWN = re.compile(
    r"\[(core|extensions)\]\s*\w+ *= *[\w./-]+"
    r'|\[(remote|branch) ".*"\]\s*(url|fetch|remote|merge|promisor|partialclonefilter) *=.*',
    re.IGNORECASE,
)
_SIGN_IN = re.compile(r"(?<=http://)[^/]*@|(?<=https://)[^/]*@|(?<=://)[^/]*:[^/]*@")


def harmless(config: str) -> str:
    return _text([each for each in _settings(config) if _is_harmless(each)])


def without_secrets(config: bytes) -> bytes:
    """What Git needs of a config that lies outside the Session's folders."""
    shown = [each for each in _settings(os.fsdecode(config)) if _SHOWN.fullmatch("".join(each))]
    return os.fsencode(_SIGN_IN.sub("", _text(shown)))


def carried_over(before: bytes, after: bytes, real: bytes) -> tuple[bytes, bool]:
    """`real` with a command's new remotes and its branches' upstreams, and whether that is all."""
    old, new, present = (list(_settings(os.fsdecode(each))) for each in (before, after, real))
    headings = {heading for heading, _ in present}

    def may_change(setting: Setting) -> bool:
        heading, _ = setting
        is_new_remote = heading.startswith("[remote ") and heading not in headings
        return (is_new_remote or heading.startswith("[branch ")) and _is_harmless(setting)

    # Models set a name out of habit. Their commits have one already, so that is not worth a word.
    # Nor is the filter that Git notes when it asks a remote for an object.
    changes = {
        (heading, line)
        for heading, line in set(old) ^ set(new)
        if heading != "[user]" and "partialclonefilter" not in line
    }
    allowed = set(filter(may_change, changes))
    removed, added = allowed.intersection(old), allowed.difference(old, present)
    if not removed and not added:
        return real, allowed == changes
    emptied = {heading for heading, _ in removed} - {each[0] for each in set(present) - removed}
    lines = _lines(os.fsdecode(real).rstrip("\n"))
    kept = "".join(
        f"{line}\n"
        for heading, line in lines
        if (heading, line) not in removed and heading not in emptied
    )
    # After an empty line, since the last one may end in a backslash.
    gap = "\n" * kept.endswith("\\\n")
    return os.fsencode(kept + gap + _text([e for e in new if e in added])), allowed == changes


def _lines(config: str) -> Iterator[Setting]:
    heading = ""
    for line in config.split("\n"):
        if line.lstrip().startswith("["):
            heading = line
        yield heading, line


def _settings(config: str) -> Iterator[Setting]:
    for heading, line in _lines(config):
        if line.strip() and (line != heading or not re.fullmatch(r"\[[^\]]*\]", line)):
            yield heading, line


def _is_harmless(setting: Setting) -> bool:
    heading, line = setting
    return any(
        re.fullmatch(rf"\[{section}\]", heading) and re.fullmatch(rf"\t({form})", line)
        for section, form in _HARMLESS.items()
    )


def _text(settings: list[Setting]) -> str:
    lines, last = [], None
    for heading, line in settings:
        lines += [line] if heading == last else [heading, line]
        last = heading
    return "".join(f"{line}\n" for line in lines)


def is_harmless(config: str) -> bool:
    return all(map(_is_harmless, _settings(config)))
