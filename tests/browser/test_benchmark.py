import trio

from benchmarks.browser import run
from benchmarks.browser.pages import PAGES


def test_our_outline_is_smaller_than_playwrights_snapshot(site, tmp_path):
    site.pages["/small"] = PAGES["small"]
    (ours,) = trio.run(run.ours, site.host, ["small"], tmp_path, 1)
    assert 0 < ours.size < min(each.size for each in run.playwright(site.host, ["small"], 1))
