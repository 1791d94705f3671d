"""From options, and answers on a terminal, to a Model and its key."""

import os
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, cast

import msgspec
import typer
from msgspec import structs

from gateway.cli.invocation import Invocation
from gateway.cli.terminal.asking import STDIN, ask, ask_secret, confirm, read_text
from gateway.client import Client
from gateway.protocol import ModelNamed, ModelTried
from harness.errors import Refusal, require
from harness.models.presets import PRESETS, ServerPreset
from harness.models.records import Api, Model

Option = typer.Option

_WORKABLE_TOKENS = 8192


@dataclass(frozen=True)
class ModelOptions:
    """None means not given. Those that are not about secrets are fields of Model."""

    preset: Annotated[str | None, Option(help=f"One of: {', '.join(PRESETS)}.")] = None
    model: Annotated[str | None, Option(help="The server's name for the model.")] = None
    base_url: Annotated[str | None, Option(metavar="URL", help="The server's address.")] = None
    api: Annotated[Api | None, Option(help="The preset's, or else openai, if left out.")] = None
    api_key_stdin: Annotated[
        bool | None, Option("--api-key-stdin", help="Read the key from standard input.")
    ] = None
    api_key_env: Annotated[
        str | None,
        Option(metavar="NAME", help="Store no key: the host reads this variable of its own."),
    ] = None
    no_key: Annotated[bool | None, Option("--no-key", help="The server needs no key.")] = None
    header: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A private header. Its value is asked for, or is a line of input. Repeatable.",
        ),
    ] = None
    resend_secrets: Annotated[
        bool | None,
        Option("--resend-secrets", help="Let the old key and headers go to a new address."),
    ] = None
    context_tokens: Annotated[int | None, Option(help="The size of its context.")] = None
    max_output_tokens: Annotated[int | None, Option(help="The longest answer.")] = None
    reasoning_effort: Annotated[str | None, Option(help="As the server spells it.")] = None
    images: Annotated[bool | None, Option(help="Whether it can look at pictures.")] = None
    max_concurrent: Annotated[int | None, Option(help="The most calls at once.")] = None
    idle_timeout: Annotated[float | None, Option(help="Seconds of silence to bear.")] = None
    reply_timeout: Annotated[float | None, Option(help="Seconds for a whole answer.")] = None
    extra_body: Annotated[str | None, Option(metavar="JSON", help="More request fields.")] = None
    cache_markers: Annotated[bool | None, Option(help="Claude: mark what to cache.")] = None
    anthropic_version: Annotated[str | None, Option(metavar="DATE", help="Its header.")] = None
    anthropic_bearer: Annotated[
        bool | None, Option(help="Anthropic: send the key as Authorization.")
    ] = None


@dataclass(frozen=True)
class ModelSetup:
    model: Model
    key: str | None = field(default=None, repr=False)
    headers: dict[str, str | None] = field(default_factory=dict, repr=False)  # None removes one.
    resend_secrets: bool = False


def prepare(
    cli: Invocation, name: str, options: ModelOptions, old: Model | None = None
) -> ModelSetup:
    """Lay `options` over the `old` model or the preset. Ask for what is missing, or refuse."""
    model = old or Model(name=name, api=Api.OPENAI, base_url="", model="")
    moved = old is None or options.preset not in (None, old.preset)
    if moved:
        # Secrets belong to their service, and are never carried over to another.
        model = structs.replace(
            model, model="", key_id=None, api_key_env=None, headers_id=None, images=None
        )
        if options.preset is not None:
            preset = preset_named(options.preset)
            model = structs.replace(model, api=preset.api, base_url=preset.base_url)
    model = _completed(cli, structs.replace(model, **_fields(options)))
    if sum(map(bool, (options.api_key_stdin, options.api_key_env, options.no_key))) > 1:
        raise Refusal(
            "invalid-params", "Give only one of --api-key-stdin, --api-key-env and --no-key."
        )
    key, headers = _secrets(cli, options)
    if key:
        setup = _with_key(model, key)
    elif options.api_key_env or options.no_key:
        setup = ModelSetup(structs.replace(model, key_id=None, api_key_env=options.api_key_env))
    else:
        setup = _with_key(model, _find_key(cli, model)) if moved else ModelSetup(model)
    # To name a variable is to ask for its key, but that says nothing of the headers.
    names_all = bool(options.api_key_env) and not (
        model.headers_id and set(model.header_names) - {name.lower() for name in headers}
    )
    return replace(setup, headers=headers, resend_secrets=bool(options.resend_secrets) or names_all)


async def save(cli: Invocation, client: Client, setup: ModelSetup) -> ModelNamed:
    add = partial(client.add_model, setup.model, setup.key, setup.headers)
    try:
        return await add(resend_secrets=setup.resend_secrets)
    except Refusal as refusal:
        if refusal.code != "address-changed" or not cli.interactive:
            raise
        secrets = ", ".join(cast(list[str], refusal.details["secrets"]))
        if not confirm(f"Send {secrets} to {refusal.details['server']}?", default=False):
            raise
    return await add(resend_secrets=True)


