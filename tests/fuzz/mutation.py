"""Changes one token of a JSON text, so that it stays JSON and gets past the decoder."""

import re

_TOKEN = re.compile(rb'"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d+)?|true|false|null|\[\]|\{\}')
_ODD = [
    *b"null true 0 -1 1.5 1e308 1e999 [] {} [null] [{}] [[]] 9223372036854775808".split(),
    *rb'"" "0" "-1" "nan" "inf" "\u0000" "\ud800" "\ud83d\ude00" "\n" "../.." "{}"'.split(),
    b'" "',
    b'"\xff"',
    b'"\xc2\xb2"',  # A digit that is no number.
    b"9" * 400,
    b'"' + b"9" * 5000 + b'"',
    b"[" * 1500 + b"]" * 1500,
]


def mutated(data, chance):
    tokens = list(_TOKEN.finditer(data))
    if not tokens:
        start, end = sorted(chance.randint(0, len(data)) for _ in range(2))
        return data[:start] + chance.choice([b"", data[start:end] * 2]) + data[end:]
    token, odd = chance.choice(tokens), chance.choice(_ODD)
    if token[0].startswith(b'"') and odd.startswith(b'"') and chance.random() < 0.5:
        at = chance.randrange(1, len(token[0]))
        odd = token[0][:at] + odd[1:-1] + token[0][at:]
    elif chance.random() < 0.2:
        odd = chance.choice(tokens)[0]
    return data[: token.start()] + odd + data[token.end() :]
