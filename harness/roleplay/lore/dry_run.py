"""A book against one message, outside any story."""

from msgspec import structs

from harness import cursors
from harness.quoting import clip
from harness.roleplay.library import assets
from harness.roleplay.library.records import AssetId, Card
from harness.roleplay.lore import compiling
from harness.roleplay.lore.activation import activate
from harness.roleplay.lore.macros import Macros
from harness.roleplay.lore.records import Activation, Scan, ScannedMessage
from harness.store.transaction import Db

_MAX_SHOWN = 200


def run(db: Db, book_id: AssetId, text: str, budget: int) -> Activation:
    card = assets.find(db, assets.summary(db, book_id, "book").card_id, Card)
    macros = Macros(char=card.content.char if card else None, seed=text)
    scan = Scan(
        messages=[ScannedMessage(macros.user, text)],
        length=cursors.END,
        macros=macros,
        budget=budget,
    )
    result = activate(compiling.books(db, [book_id]), scan)
    fired = [structs.replace(each, text=clip(each.text, 200)) for each in result.fired[:_MAX_SHOWN]]
    return structs.replace(result, fired=fired, timers={})
