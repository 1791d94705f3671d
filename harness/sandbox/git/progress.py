"""The files in which Git keeps a merge, a rebase, a cherry-pick or a bisection that is under way.

Git obeys them on `--continue`, so each may hold only what names no program and no path.
"""

import re

FOLDERS = ("rebase-merge", "sequencer", "refs/bisect", "refs/rewritten")

_TEXT = r".*"
_OID = r"[0-9a-f]{40}"
_BRANCH = r"refs/heads/[^\s]+"
_COMMANDS = "pick|reword|edit|squash|fixup|break|drop|label|reset|merge|revert|noop|[prefsbdltm]"
_STEP = rf"[ \t]*(#.*|({_COMMANDS})([ \t].*)?|(update-ref|u) {_BRANCH} *)"
_STRATEGY = "(ort|recursive|resolve|octopus|ours|subtree)"
_SWITCHES = "no-commit|edit|signoff|record-origin|allow-[a-z-]+|[a-z]+-redundant-commits|mainline"
# A file's name, and the form of each of its lines.
_FORMS = {
    "(ORIG|MERGE|CHERRY_PICK|REVERT|REBASE|BISECT)_HEAD|AUTO_MERGE|MERGE_AUTOSTASH": _OID,
    "(MERGE|SQUASH)_MSG|MERGE_MODE|BISECT_LOG": _TEXT,
    "FETCH_HEAD": rf"{_OID}\t.*",
    "BISECT_(START|TERMS|NAMES|EXPECTED_REV|ANCESTORS_OK|FIRST_PARENT)": r"\w[\w./+@-]*",
    r"refs/(bisect|rewritten)/[\w-][\w.-]*": _OID,
    "sequencer/(head|abort-safety)": _OID,
    "sequencer/todo|rebase-merge/(git-rebase-todo(.backup)?|done)": _STEP,
    "sequencer/opts": rf"\[options\]|\t(({_SWITCHES}|default-msg-cleanup) = \w+"
    rf"|strategy = {_STRATEGY}|strategy-option = [\w=%-]+)",
    "rebase-merge/(onto|orig-head|amend|autostash|squash-onto|stopped-sha)": _OID,
    "rebase-merge/rewritten-(list|pending)": f"{_OID}( {_OID})?",
    "rebase-merge/head-name": f"{_BRANCH}|detached HEAD",
    "rebase-merge/update-refs": f"{_BRANCH}|{_OID}",
    "rebase-merge/refs-to-delete": r"refs/rewritten/[\w-][\w.-]*",
    "rebase-merge/strategy": _STRATEGY,
    "rebase-merge/strategy_opts": r"""[\w =%'"-]*""",
    "rebase-merge/author-script": r"GIT_AUTHOR_(NAME|EMAIL|DATE)='([^']|'\\['!]')*'",
    "rebase-merge/(message(-squash|-fixup)?|current-fixups|patch)": _TEXT,
    "rebase-merge/(msgnum|end|interactive|quiet|verbose|signoff|cdate_is_adate|ignore_date"
    "|(drop|keep)_redundant_commits|(no-)?reschedule-failed-exec|allow_rerere_autoupdate)": (
        r"[\w-]*"
    ),
}
_NAMES = re.compile("|".join(_FORMS))


def is_known(name: str) -> bool:
    return _NAMES.fullmatch(name) is not None


def harmless(name: str, content: bytes, before: bytes = b"") -> bytes | None:
    """Its lines of the right form, and those that it had `before`. None if it must go whole."""
    form = next((form for names, form in _FORMS.items() if re.fullmatch(names, name)), None)
    if form is None:
        return None
    fits, old = re.compile(form.encode()).fullmatch, set(before.split(b"\n"))
    lines = content.split(b"\n")
    kept = [line for line in lines if not line or line in old or fits(line)]
    return b"\n".join(kept) if kept == lines or form == _STEP else None
