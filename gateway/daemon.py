"""The host as a process."""

import gc
import logging
import os
import resource
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence

import trio

from actors.host.root import open_host
from gateway.server import open_gateway
from harness.bots import registry as bots
from harness.errors import Refusal
from harness.home import Home

logger = logging.getLogger(__name__)

# Systems start with 256 or 1,024, and a connection holds four while it speaks HTTP.
_DESCRIPTORS = 10_240
# After each system call the loop waits this long for a busy thread's GIL. Python's own is 5 ms.
_SWITCH_SECONDS = 0.0005

OnReady = Callable[[bool], Awaitable[None]]


def run(home: Home, host: str, port: int, public_names: Sequence[str], on_ready: OnReady) -> None:
    """Serve until SIGTERM or SIGINT, then stop in order.

    `on_ready` is told whether the profile has no bot yet.
    """
    os.umask(0o077)
    sys.setswitchinterval(_SWITCH_SECONDS)
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _DESCRIPTORS:
        allowed = _DESCRIPTORS if hard < 0 else min(_DESCRIPTORS, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    try:
        trio.run(_serve, home, host, port, public_names, on_ready)
    except OSError as error:
        raise Refusal(
            "home-unusable", f"Cannot use the profile in {home.root}: {error}. Check that folder."
        ) from None
    except Refusal:
        raise
    except Exception:
        logger.exception("the host crashed")
        raise SystemExit(1) from None


async def _serve(
    home: Home, host: str, port: int, public_names: Sequence[str], on_ready: OnReady
) -> None:
    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with (
            open_host(home) as runtime,
            open_gateway(runtime, host, port, public_names) as endpoint,
        ):
            # What start-up made lives for ever; the collector need not walk it during a wake.
            gc.freeze()
            logger.info("serving %s at %s", home.root, endpoint.url)
            database = runtime.database
            await on_ready(
                not database.problem and not database.peek(lambda db: bots.page(db, 1, None)).bots
            )
            await anext(signals)
            logger.info("stopping")
