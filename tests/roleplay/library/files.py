"""Card and book files, built as other programs write them."""

import base64
import io
import json
import zipfile
import zlib
from pathlib import Path

from PIL import Image

SAMPLES = Path(__file__).parents[4] / "shared" / "cards"


def card(version=2, **fields):
    data = {
        "name": "Mira",
        "description": "{{char}} keeps the lighthouse for {{user}}.",
        "personality": "Dry.",
        "scenario": "",
        "first_mes": "灯塔到了。",
        "mes_example": "",
    }
    if version == 1:
        return data | fields
    data |= dict.fromkeys(["creator_notes", "system_prompt", "post_history_instructions"], "")
    data |= {"alternate_greetings": [], "tags": [], "creator": "", "character_version": ""}
    data |= {"extensions": {}} | ({"group_only_greetings": []} if version == 3 else {})
    return {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": data | fields}


def world(count):
    entries = ({"uid": n, "key": [f"key{n}"], "content": f"Lore {n}."} for n in range(count))
    return {"entries": {str(entry["uid"]): entry for entry in entries}}


def encoded(document):
    return json.dumps(document).encode()


def picture(kind="PNG", **options):
    Image.new("RGB", (8, 12), "teal").save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def chunk(kind, body):
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def text(document, keyword=b"chara", kind=b"tEXt", packed=False):
    body = base64.b64encode(encoded(document))
    head = {b"tEXt": b"", b"zTXt": b"\0", b"iTXt": bytes([packed, 0]) + b"en\0\0"}[kind]
    body = zlib.compress(body) if packed or kind == b"zTXt" else body
    return chunk(kind, keyword + b"\0" + head + body)


def png(*chunks, at=-12):
    """By default they stand after the pixels. 33 is just after the header."""
    plain = picture()
    return plain[:at] + b"".join(chunks) + plain[at:]


def archive(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as packed:
        for name, data in members.items():
            packed.writestr(name, data)
    return content.getvalue()
