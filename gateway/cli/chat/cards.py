"""Answering a bot's approvals, questions and requests for a folder, in the chat itself."""

from pathlib import Path

from gateway.cli.chat.conversation import OpenChat
from gateway.cli.terminal.output import listed
from harness.access.records import Grant
from harness.errors import Refusal
from harness.human_inbox.records import HumanItem
from harness.messaging.records import Message

_QUESTIONS = ("question", "assignment-question")
_ALLOWING = {
    "": ("allow", "Allowed."),
    "again": ("allow-exact", "Allowed, and so is this very input from now on."),
    "always": ("allow-broad", "Allowed, and so is any such call from now on."),
}
_HINTS = {
    "approval": "Answer here: /allow {0}, /allow {0} always or /deny {0}",
    "question": "Answer here: /answer TEXT",
    "grant-request": "Answer here: /grant, /grant FOLDER or /decline",
    "search-request": "Run `botharness web-search set` in another terminal, or /decline",
    "secret-request": "Do not type it here. `botharness inbox` has the command. Or: /decline",
}


def hint(chat: OpenChat, message: Message) -> str | None:
    """For a card that has just been shown."""
    if message.notice is None or message.notice.item_id is None:
        return None
    chat.shown_cards.add(message.notice.item_id)
    kind, _, number = message.notice.item_id.partition(":")
    return chat.cli.adapt(_HINTS[kind].format(number)) if kind in _HINTS else None


async def allow(chat: OpenChat, words: str) -> str:
    number, how = _split(words)
    if how not in _ALLOWING:
        raise Refusal(
            "invalid-params", "Write /allow NUMBER, with always or again after it or not."
        )
    action, outcome = _ALLOWING[how]
    await chat.client.act(await _approval(chat, number), action)
    return outcome


async def deny(chat: OpenChat, number: str) -> str:
    await chat.client.act(await _approval(chat, number), "deny")
    return "Denied."


async def answer(chat: OpenChat, text: str) -> str:
    """A bare number picks that option."""
    question = await _newest(chat, "question", *_QUESTIONS)
    await chat.client.act(question.item_id, "answer", text)
    if earlier := await _open(chat, *_QUESTIONS):
        return f"An earlier question is still open: {max(earlier, key=lambda q: q.at).excerpt}"
    return ""


async def grant(chat: OpenChat, folder: str) -> str:
    request = await _newest(chat, "request for a folder", "grant-request")
    if not (folder or (request.path and request.item_id in chat.shown_cards)):
        raise Refusal("invalid-params", "Name the folder: /grant FOLDER.")
    path = _whole(folder or request.path or "")
    granted = await chat.client.call(
        "workspace.grant", Grant, bot_id=request.bot_id, path=path, item_id=request.item_id
    )
    return f"Granted {granted.path}."


async def decline(chat: OpenChat, reason: str) -> str:
    request = await _newest(chat, "request", "grant-request", "search-request", "secret-request")
    await chat.client.act(request.item_id, "decline", reason or None)
    return "Declined. The bot is told."


def _whole(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def _split(words: str) -> tuple[str, str]:
    first, _, rest = words.partition(" ")
    return (first, rest.strip()) if first.isdecimal() else ("", words)


async def _approval(chat: OpenChat, number: str) -> str:
    """Without a number, only the one open request that is on the screen."""
    if number:
        return f"approval:{number}"
    waiting = await _open(chat, "approval")
    if len(waiting) == 1 and waiting[0].item_id in chat.shown_cards:
        return waiting[0].item_id
    numbers = listed(each.item_id.partition(":")[2] for each in waiting)
    raise Refusal(
        "not-found", f"Give its number: {numbers}." if waiting else "Nothing awaits approval."
    )


async def _newest(chat: OpenChat, what: str, *kinds: str) -> HumanItem:
    """It stands last on the screen. An older one may be long out of sight."""
    if waiting := await _open(chat, *kinds):
        return max(waiting, key=lambda each: each.at)
    raise Refusal("not-found", f"No {what} is open here.")


async def _open(chat: OpenChat, *kinds: str) -> list[HumanItem]:
    page = await chat.client.human_inbox(channel=chat.view.channel_id, limit=200)
    return [item for item in page.items if item.kind in kinds]
