"""The two ways to sign a delivery. Each gives an id that only the secret's holder can choose."""

import base64
import hashlib
import hmac
import re

from actors.providers.adapter import Rejected
from actors.providers.receiver import Delivery

SHORTEST_KEY_BYTES = 16
TOLERANCE_SECONDS = 300

_MISMATCH = "The signature does not match. Check the secret, and sign the exact bytes of the body."


def verified_id(delivery: Delivery, secret: str, now: float) -> str:
    if "webhook-signature" in delivery.headers:
        return _standard(delivery, secret, now)
    if "x-hub-signature-256" in delivery.headers:
        return _github(delivery, secret)
    raise Rejected("Sign the request, with X-Hub-Signature-256 or the Standard Webhooks headers.")


def standard_key(secret: str) -> bytes | None:
    """Standard Webhooks signs with the bytes that the secret spells in Base64."""
    spelled = secret.removeprefix("whsec_").rstrip("=")
    try:
        key = base64.b64decode(spelled + "=" * (-len(spelled) % 4), validate=True)
    except ValueError:
        return None
    return key if len(key) >= SHORTEST_KEY_BYTES else None


def _github(delivery: Delivery, secret: str) -> str:
    """X-GitHub-Delivery is not signed, so a replay could change it. The body is the identity."""
    expected = hmac.digest(secret.encode(), delivery.body, "sha256").hex()
    if not _same(delivery.headers["x-hub-signature-256"].lower(), f"sha256={expected}"):
        raise Rejected(_MISMATCH)
    return f"body:{hashlib.sha256(delivery.body).hexdigest()}"


def _standard(delivery: Delivery, secret: str, now: float) -> str:
    delivery_id = delivery.headers.get("webhook-id", "")
    timestamp = delivery.headers.get("webhook-timestamp", "")
    if not re.fullmatch("[!-~]{1,200}", delivery_id) or not re.fullmatch("[0-9]{1,12}", timestamp):
        raise Rejected(
            "Send webhook-id, of up to 200 characters, and webhook-timestamp in seconds."
        )
    if (key := standard_key(secret)) is None:
        raise Rejected(_MISMATCH)
    digest = hmac.digest(key, f"{delivery_id}.{timestamp}.".encode() + delivery.body, "sha256")
    expected = f"v1,{base64.b64encode(digest).decode()}"
    # A sender that is changing its secret signs with both.
    if not any(_same(each, expected) for each in delivery.headers["webhook-signature"].split()):
        raise Rejected(_MISMATCH)
    if abs(now - int(timestamp)) > TOLERANCE_SECONDS:
        raise Rejected("webhook-timestamp is more than five minutes off. Check both clocks.")
    return f"id:{delivery_id}"


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())
