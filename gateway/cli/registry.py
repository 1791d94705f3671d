"""A typed function with a docstring is a command. An async one runs under Trio.

Its parameters are Typer's arguments and options, except for those of three types:

- `Invocation` gets `--home` and `--json`, which every command takes without declaring them.
- `Client` gets a connection to the profile's host.
- A dataclass stands for its fields, so that several commands can share a set of options.
"""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import partial
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, TypeVar

import trio
import typer
from typer.core import TyperGroup

from gateway.cli.invocation import Invocation
from gateway.cli.topics import Topic
from gateway.client import Client, connect
from harness.errors import Refusal
from harness.home import Home

F = TypeVar("F", bound=Callable[..., Any])

BotName = Annotated[str, typer.Argument(metavar="BOT", help="A bot's name or id.")]
BotNames = Annotated[list[str], typer.Argument(metavar="BOT...", help="Bots' names or ids.")]
GroupName = Annotated[str, typer.Argument(metavar="GROUP", help="A group's name or id.")]
ChannelName = Annotated[
    str, typer.Argument(metavar="CHANNEL", help="A bot's name for its DM, or a group's name.")
]
OnlyBot = Annotated[str | None, typer.Option("--bot", metavar="BOT", help="Only this bot's.")]
OnlyChannel = Annotated[
    str | None, typer.Option("--channel", metavar="CHANNEL", help="Only in this group or DM.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Go ahead without asking.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, max=200, help="How many to show.")]
Cursor = Annotated[str | None, typer.Option(help="Go on from where an earlier page ended.")]

_HomeOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", help="The profile. By default $BOTHARNESS_HOME, else your data folder."
    ),
]
_JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, errors included.")]
_HOME = Parameter("home", Parameter.KEYWORD_ONLY, default=None, annotation=_HomeOption)
_JSON = Parameter("json", Parameter.KEYWORD_ONLY, default=False, annotation=_JsonOption)


class _ListsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        named = args and args[0] in {*self.commands, *ctx.help_option_names}
        return super().parse_args(ctx, args if named else ["list", *args])


class Commands:
    """A group such as `bot`, or, without a name, some commands of the top level."""

    def __init__(
        self,
        name: str | None = None,
        about: str | None = None,
        *,
        topic: Topic | None = None,
        lists_by_default: bool = False,
    ) -> None:
        """`topic` is the heading in `botharness --help`, so only an inner group has none.

        With `lists_by_default`, the word `list` may be left out.
        """
        self.name, self.about, self.topic = name, about, topic
        kind = _ListsByDefault if lists_by_default else TyperGroup
        self.typer = typer.Typer(name=name, help=about, cls=kind, no_args_is_help=True)

    @property
    def words(self) -> list[str | None]:
        """Those that lead here from the top level."""
        return [self.name] if self.name else [each.name for each in self.typer.registered_commands]

    def nest(self, name: str, about: str) -> "Commands":
        inner = Commands(name, about)
        self.typer.add_typer(inner.typer)
        return inner

    def add(self, name: str, *, json: bool = True) -> Callable[[F], F]:
        """`json=False` is for a command that prints no data."""

        def register(function: F) -> F:
            def run(home: Path | None, json: bool = False, **given: object) -> None:
                cli = Invocation(Home.locate(home), json)
                try:
                    _run(function, cli, given)
                except Refusal as refusal:
                    refusal.message = cli.adapt(refusal.message)
                    raise

            options = [*_options(function), _HOME, *([_JSON] if json else [])]
            run.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
            run.__annotations__ = {option.name: option.annotation for option in options}
            self.typer.command(name, help=inspect.getdoc(function), rich_help_panel=self.topic)(run)
            return function

        return register


def _options(function: Callable[..., object]) -> Iterator[Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        kind = parameter.annotation
        if kind is Invocation or kind is Client:
            continue
        if isinstance(kind, type) and is_dataclass(kind):
            yield from _options(kind)
        else:
            yield parameter.replace(kind=Parameter.KEYWORD_ONLY)


def _run(function: Callable[..., Any], cli: Invocation, given: dict[str, object]) -> None:
    client_name = None
    for name, parameter in inspect.signature(function).parameters.items():
        kind = parameter.annotation
        if kind is Invocation:
            given[name] = cli
        elif kind is Client:
            client_name = name
        elif isinstance(kind, type) and is_dataclass(kind):
            given[name] = kind(**{field.name: given.pop(field.name) for field in fields(kind)})

    async def connected(name: str) -> None:
        async with connect(cli.home) as given[name]:
            await function(**given)

    if client_name:
        trio.run(connected, client_name)
    elif inspect.iscoroutinefunction(function):
        trio.run(partial(function, **given))
    else:
        function(**given)
