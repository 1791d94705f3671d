"""The servers that we know by name, and how each departs from its API."""

from msgspec import Struct

from harness.models.records import Api, Model


class Dialect(Struct, frozen=True, kw_only=True):
    """The defaults suit any server that calls itself OpenAI-compatible."""

    output_limit_field: str = "max_tokens"
    needs_reasoning_content: bool = False  # On every assistant turn, even if it is empty.
    takes_cache_key: bool = False
    needs_signed_calls: bool = False  # Gemini's thought signature, on the first call of each step.
    is_router: bool = False  # Takes `session_id` and `cache_control`, as OpenRouter does.
    default_output_tokens: int | None = None  # Where the API requires a limit.


class ServerPreset(Struct, frozen=True, kw_only=True):
    name: str
    title: str
    api: Api
    base_url: str
    api_key_env: str | None = None  # The customary variable; None if no key is needed.
    example_model: str | None = None
    other_apis: tuple[Api, ...] = ()  # Spoken at the same address.
    images: bool | None = None  # Set where all of its current models can look at pictures.
    dialect: Dialect = Dialect()

    def speaks(self, api: Api) -> bool:
        return api == self.api or api in self.other_apis


PRESETS: dict[str, ServerPreset] = {
    preset.name: preset
    for preset in (
        ServerPreset(
            name="deepseek",
            title="DeepSeek",
            api=Api.OPENAI,
            base_url="https://api.deepseek.com",
            api_key_env="DEEPSEEK_API_KEY",
            example_model="deepseek-flash",
            dialect=Dialect(needs_reasoning_content=True),
        ),
        ServerPreset(
            name="openai",
            title="OpenAI",
            api=Api.OPENAI_RESPONSES,
            base_url="https://api.openai.com/v1",
            api_key_env="OPENAI_API_KEY",
            other_apis=(Api.OPENAI,),
            images=True,
            dialect=Dialect(output_limit_field="max_completion_tokens", takes_cache_key=True),
        ),
        ServerPreset(
            name="anthropic",
            title="Anthropic",
            api=Api.ANTHROPIC,
            base_url="https://api.anthropic.com",
            api_key_env="ANTHROPIC_API_KEY",
            example_model="claude-sonnet-5-6",
            images=True,
            dialect=Dialect(default_output_tokens=64_000),
        ),
        ServerPreset(
            name="gemini",
            title="Gemini",
            api=Api.OPENAI,
            base_url="https://generativelanguage.googleapis.com/v1beta/openai",
            api_key_env="GEMINI_API_KEY",
            example_model="gemini-3.8-flash",
            images=True,
            dialect=Dialect(needs_signed_calls=True),
        ),
        ServerPreset(
            name="openrouter",
            title="OpenRouter",
            api=Api.OPENAI,
            base_url="https://openrouter.ai/api/v1",
            api_key_env="OPENROUTER_API_KEY",
            dialect=Dialect(is_router=True),
        ),
        ServerPreset(
            name="ollama", title="Ollama", api=Api.OPENAI, base_url="http://127.0.0.1:11434/v1"
        ),
        ServerPreset(
            name="llama.cpp", title="llama.cpp", api=Api.OPENAI, base_url="http://127.0.0.1:8080/v1"
        ),
        ServerPreset(
            name="vllm", title="vLLM", api=Api.OPENAI, base_url="http://127.0.0.1:8000/v1"
        ),
        ServerPreset(
            name="demo",
            title="Scripted demo (not an AI, needs no key)",
            api=Api.DEMO,
            base_url="demo://scripted",
            example_model="demo",
        ),
    )
}


def dialect_of(model: Model) -> Dialect:
    return PRESETS[model.preset].dialect if model.preset else Dialect()
