"""Presets, validation and keys."""

import stat

import pytest
from msgspec.structs import replace

from harness.errors import Refusal
from harness.models import keys
from harness.models.checks import checked
from harness.models.presets import PRESETS
from harness.models.records import Api, Model

MODEL = Model(name="main", api=Api.OPENAI, base_url="http://127.0.0.1:1/v1", model="m")


@pytest.mark.parametrize("preset", PRESETS.values(), ids=PRESETS)
def test_every_preset_is_valid_as_it_stands(preset):
    model = replace(MODEL, api=preset.api, base_url=preset.base_url, preset=preset.name)
    assert checked(model) == replace(model, images=preset.images)


@pytest.mark.parametrize(("given", "images"), [(None, True), (False, False)])
@pytest.mark.parametrize("api", [Api.OPENAI, Api.OPENAI_RESPONSES])
def test_openai_is_known_under_both_its_apis_and_takes_images_unless_told(api, given, images):
    model = checked(replace(MODEL, api=api, base_url=PRESETS["openai"].base_url, images=given))
    assert (model.api, model.preset, model.images) == (api, "openai", images)
    assert checked(model) == model


@pytest.mark.parametrize(
    ("api", "given", "base_url", "preset"),
    [
        (Api.OPENAI, " http://localhost:8080/v1/ ", "http://localhost:8080/v1", None),
        (Api.OPENAI, "http://127.0.0.1:11434/v1", "http://127.0.0.1:11434/v1", None),
        (
            Api.OPENAI,
            "https://api.deepseek.com/chat/completions/",
            "https://api.deepseek.com",
            "deepseek",
        ),
        (
            Api.ANTHROPIC,
            "https://api.deepseek.com/anthropic/v1/messages",
            "https://api.deepseek.com/anthropic/v1",
            None,
        ),
        (Api.OPENAI_RESPONSES, "http://localhost/v1/responses", "http://localhost/v1", None),
        (Api.DEMO, "", "demo://scripted", "demo"),
    ],
)
def test_a_pasted_address_is_tidied_and_a_known_host_gets_its_preset(api, given, base_url, preset):
    model = checked(replace(MODEL, api=api, base_url=given))
    assert (model.base_url, model.preset) == (base_url, preset)


@pytest.mark.parametrize(
    "changes",
    [
        {"base_url": "localhost:8080"},
        {"base_url": "ftp://localhost"},
        {"base_url": "http://localhost:port"},
        {"base_url": "http://local\nhost"},
        {"base_url": "http://me:sk-secret@localhost"},
        {"base_url": "http://localhost/v1?key=sk-secret"},
        {"base_url": "http://localhost/v1#"},
        {"api_key_env": "sk-secret"},
        {"api_key_env": "KEY", "key_id": "1"},
        {"preset": "unheard-of"},
        {"preset": "anthropic"},
        {"model": " "},
        {"name": ""},
        {"max_concurrent": 0},
        {"idle_timeout": float("nan")},
        {"anthropic_version": "latest\n"},
        {"extra_body": {"messages": []}},
    ],
)
def test_a_bad_setting_is_refused_without_repeating_a_secret(changes):
    with pytest.raises(Refusal) as raised:
        checked(replace(MODEL, **changes))
    assert raised.value.code == "invalid-params"
    assert "sk-secret" not in raised.value.message


def test_a_pasted_key_is_trimmed_kept_private_and_can_be_discarded(home):
    model = replace(MODEL, key_id=keys.store(home, " sk-secret\r\n"))
    assert keys.resolve(home, model).key == "sk-secret"
    assert stat.S_IMODE(home.keys.stat().st_mode) == 0o700
    assert stat.S_IMODE((home.keys / model.key_id).stat().st_mode) == 0o600
    keys.discard(home, model.key_id)
    with pytest.raises(Refusal, match="key file is missing"):
        keys.resolve(home, model)


@pytest.mark.parametrize("key", ["", "sk-secret\nmore", "Bearer sk-secret", "sk-secret\u200b"])
def test_a_key_that_fits_no_header_is_refused_unseen(home, key):
    with pytest.raises(Refusal) as raised:
        keys.store(home, key)
    assert "sk-secret" not in raised.value.message
    assert not home.keys.exists()


def test_a_key_can_come_from_the_environment_or_be_absent(home, monkeypatch):
    monkeypatch.setenv("TEST_MODEL_KEY", "sk-secret\n")
    assert keys.resolve(home, replace(MODEL, api_key_env="TEST_MODEL_KEY")).key == "sk-secret"
    assert keys.resolve(home, MODEL).key is None
