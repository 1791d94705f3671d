"""The adapter. With no platform to ask, an account is whoever holds its secret."""

import hashlib
import re
import time

from actors.providers.adapter import Unauthorized
from actors.providers.receiver import Delivery, Receiver
from actors.providers.webhook import payloads, signatures
from harness.providers.wire import (
    Capabilities,
    Conversation,
    ConversationKind,
    Credential,
    Event,
    Identity,
    Incoming,
    Platform,
    Sender,
)

_SENDER = Sender("sender", "Webhook", is_bot=True)
_GITHUB_ONLY = "This secret is not Base64 of 16 bytes or more, so only X-Hub-Signature-256 works."


class Webhook(Receiver):
    platform = Platform(
        name="webhook",
        title="Webhook",
        base_url="",
        credentials=(Credential("secret", "Signing secret", generated=True),),
        capabilities=Capabilities(send=False, files=False, threads=False),
        steps=(
            "Leave the secret empty to have one made, or give the one that the sender has made.",
            "Have the sender POST to /hooks/ACCOUNT_ID on this host, or to "
            "/hooks/ACCOUNT_ID/NAME for a conversation of its own.",
            "Have it sign with the secret, as GitHub does or by Standard Webhooks.",
        ),
    )

    async def identify(self) -> Identity:
        secret = self.credentials["secret"]
        if len(secret) < signatures.SHORTEST_KEY_BYTES:
            raise Unauthorized("Use a secret of 16 characters or more, or leave it empty.")
        # The fingerprint is stored, so it must not make a chosen secret quick to guess.
        fingerprint = hashlib.pbkdf2_hmac("sha256", secret.encode(), b"botharness", 20_000).hex()
        return Identity(
            fingerprint=fingerprint,
            user_id="host",
            name=f"webhook-{fingerprint[:6]}",
            warnings=() if signatures.standard_key(secret) else (_GITHUB_ONLY,),
        )

    def receive(self, delivery: Delivery) -> list[Event]:
        now, name = time.time(), delivery.conversation_id
        message_id = signatures.verified_id(delivery, self.credentials["secret"], now)
        text = payloads.text_of(delivery.body)
        # GitHub names the event only here, where nothing is signed, so only one word is taken.
        if re.fullmatch("[a-z0-9_]{1,40}", event := delivery.headers.get("x-github-event", "")):
            text = f"GitHub event: {event}\n{text}"
        message = Incoming(
            conversation=Conversation(name, ConversationKind.FEED, name),
            message_id=message_id,
            sender=_SENDER,
            text=text,
            sent_at=now,
            addressed=True,
        )
        return [message]