def corrected(setup: ModelSetup) -> ModelSetup:
    """Ask again for what is most often wrong. Enter keeps each as it is."""
    model = structs.replace(
        setup.model,
        base_url=ask("Server address", setup.model.base_url),
        model=ask("Model name", setup.model.model),
    )
    key = ask_secret("API key (hidden; Enter leaves it as it is)")
    fresh = _with_key(model, key) if key else ModelSetup(model, setup.key)
    # The host asks about the secrets that it has. These are the ones that were typed before.
    typed = [*(["key"] if setup.key and not key else []), *(["headers"] if setup.headers else [])]
    if typed and model.server != setup.model.server:
        question = f"Send the same {' and '.join(typed)} to {model.base_url}?"
        if not confirm(question, default=False):
            return replace(fresh, key=key or None)
    return replace(fresh, headers=setup.headers)


def outcome(tried: ModelTried) -> str:
    """What follows the model's name after a trial."""
    pictures = "can" if tried.images else "cannot"
    lines = [
        f"answered in {tried.seconds:.2f} s.",
        f"The host takes its context to be {tried.context_tokens:,} tokens, and that it {pictures} "
        "look at pictures.",
    ]
    if tried.context_tokens < _WORKABLE_TOKENS:
        lines.append("That is little for real work. Raise the context on the server if you can.")
    if not tried.called_tool:
        lines.append(
            "It did not call the tool that it was asked to, so it may only be able to chat."
        )
    return "\n".join(lines)


def preset_named(name: str) -> ServerPreset:
    if name not in PRESETS:
        raise Refusal("invalid-params", f"Give --preset one of these: {', '.join(PRESETS)}.")
    return PRESETS[name]


def key_at_hand(preset: ServerPreset) -> str | None:
    """The key in this shell's copy of the preset's customary variable."""
    return os.environ.get(preset.api_key_env or "", "").strip() or None


def _fields(options: ModelOptions) -> dict[str, object]:
    given = {
        name: value
        for name, value in vars(options).items()
        if value is not None and name in Model.__struct_fields__
    }
    if options.extra_body is not None:
        try:
            given["extra_body"] = msgspec.json.decode(options.extra_body, type=dict)
        except msgspec.DecodeError as error:
            raise Refusal("invalid-params", f"Give --extra-body a JSON object: {error}.") from None
    return given


def _completed(cli: Invocation, model: Model) -> Model:
    example = preset_named(model.preset).example_model if model.preset else None
    base_url, name = model.base_url, model.model
    if cli.interactive and model.api is not Api.DEMO:
        base_url = base_url or ask("Server address, such as http://127.0.0.1:8000/v1")
        name = name or ask("Model name, as the server knows it", example)
    name = name or example or ""
    if not base_url:
        raise Refusal("invalid-params", "Say where the model is, with --preset or --base-url.")
    if not name:
        raise Refusal("invalid-params", "Say which of the server's models to use, with --model.")
    return structs.replace(model, base_url=base_url, model=name)


def _secrets(cli: Invocation, options: ModelOptions) -> tuple[str | None, dict[str, str | None]]:
    """None is taken from the command line, which other users and the shell's history can see."""
    names = options.header or []
    if any("=" in name or ":" in name for name in names):
        raise Refusal("invalid-params", "Give --header only a name. The value is asked for.")
    if not options.api_key_stdin and (cli.interactive or not names):
        return None, {name: ask_secret(f"{name} (hidden)") for name in names}
    text = read_text(STDIN).strip()
    if not names:
        require(text, "Standard input held no key. Pipe it in, or use --no-key.")
        return text, {}
    lines, wanted = text.splitlines(), ["the key", *names] if options.api_key_stdin else names
    require(len(lines) == len(wanted), f"Pipe in one line for each of: {', '.join(wanted)}.")
    key = lines.pop(0) if options.api_key_stdin else None
    return key, dict(zip(names, lines, strict=True))


def _find_key(cli: Invocation, model: Model) -> str | None:
    preset = PRESETS.get(model.preset or "")
    if preset and (key := key_at_hand(preset)):
        variable = f"${preset.api_key_env}"
        if not cli.interactive or confirm(f"Use the key in {variable}?"):
            cli.tell(f"The profile gets a copy, since the host may run without {variable}.")
            return key
    if model.api is Api.DEMO:
        return None
    if cli.interactive:
        return ask_secret("API key (hidden; Enter if the server needs none)") or None
    if preset and preset.api_key_env:
        raise Refusal(
            "invalid-params",
            f"{preset.title} needs a key. Pipe it to --api-key-stdin, or set {preset.api_key_env}.",
        )
    return None


def _with_key(model: Model, key: str | None) -> ModelSetup:
    return ModelSetup(structs.replace(model, key_id=None, api_key_env=None), key)
