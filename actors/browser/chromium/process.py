"""Starting the browser. Its only debugging endpoint is a socket pair, which has no address."""

import os
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import trio

from actors.browser import programs
from actors.browser.chromium import relay, transfers
from actors.browser.chromium.transfers import Transfers
from actors.processes.children import open_child
from actors.processes.piped import Process
from harness.errors import Refusal
from harness.files import remove_tree
from harness.home import Home
from harness.quoting import clip

WIDTH, HEIGHT = 1280, 800

_LOG = "browser.log"
_UNWANTED = (
    "AutofillServerCommunication", "BackForwardCache", "HttpsUpgrades", "MediaRouter",
    "OptimizationHints", "PaintHolding", "Prerender2", "Translate",
    "ProcessPerSiteUpToMainFrameThreshold",  # One bot's dialog would freeze another's tab.
    "PreloadTopChromeWebUI", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI",
)  # fmt: skip
_FLAGS = (
    "--headless=new", "--remote-debugging-pipe", "--no-startup-window", "--no-first-run",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-breakpad", "--disable-default-apps", "--disable-extensions", "--mute-audio",
    "--disable-component-extensions-with-background-pages", "--disable-field-trial-config",
    "--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding", "--disable-smooth-scrolling", "--deny-permission-prompts",
    "--password-store=basic", "--use-mock-keychain", "--enable-aggressive-domstorage-flushing",
    f"--disable-features={','.join(_UNWANTED)}",
    "--disk-cache-size=200000000",
    f"--window-size={WIDTH},{HEIGHT}",
    # With these, nothing leaves but through the relay.
    "--disable-quic", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--proxy-bypass-list=<-loopback>", "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE 127.0.0.1",
)  # fmt: skip
_PREFERENCES = {
    "credentials_enable_service": False,
    "autofill": {"profile_enabled": False, "credit_card_enabled": False},
    "net": {"network_prediction_options": 2},
    "plugins": {"always_open_pdf_externally": True},
    "safebrowsing": {"enabled": False},
    "ssl": {"error_override_allowed": False},  # A bot would click its way past the warning.
    "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
}
# The browser reads commands from descriptor 3 and writes to 4.
_REDIRECT = ("/bin/sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "browser")


class Running(NamedTuple):
    """A browser's process, here or on a Machine."""

    process: Process  # Its `stdio` speaks CDP.
    entrances: Sequence[relay.Entrance]
    transfers: Transfers
    last_words: Callable[[], str | None]  # Once it has ended.


class _Debugged:
    stderr = None  # That goes to its log.

    def __init__(self, process: trio.Process, stdio: trio.SocketStream) -> None:
        self.stdio = stdio
        self.wait = process.wait
        self._process = process

    @property
    def returncode(self) -> int | None:
        return self._process.returncode


@asynccontextmanager
async def open_process(
    home: Home, folder: Path, *, is_enclosed: bool = False
) -> AsyncIterator[Running]:
    """`is_enclosed`: a container is its sandbox, and forbids the namespaces of its own."""
    if (program := programs.find()) is None:
        raise Refusal("no-browser", programs.MISSING)
    await trio.to_thread.run_sync(_prepare, folder)
    argv = [*_REDIRECT, program, *_FLAGS, f"--user-data-dir={folder}/data"]
    if is_enclosed or os.geteuid() == 0:
        argv.append("--no-sandbox")  # It refuses to start otherwise.
    if is_enclosed:
        argv.append("--disable-dev-shm-usage")  # That has only 64 MB.
    ours, theirs = socket.socketpair()
    with ours, theirs, (folder / _LOG).open("wb") as log:
        async with (
            relay.open_entrances() as (entrances, proxy),
            open_child(home, [*argv, proxy], stdin=theirs.fileno(), stderr=log.fileno()) as process,
            trio.SocketStream(trio.socket.from_stdlib_socket(ours)) as stream,
        ):
            theirs.close()
            last_words = partial(_last_words, folder)
            yield Running(_Debugged(process, stream), entrances, Transfers(folder), last_words)
    await trio.to_thread.run_sync(remove_tree, folder / transfers.FOLDER)


def _last_words(folder: Path) -> str:
    lines = (folder / _LOG).read_text(errors="replace").strip().splitlines() or [""]
    return clip(next((line for line in lines if "FATAL" in line), lines[-1]), 400)


def _prepare(folder: Path) -> None:
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    (folder / "data/Default").mkdir(parents=True, exist_ok=True)
    # The Host holds the profile's lease, so any lock is that of a browser that was killed.
    for lock in folder.glob("data/Singleton*"):
        lock.unlink()
    if not (preferences := folder / "data/Default/Preferences").exists():
        preferences.write_bytes(msgspec.json.encode(_PREFERENCES))
    with suppress(OSError):
        remove_tree(folder / transfers.FOLDER)
    (folder / transfers.FOLDER).mkdir()
