"""Takes a key or a private header's value out of what a server said."""

import re
from collections.abc import Collection
from urllib.parse import quote

_HIDDEN = "[hidden]"
_TELLING = 10  # So many characters in a row are taken for a quote, and not for chance.
_WORD = re.compile(r"[A-Za-z0-9_+/=*•…-]+(?:\.+[A-Za-z0-9_+/=*•…-]+)*")
_MASK = re.compile(r"[*•…]+|\.{2,}|[xX]{4,}")


def redacted(text: str, secrets: Collection[str]) -> str:
    """Servers quote a key whole, cut short, or by its two ends: `sk-ab***wxyz`."""
    if not secrets:
        return text
    forms = {form for secret in secrets for form in (secret, quote(secret, safe=""))}
    whole = "|".join(
        re.escape(form) if len(form) >= _TELLING else rf"(?<!\w){re.escape(form)}(?!\w)"
        for form in sorted(forms, key=len, reverse=True)
    )
    runs = {run for secret in secrets for run in _runs(secret)}

    def shown(word: re.Match[str]) -> str:
        quotes = not runs.isdisjoint(_runs(word[0])) or _has_an_end(word[0], secrets)
        return _HIDDEN if quotes else word[0]

    return _HIDDEN.join(_WORD.sub(shown, part) for part in re.split(whole, text))


def _runs(text: str) -> set[str]:
    return {text[start : start + _TELLING] for start in range(len(text) - _TELLING + 1)}


def _has_an_end(word: str, secrets: Collection[str]) -> bool:
    """An ordinary word that a secret happens to begin or end with stays."""
    return not word.isalpha() and any(
        len(piece) >= 4 and (secret.startswith(piece) or secret.endswith(piece))
        for piece in _MASK.split(word)
        for secret in secrets
    )
