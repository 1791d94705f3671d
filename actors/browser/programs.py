"""Finding the browser that is installed."""

import os
import shutil

VARIABLE = "BOTHARNESS_BROWSER"
MISSING = (
    "No browser is installed on the Host. Install Chrome, Chromium or Edge, for example with "
    f"`sudo apt install chromium`, or start the Host with {VARIABLE} set to its program."
)
MISSING_ON_MACHINE = (
    "No browser is installed on the Machine. Install Chrome, Chromium or Edge there, or in its "
    "image, for example with `apt install chromium`."
)

_NAMES = ("google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "microsoft-edge")
_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")


def find() -> str | None:
    if chosen := os.environ.get(VARIABLE):
        return shutil.which(chosen)
    apps = (f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _APPS)
    return next(filter(None, map(shutil.which, (*_NAMES, *apps))), None)
