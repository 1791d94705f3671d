import base64
import importlib

import trio
from msgspec import structs

from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from gateway.signin import LINK_SECONDS
from harness.bots import registry as bots
from harness.browser import access
from harness.browser.records import BrowserExtensionList, BrowserPairing, ExtensionArchive
from harness.store.transaction import Tx

methods = Methods()


@methods.add("browser.extension", background=True)
async def browser_extension(peer: Peer) -> ExtensionArchive:
    """The extension for your daily browser, to unpack and load there. It holds no secret."""
    extension = await trio.to_thread.run_sync(importlib.import_module, "gateway.extension")
    packed = await trio.to_thread.run_sync(extension.archive)
    return ExtensionArchive(base64.b64encode(packed).decode())


@methods.add("browser.pair")
async def browser_pair(peer: Peer) -> BrowserPairing:
    """A code that pairs one extension, once. Give it as `GATEWAY-ORIGIN#CODE`."""
    return BrowserPairing(peer.hub.sign_ins.new_pairing(), LINK_SECONDS)


@methods.add("browser.paired")
async def browser_paired(peer: Peer) -> BrowserExtensionList:
    """The daily browsers that are paired, and what each shares."""
    from harness.browser import extensions

    found, links = await peer.runtime.database.query(extensions.every), peer.runtime.browsers.links
    return BrowserExtensionList(
        [structs.replace(each, connected=each.extension_id in links) for each in found]
    )


@methods.add("browser.unpair")
def browser_unpair(tx: Tx, *, extension_id: str) -> Done:
    """Void a daily browser's key, and end what it shares."""
    from harness.browser import extensions

    extensions.unpair(tx, extension_id)
    return Done()


@methods.add("browser.unshare")
def browser_unshare(tx: Tx, *, bot_id: BotRef) -> Done:
    """Take back what your daily browser shares with a bot, if anything. The tabs stay open."""
    access.end_share(tx, bots.get(tx, bot_id).bot_id, "withdrawn")
    return Done()
