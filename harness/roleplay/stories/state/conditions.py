"""The condition language of rules and lore.

    either  = both {"||" both}          compared = unary [("==" | "!=" | "<" | …) unary]
    both    = compared {"&&" compared}  unary    = "!" unary | "(" either ")" | scalar | lookup
    lookup  = ("state" | "exists") "(" string "," string ")"

It has no loops, and its length and nesting are bounded. Any error makes a condition false.
"""

import operator
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec

from harness.roleplay.stories.state import pointers
from harness.roleplay.stories.state.faults import Invalid
from harness.roleplay.stories.state.records import State

MAX_CHARACTERS = 1000
MAX_NESTING = 16

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|[-\w.+]+|&&|\|\||[=!<>]=|\S""")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

_Term = Callable[[State], Any]


def holds(condition: str, state: State) -> bool:
    try:
        return _truth(parse(condition)(state))
    except Invalid:
        return False


@lru_cache(maxsize=1024)
def parse(condition: str) -> _Term:
    if len(condition) > MAX_CHARACTERS:
        raise Invalid(f"A condition has at most {MAX_CHARACTERS:,} characters.")
    parser = _Parser(_TOKEN.findall(condition))
    term = parser.either(0)
    parser.expect("")
    return term


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens[::-1]

    def either(self, depth: int) -> _Term:
        terms = [self._both(depth)]
        while self._skip("||"):
            terms.append(self._both(depth))
        return _joined(any, terms)

    def expect(self, wanted: str) -> None:
        if (token := self._take()) != wanted:
            raise Invalid(f"Expected {wanted or 'the end'}, but found {token or 'the end'}.")

    def _both(self, depth: int) -> _Term:
        terms = [self._compared(depth)]
        while self._skip("&&"):
            terms.append(self._compared(depth))
        return _joined(all, terms)

    def _compared(self, depth: int) -> _Term:
        left = self._unary(depth)
        if not (sign := self._skip("==", "!=", *_ORDERS)):
            return left
        right = self._unary(depth)
        return lambda state: _compare(left(state), sign, right(state))

    def _unary(self, depth: int) -> _Term:
        if depth > MAX_NESTING:
            raise Invalid(f"A condition nests at most {MAX_NESTING} deep.")
        if self._skip("!"):
            negated = self._unary(depth + 1)
            return lambda state: not _truth(negated(state))
        if self._skip("("):
            inner = self.either(depth + 1)
            self.expect(")")
            return inner
        if name := self._skip("state", "exists"):
            return self._lookup(name)
        value = self._scalar()
        return lambda _: value

    def _lookup(self, name: str) -> _Term:
        self.expect("(")
        namespace = self._scalar()
        self.expect(",")
        pointer = self._scalar()
        self.expect(")")
        if not (isinstance(namespace, str) and isinstance(pointer, str)):
            raise Invalid(f"{name} takes a namespace and a JSON Pointer, both in quotes.")
        path = pointers.parse(pointer)

        def look(state: State) -> Any:
            root = state[namespace].value if namespace in state else pointers.MISSING
            found = pointers.find(root, path)
            if name == "exists":
                return found is not pointers.MISSING
            if found is pointers.MISSING or isinstance(found, dict | list):
                raise Invalid("There is no scalar at this path.")
            return found

        return look

    def _scalar(self) -> Any:
        token = self._take()
        if len(token) > 1 and token.startswith("'"):
            return token[1:-1]
        try:
            return msgspec.json.decode(token)
        except msgspec.DecodeError:
            raise Invalid(f"Expected a value, but found {token or 'the end'}.") from None

    def _skip(self, *wanted: str) -> str:
        return self._take() if self._tokens and self._tokens[-1] in wanted else ""

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""


def _joined(join: Callable[..., bool], terms: list[_Term]) -> _Term:
    return terms[0] if len(terms) == 1 else lambda state: join(_truth(t(state)) for t in terms)


def _truth(value: Any) -> bool:
    if not isinstance(value, bool):
        raise Invalid("Only true and false are conditions.")
    return value


def _compare(left: Any, sign: str, right: Any) -> bool:
    numbers = pointers.is_number(left) and pointers.is_number(right)
    if sign not in _ORDERS:
        return ((numbers or type(left) is type(right)) and left == right) == (sign == "==")
    if not (numbers or (isinstance(left, str) and isinstance(right, str))):
        raise Invalid("Only two numbers or two strings have an order.")
    return bool(_ORDERS[sign](left, right))
