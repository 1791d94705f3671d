from functools import partial
from typing import Annotated

from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.bots import registry as bots
from harness.plugins import registry
from harness.plugins.records import Plugin, PluginList
from harness.signatures import about
from harness.store.transaction import Tx

methods = Methods()

_Name = Annotated[str, about("The name of its entry point.")]


@methods.add("plugin.list", background=True)
async def plugin_list(peer: Peer) -> PluginList:
    """The tool plugins that are installed or enabled. Each is loaded, to see what it offers."""
    return PluginList(await peer.runtime.plugins.every())


@methods.add("plugin.enable", background=True)
async def plugin_enable(peer: Peer, *, bot_id: BotRef, name: _Name) -> Plugin:
    """Give a bot an installed plugin's toolset. Doing it again takes up a new version."""
    database = peer.runtime.database
    bot = database.peek(partial(bots.get, id_or_name=bot_id))
    plugin = await peer.runtime.plugins.load(name)

    def enable(tx: Tx) -> Plugin:
        registry.enable(tx, bot.bot_id, plugin)
        registry.refresh(tx, plugin)  # Other bots that have it call the same code.
        return registry.with_users(tx, plugin)

    peer.runtime.plugins.start_anew(name)
    return await database.write(enable)


@methods.add("plugin.disable")
def plugin_disable(tx: Tx, *, bot_id: BotRef, name: _Name) -> Done:
    """Take a plugin's toolset from a bot. A call that is under way goes on."""
    registry.disable(tx, bots.get(tx, bot_id).bot_id, name)
    return Done()
