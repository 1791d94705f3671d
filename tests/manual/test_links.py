import re
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
INDEX = ROOT / "docs" / "README.md"
MANUAL = sorted(INDEX.parent.rglob("*.md"))


@cache
def parsed(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


@cache
def anchors(page):
    """As GitHub makes them: a heading that comes again gets -1, then -2."""
    tokens, seen = parsed(page), Counter()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            seen[re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")] += 1
    return {f"{name}-{n}" if n else name for name, count in seen.items() for n in range(count)}


def links(page):
    for token in parsed(page):
        for part in token.children or ():
            address = urlsplit(part.attrs.get("href") or part.attrs.get("src") or "not:a-link")
            if not address.scheme:
                target = (page.parent / address.path).resolve() if address.path else page
                yield target, unquote(address.fragment)


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)} -> {target}#{anchor}"
        for page in [*ROOT.glob("*.md"), *MANUAL]
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken, "\n".join(broken)


def test_the_index_leads_to_every_page():
    assert set(MANUAL) - {target for target, _ in links(INDEX)} == {INDEX}


def test_every_page_that_the_source_names_is_there():
    files = [ROOT / "Makefile", *(ROOT / "deploy").rglob("*.yaml")]
    for package in ("actors", "harness", "gateway", "benchmarks"):
        files += (ROOT / package).rglob("*.py")
    named = {name for file in files for name in re.findall(r"docs/[\w/-]+\.md", file.read_text())}
    assert named and not [name for name in named if not (ROOT / name).exists()]
