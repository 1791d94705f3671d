from msgspec import Struct


class Finding(Struct, frozen=True):
    subject: str
    ok: bool
    detail: str
    fix: str | None = None


class Checkup(Struct, frozen=True):
    findings: list[Finding]
