"""Block Kit as mrkdwn, so that its references are then spelled like those of any text."""

from actors.providers import spelling
from actors.providers.loose import Fields, each_of, fields, items, string
from actors.providers.slack.mrkdwn import escape

# Where the blocks that only arrange things keep their parts, in the order in which they show.
_PARTS = (
    "title", "rich_text_title", "subtitle", "label", "text", "fields", "body", "description",
    "details", "output", "elements", "child_blocks", "tasks", "sources", "accessory", "actions",
    "caption",
)  # fmt: skip
_WITHOUT_MEANING = ("divider", "context_actions", "rich_text", "section", "actions")


def text(node: object) -> str:
    """Of a block, an element or a list of them."""
    match node:
        case str():
            return escape(node)
        case list():
            return spelling.lines(*map(text, node))
        case {"type": "mrkdwn", "text": str(said)}:
            return said
        case {"rows": list(rows)}:
            cells = spelling.table([text(cell) for cell in items(row)] for row in rows)
            return spelling.lines(text(fields(node).get("caption")), cells)
        case {"type": "raw_number", "value": value} if not fields(node).get("text"):
            return escape(str(value))
        case {"type": str(kind)} if kind.startswith("rich_text_"):
            return _passage(kind, fields(node))
        case {"type": "image" | "video" | "button" as kind}:
            get = fields(node).get
            label = text(get("alt_text") or get("text") or get("title"))
            return spelling.labelled(kind.title(), label, text(get("url") or get("title_url")))
        case {"type": kind}:
            said = spelling.lines(*(text(fields(node).get(each)) for each in _PARTS))
            is_known = kind in _WITHOUT_MEANING or "text" in fields(node)
            return said if said or is_known else escape(spelling.unshown(kind))
    return escape(string(fields(node).get("text")))


def _passage(kind: str, node: Fields) -> str:
    elements = each_of(node.get("elements"))
    if kind == "rich_text_list":
        ordered, indent = node.get("style") == "ordered", node.get("indent")
        margin = "  " * min(indent, 8) if isinstance(indent, int) else ""
        listed = enumerate(map(text, elements), 1)
        return spelling.lines(*(f"{margin}{f'{n}.' if ordered else '-'} {t}" for n, t in listed))
    said = "".join(map(_inline, elements))
    if kind == "rich_text_preformatted":
        return spelling.code_block(said)
    return spelling.quotation(said) if kind == "rich_text_quote" else said


def _inline(element: Fields) -> str:
    match element:
        case {"type": "user", "user_id": str(user)}:
            return f"<@{user}>"
        case {"type": "channel", "channel_id": str(channel)}:
            return f"<#{channel}>"
        case {"type": "usergroup", "usergroup_id": str(group)}:
            return f"<!subteam^{group}>"
        case {"type": "broadcast", "range": str(whom)}:
            return f"<!{whom}>"
        case {"type": "emoji", "name": str(name)}:
            return f":{name}:"
        case {"type": "date", "timestamp": seconds}:
            return spelling.moment(seconds)
    shown = string(element.get("text") or element.get("label") or element.get("value"))
    said = spelling.link(shown, element.get("url"))
    return escape(said if said or "text" in element else spelling.unshown(element.get("type")))
