"""The entry point. It sets the garbage collector up before anything else is imported."""

import atexit
import gc

from gateway.importing import never_collected

# With Python's 700, bursts of wakes are much spent walking objects that are in use.
_YOUNG_OBJECTS = 10_000


def main() -> None:
    gc.set_threshold(_YOUNG_OBJECTS)
    atexit.register(gc.freeze)  # Or Python walks every module's objects before it exits.
    with never_collected():
        from gateway.cli import main as command_line

    command_line.main()


if __name__ == "__main__":
    main()
