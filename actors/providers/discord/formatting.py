"""Markdown as Discord's own kind of it."""

import re

from actors.providers.markup import Dialect, Style, utf16_length

_MARKUP = re.compile(r"[\\*_~`|\[]|<(?=[@#:/]|[at]:)|^[>#]|^-(?=#)", re.MULTILINE)


def _escape(text: str) -> str:
    """`@everyone` can stay: every send tells Discord to ping nobody."""
    return _MARKUP.sub(r"\\\g<0>", text)


def _verbatim(text: str) -> str:
    return text


def _part_backticks(code: str) -> str:
    """Nothing is escaped in code, so a zero-width space keeps a run of them from ending it."""
    return re.sub("`(?=`)", "`\u200b", code)


def _code(code: str) -> Style:
    return Style("`` ", " ``", _part_backticks) if "`" in code else Style("`", "`", _verbatim)


DIALECT = Dialect(
    limit=2000,
    length=utf16_length,
    escape=_escape,
    bold=Style("**", "**"),
    italic=Style("*", "*"),
    strike=Style("~~", "~~"),
    quote=Style("> "),
    code=_code,
    code_block=lambda language, code: Style(f"```{language}\n", "\n```", _part_backticks),
    link=lambda url: Style("[", f"](<{url}>)"),
    address=Style(escape=_verbatim),
)
