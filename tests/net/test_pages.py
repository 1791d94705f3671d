import gzip

import trio

from actors.net import fetch
from actors.tools import web

SITE = "https://site.example"


async def streamed(*chunks, forever=False):
    for chunk in chunks:
        yield chunk
    if forever:
        await trio.sleep_forever()


async def test_html_becomes_readable_text_with_absolute_links(ada, internet):
    html = """<html><head><title>Guide</title><meta name="x" content="junk">
        <style>junk</style><script>junk()</script></head>
        <body><nav><a href="/">junk</a></nav><form><article><header><h1>Install</h1></header>
        <p>See <a href="faq">the FAQ</a> &amp; more.<img src="data:image/png;base64,junk"></p>
        <pre>if a:\n    b()</pre></article></form>"""
    internet.redirect("/", "/docs/guide")
    internet.serve("/docs/guide", html=html)
    page = await ada("web_fetch", url=SITE)
    assert page["url"] == f"{SITE}/docs/guide"
    for part in ("Guide", "# Install", f"[the FAQ]({SITE}/docs/faq) & more.", "if a:\n    b()"):
        assert part in page["text"]
    assert "junk" not in page["text"]
    assert not {"cookie", "authorization", "referer"} & set(internet.dialled[1].headers)


async def test_other_text_comes_as_it_is(ada, internet):
    for mime, body, text in [
        ("application/ld+json", b'{"a":  "<b>"}', '{"a":  "<b>"}'),
        ("text/plain; charset=gbk", "北京".encode("gbk"), "北京"),
    ]:
        headers = {"Content-Type": mime, "Content-Encoding": "gzip"}
        internet.serve("/", content=streamed(gzip.compress(body)), headers=headers)
        assert await ada("web_fetch", url=SITE) == {"url": SITE, "text": text}


async def test_a_long_page_goes_on_in_a_file(ada, internet):
    text = "".join(f"line {n}\n" for n in range(4000))
    internet.serve("/", text=text)
    page = await ada("web_fetch", url=SITE)
    read, path = page["text"], page["whole_page_in"]
    while "next" in page:
        page = await ada("read_file", path=path, **page["next"])
        read += page["text"]
    assert read == text


async def test_what_cannot_be_read_is_refused(world, ada, internet):
    world.allow_hosts()
    bomb = gzip.compress(bytes(fetch.MAX_BYTES + 1))
    internet.serve("/bomb", content=streamed(bomb), headers={"Content-Encoding": "gzip"})
    internet.serve("/layers", content=streamed(bomb), headers={"Content-Encoding": "gzip, gzip"})
    internet.serve("/broken", content=streamed(b"plain"), headers={"Content-Encoding": "gzip"})
    internet.serve("/huge", content=streamed(forever=True), headers={"Content-Length": "9" * 12})
    internet.serve("/pdf", content=b"%PDF-1.4", headers={"Content-Type": "application/pdf"})
    internet.serve("/liar", html="\0" * 500)
    internet.serve("/hex", content=b"a", headers={"Content-Type": "text/plain; charset=hex"})
    internet.redirect("/loop", "/loop")
    for code, paths in {
        "too-large": ["bomb", "huge"],
        "fetch-failed": ["layers", "broken", "hex", "loop"],
        "not-text": ["pdf", "liar"],
        "http-error": ["missing"],
    }.items():
        for path in paths:
            assert await ada.refusal("web_fetch", url=f"{SITE}/{path}") == code, path


async def test_a_page_that_never_ends_times_out(ada, internet, monkeypatch):
    monkeypatch.setattr(web, "MAX_SECONDS", 0.1)
    internet.serve("/", content=streamed(b"a", forever=True))
    assert await ada.refusal("web_fetch", url=SITE) == "timeout"
