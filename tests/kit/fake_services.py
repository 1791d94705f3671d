"""How the named services depart from plain chat completions: what each adds, demands and tells."""

import json

from tests.kit.fake_rules import Invalid

UNSIGNED = "skip_thought_signature_validator"
FINGERPRINTS = {"ollama": "fp_ollama", "vllm": "vllm-0.26.0-fake"}


def check(service, request):
    """Raise `Invalid` with the first of the service's own rules that the request breaks."""
    if request.api != "openai":
        return
    messages = request.history
    if service != "openrouter" and (unknown := {"session_id", "cache_control"} & set(request.body)):
        raise Invalid(f"Unrecognized request argument supplied: {min(unknown)}")
    turn_from = max((n for n, each in enumerate(messages) if each["role"] == "user"), default=0)
    for position, message in enumerate(messages):
        calls = message.get("tool_calls") or []
        signed = request.signature("", position)
        signatures = [_thought_signature(call) for call in calls]
        details = message.get("reasoning_details", [])
        if (any(signatures) and service != "gemini") or (details and service != "openrouter"):
            raise Invalid(f"messages.{position}: extra inputs are not permitted")
        for detail in details:
            if detail["type"] == "reasoning.encrypted":
                signatures.insert(0, detail["data"])
            elif detail.get("signature") != request.signature(detail["text"], position):
                raise Invalid(f"messages.{position}: Invalid `signature` in `thinking` block")
        if not set(signatures) <= {signed, UNSIGNED, None}:
            raise Invalid("Corrupted thought signature.")
        if calls and position > turn_from and _is_gemini(service, request) and not signatures[0]:
            raise Invalid("Function call is missing a thought_signature in functionCall parts.")


def refusal(service, message):
    """The body of a 400."""
    if service == "gemini":
        return [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    if service == "openrouter":
        metadata = {"raw": json.dumps(error), "provider_name": "Upstream"}
        return {"error": {"code": 400, "message": "Provider returned error", "metadata": metadata}}
    return error


def additions(service, request, answer):
    """The keyword arguments with which `openai_stream` answers as this service."""
    signed, first_call = request.signature("", -1), answer.tool_calls[:1]
    if service == "gemini":
        return {"extra_content": {"google": {"thought_signature": signed}}}
    if service != "openrouter":
        return {"fingerprint": FINGERPRINTS.get(service)}
    if _is_gemini(service, request):
        detail = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "data": signed}
        return {"details": [{**detail, "index": 0} for _ in first_call]}
    if not (text := answer.reasoning):
        return {"details": []}
    front = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    ends = {"text": text[:2], "signature": ""}, {"text": text[2:]}
    closing = {"signature": request.signature(text, -1)}
    return {"details": [front | each for each in (*ends, closing)]}


def caches(service, request):
    return (
        service != "openrouter" or "claude" not in request.model or "cache_control" in request.body
    )


def description(service, request, fake):
    """What the service says of its models at this path, or None."""
    size, names = fake.context_tokens or 131_072, fake.models or ["m"]
    match service, request.path.partition("?")[0]:
        case "llama.cpp", "/props":
            slot, modalities = {"n_ctx": size}, {"vision": fake.images, "audio": False}
            return {"default_generation_settings": slot, "modalities": modalities}
        case "ollama", "/api/show" if request.model in names:
            capabilities = ["completion", "tools", *["vision"] * fake.images]
            return {"capabilities": capabilities, "model_info": {"fake.context_length": 262_144}}
        case "ollama", "/api/ps":
            loaded = {each.model for each in fake.requests}
            return {"models": [{"name": f"{n}:latest", "context_length": size} for n in loaded]}
        case "vllm", "/v1/models":
            return {"data": [{"id": name, "max_model_len": size} for name in names]}
        case "openrouter", "/v1/models":
            listed = {
                "context_length": 2 * size,
                "top_provider": {"context_length": size},
                "architecture": {"input_modalities": ["text", *["image"] * fake.images]},
            }
            other = {"id": "other", "context_length": 999}
            return {"data": [other, *({"id": name, **listed} for name in names)]}
    return None


def _is_gemini(service, request):
    return service == "gemini" or (service == "openrouter" and "gemini" in request.model)


def _thought_signature(call):
    return call.get("extra_content", {}).get("google", {}).get("thought_signature")
