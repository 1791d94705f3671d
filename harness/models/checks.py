"""Validation of a Model on its way in. A refusal never repeats a value that could be a key."""

import math
import re
from urllib.parse import urlsplit

from msgspec.structs import replace

from harness.errors import require, require_name, require_text
from harness.models.presets import PRESETS
from harness.models.records import Api, Model

_POSITIVE = (
    "context_tokens",
    "max_output_tokens",
    "max_concurrent",
    "idle_timeout",
    "reply_timeout",
)
_RESERVED_FIELDS = {
    "messages", "model", "n", "stream", "system", "tools",
    "conversation", "input", "instructions", "previous_response_id",
}  # fmt: skip
_ROUTES = {
    Api.OPENAI: "/chat/completions",
    Api.OPENAI_RESPONSES: "/responses",
    Api.ANTHROPIC: "/messages",
}


def checked(model: Model) -> Model:
    """The model with its address tidied and its preset filled in, or a Refusal."""
    require_name(model.name, "The model's name")
    require_text(200, model.model, "The name that the server knows the model by")
    _check_preset(model)
    _check_options(model)
    if model.api == Api.DEMO:
        return replace(model, preset="demo", base_url=PRESETS["demo"].base_url, images=None)
    base_url = _base_url(model)
    preset = model.preset or _preset_at(base_url, model.api)
    if preset and model.images is None:
        model = replace(model, images=PRESETS[preset].images)
    return replace(model, model=model.model.strip(), base_url=base_url, preset=preset)


def _check_preset(model: Model) -> None:
    if model.preset is not None:
        require(model.preset in PRESETS, f"Pick one of these presets: {', '.join(PRESETS)}.")
        preset = PRESETS[model.preset]
        require(
            preset.speaks(model.api),
            f"The {preset.name} preset speaks the {preset.api} API; use that or leave out the "
            "preset.",
        )


def _check_options(model: Model) -> None:
    for name in _POSITIVE:
        value = getattr(model, name)
        require(value is None or 0 < value < math.inf, f"Give {name} a number above zero.")
    require(
        model.api_key_env is None or re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", model.api_key_env),
        "Give api_key_env the name of an environment variable, such as MY_API_KEY, not the key.",
    )
    require(
        model.api_key_env is None or model.key_id is None,
        "Give either a key or the environment variable that holds one, not both.",
    )
    require(
        model.anthropic_version is None
        or re.fullmatch(r"\d{4}-\d\d-\d\d", model.anthropic_version, re.ASCII),
        "Give anthropic_version as a date, such as 2023-06-01.",
    )
    reserved = sorted(_RESERVED_FIELDS.intersection(model.extra_body or ()))
    require(not reserved, f"Take {', '.join(reserved)} out of extra_body; the host decides that.")


def _base_url(model: Model) -> str:
    text = model.base_url.strip()
    require(is_address(text), "Give base_url as an address that starts with http:// or https://.")
    require(
        "@" not in urlsplit(text).netloc and "?" not in text and "#" not in text,
        "Give base_url without a user name, password, query or fragment; pass a key on its own.",
    )
    return text.rstrip("/").removesuffix(_ROUTES[model.api])


def is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        reachable = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return reachable and text.isprintable() and " " not in text


def _preset_at(base_url: str, api: Api) -> str | None:
    """Only a hosted service is known by its address: any program may listen on a local port."""
    host = urlsplit(base_url).hostname
    for preset in PRESETS.values():
        if preset.api_key_env and preset.speaks(api) and urlsplit(preset.base_url).hostname == host:
            return preset.name
    return None
