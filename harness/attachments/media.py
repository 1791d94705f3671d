"""Which files a bot is shown or told with their message. A platform gives only a name to go by."""

from enum import Enum, auto

from harness.attachments import names
from harness.errors import Refusal

MAX_BYTES = 25_000_000  # What OpenAI's transcription takes.

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
# A server tells the format by the name, and knows Opus only as the Ogg that holds it.
_SOUNDS = {
    **{each: each for each in (".aac", ".amr", ".flac", ".m4a", ".mp3", ".mpga", ".ogg", ".wav")},
    ".oga": ".ogg",
    ".opus": ".ogg",
    ".weba": ".webm",
}
_SOUND_OR_FILM = (".mp4", ".webm")


class Medium(Enum):
    PICTURE = auto()
    AUDIO = auto()


def of(name: str) -> Medium | None:
    suffix, name = names.suffix(name).lower(), name.lower()
    if suffix in _SOUNDS or (suffix in _SOUND_OR_FILM and name.startswith(("audio", "voice"))):
        return Medium.AUDIO
    if suffix in _PICTURES or (not suffix and name.startswith("image")):
        return Medium.PICTURE
    return None


def sound_name(name: str) -> str:
    """For a transcription server, which need not learn the real one."""
    suffix = names.suffix(name).lower()
    return f"audio{_SOUNDS.get(suffix, suffix)}"


def require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal("too-large", f"It has over {MAX_BYTES:,} bytes. Ask for a smaller one.")
