"""Models, which the programs name by a service and an id."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from gateway.cli.migration.records import Found, FoundModel
from harness.errors import Refusal
from harness.loose import plain
from harness.models.checks import checked
from harness.models.presets import PRESETS
from harness.models.records import Api, Model


class Service(NamedTuple):
    base_url: str = ""
    variables: tuple[str, ...] = ()  # Where its key usually is.
    api: Api = Api.OPENAI


SERVICES: Mapping[str, Service] = {
    **{
        name: Service(each.base_url, (each.api_key_env,) if each.api_key_env else (), each.api)
        for name, each in PRESETS.items()
        if each.api is not Api.DEMO
    },
    "gemini": Service(PRESETS["gemini"].base_url, ("GEMINI_API_KEY", "GOOGLE_API_KEY")),
    "groq": Service("https://api.groq.com/openai/v1", ("GROQ_API_KEY",)),
    "huggingface": Service("https://router.huggingface.co/v1", ("HF_TOKEN",)),
    "lmstudio": Service("http://127.0.0.1:1234/v1", ("LM_API_KEY",)),
    "minimax": Service("https://api.minimax.io/anthropic", ("MINIMAX_API_KEY",), Api.ANTHROPIC),
    "mistral": Service("https://api.mistral.ai/v1", ("MISTRAL_API_KEY",)),
    "moonshot": Service("https://api.moonshot.ai/v1", ("MOONSHOT_API_KEY",)),
    "nvidia": Service("https://integrate.api.nvidia.com/v1", ("NVIDIA_API_KEY",)),
    "xai": Service("https://api.x.ai/v1", ("XAI_API_KEY",)),
    "zai": Service("https://api.z.ai/api/paas/v4", ("ZAI_API_KEY", "GLM_API_KEY")),
    "zhipu": Service("https://open.bigmodel.cn/api/paas/v4"),
    "dashscope": Service("https://dashscope.aliyuncs.com/compatible-mode/v1"),
}
_ALIASES = {"google": "gemini", "openaiapi": "openai"}
_APIS = {
    "openaicompletions": Api.OPENAI,
    "chatcompletions": Api.OPENAI,
    "ollama": Api.OPENAI,
    "openairesponses": Api.OPENAI_RESPONSES,
    "codexresponses": Api.OPENAI_RESPONSES,
    "responses": Api.OPENAI_RESPONSES,
    "anthropicmessages": Api.ANTHROPIC,
}


def service(name: str) -> Service:
    return SERVICES.get(_ALIASES.get(plain(name), plain(name)), Service())


def service_at(base_url: str) -> str:
    """The name of the public service at that address, if we know one."""
    start = "/".join(base_url.split("/")[:3]) + "/"
    public = (name for name, each in SERVICES.items() if f"{each.base_url}/".startswith(start))
    return next(public, "") if start.startswith("https://") else ""


def take(found: Found, provider: str, model: str, *, base_url: str, api: str, key: str) -> None:
    """An empty `base_url` or `api` is the provider's usual one."""
    what, usual = f"Model {model} of {provider or 'no provider'}", service(provider)
    by_hand = "Add it with `botharness model add`."
    if key.startswith("sk-ant-oat"):
        found.leave(f"The sign-in for {model}", "It is a subscription's. Use an API key here.")
        key = ""
    if service_at(base_url) == "gemini":  # Their address is that of Google's own API.
        base_url, api, usual = "", "", service("gemini")
    if not (base_url or usual.base_url):
        found.leave(what, f"It needs a subscription's sign-in, or an address. {by_hand}")
        return
    if api and plain(api) not in _APIS:
        found.leave(what, "The host does not speak its API.")
        return
    spoken = _APIS.get(plain(api), usual.api)
    if base_url and not api and not service_at(base_url) and provider != "anthropic":
        spoken = Api.ANTHROPIC if base_url.rstrip("/").endswith("/anthropic") else Api.OPENAI
    try:
        if "ollama" in (provider, api) and base_url and not urlsplit(base_url).path.strip("/"):
            base_url = f"{base_url.rstrip('/')}/v1"
        name = model.rpartition("/")[2][:70]
        wanted = checked(
            Model(name=name, api=spoken, base_url=base_url or usual.base_url, model=model)
        )
    except (Refusal, ValueError):
        found.leave(what, f"Its name or address is not usable as it stands. {by_hand}")
        return
    if all(each.model.origin != wanted.origin for each in found.models):
        found.models.append(FoundModel(wanted, key))
