from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar, TypeVarTuple

from actors.memory.memories import credential_places
from gateway.protocol import Done
from gateway.rpc.peer import Peer
from gateway.rpc.registry import BotRef, Methods
from harness.audiences.records import Audience
from harness.bots import registry as bots
from harness.home import Home
from harness.memory.records import CommitId
from harness.signatures import about
from harness.skills import library
from harness.skills.records import Installed, InstalledList, SkillList, SkillOffer, SkillsInstalled

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

methods = Methods()

_Source = Annotated[
    str,
    about("A Git URL without credentials, a folder's page on GitHub, or a folder's whole path."),
]
_Ref = Annotated[str | None, about("A branch, a tag or a commit.")]
_Only = Annotated[tuple[str, ...], about("Names of skills. By default, all that it holds.")]
_Digests = Annotated[
    list[str] | None, about("Of the skills that were shown. Any other content is a `conflict`.")
]
_Name = Annotated[str, about("As `skill.installed` gives it.")]


@methods.add("skill.list", background=True)
async def skill_list(peer: Peer, *, bot_id: BotRef | None = None) -> SkillList:
    """A bot's skills, or those of all bots, and the folders that could not be read as one."""
    runtime = peer.runtime
    if bot_id is None:
        return await peer.runtime.skills.run(library.find, None)
    bot = runtime.database.peek(partial(bots.get, id_or_name=bot_id))
    return await runtime.skills.find(Audience(bot.bot_id))


@methods.add("skill.inspect", background=True)
async def skill_inspect(
    peer: Peer, *, source: _Source, ref: _Ref = None, only: _Only = ()
) -> SkillOffer:
    """Fetch a source and say what it holds. Nothing is installed, and nothing in it is run."""
    from harness.skills import installing

    wanted = installing.Wanted(source.strip(), ref or None, only)
    return await peer.runtime.skills.run(installing.inspect, wanted, credential_places())


@methods.add("skill.install", background=True)
async def skill_install(
    peer: Peer,
    *,
    source: _Source,
    ref: _Ref = None,
    only: _Only = (),
    name: Annotated[str | None, about("For its folder. By default, after the source.")] = None,
    digests: _Digests = None,
    commit: Annotated[
        CommitId | None, about("Exactly this one. An update still follows `ref`.")
    ] = None,
) -> Installed:
    """Copy a source's skills into the profile, for all bots. They stay at that commit."""
    from harness.skills import installing

    wanted = installing.Wanted(source.strip(), ref or None, only, commit)
    async with peer.runtime.marketplace.environment(wanted.source, commit) as environment:
        return await _change(peer, installing.install, wanted, name, digests, environment)


@methods.add("skill.installed", background=True)
async def skill_installed(peer: Peer) -> InstalledList:
    """What has been installed, each with its source and commit."""
    from harness.skills import installing

    return await peer.runtime.skills.run(installing.every)


@methods.add("skill.check", background=True)
async def skill_check(peer: Peer, *, name: _Name, ref: _Ref = None) -> SkillOffer:
    """Say what `skill.update` would change."""
    from harness.skills import installing

    return await peer.runtime.skills.run(installing.check, name, ref, credential_places())


@methods.add("skill.update", background=True)
async def skill_update(
    peer: Peer, *, name: _Name, ref: _Ref = None, digests: _Digests = None
) -> Installed:
    """Replace the installed files by what their source holds now. A `ref` is kept from then on."""
    from harness.skills import installing

    return await _change(peer, installing.update, name, ref, digests, credential_places())


@methods.add("skill.remove", background=True)
async def skill_remove(peer: Peer, *, name: _Name) -> Done:
    """Delete what one `skill.install` brought."""
    from harness.skills import installing

    await _change(peer, installing.remove, name)
    return Done()


async def _change(
    peer: Peer, function: Callable[[Home, *Arguments], T], *arguments: *Arguments
) -> T:
    done = await peer.runtime.skills.run(function, *arguments)
    peer.runtime.facts.publish(SkillsInstalled())
    return done
