"""Files dragged in from outside the browser."""


def drop(page, folder, files):
    """Chromium makes the events itself, as it does for a real pointer."""
    for name, content in files.items():
        (folder / name).write_bytes(content)
    data = {"items": [], "files": [str(folder / name) for name in files], "dragOperationsMask": 1}
    box = page.get_by_role("main").bounding_box()
    middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    devtools = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": kind, "data": data, **middle})
