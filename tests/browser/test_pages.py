"""Reading and operating pages. Each test walks through several, since a browser starts slowly."""

from pathlib import Path

from harness import disk
from tests.browser.sites import Answer
from tests.browser.surfing import Surfer

FORM = """<title>Order</title><nav aria-label=Top><a href=/help>Help</a></nav><h1>Order</h1>
<p>Some <b>bold</b> text.<span hidden>Unseen</span><ul><li>One<li><p>Two</ul>
<table><tr><th>Item<th>Price<tr><td>Tea<td>3</table>
<details><summary>More</summary>Folded</details>
<form method=post action=/order enctype=multipart/form-data>
<p><label>Name <input name=name value=old></label>
<p><label for=p>Secret</label><input id=p type=password name=s>
<button type=button onclick="p.type='text'">Show</button>
<p><select name=size aria-label=Size><option>Small<option value=l>Large</select>
<p><label><input type=checkbox name=gift style="display:none"> Gift</label>
<p><input type=date name=day aria-label=Day><textarea name=note placeholder=Note></textarea>
<p><input type=file name=doc aria-label=Document><input type=file name=more id=more hidden>
<button type=button onclick="more.click()">Attach</button>
<p><button disabled>Never</button><button>Send</button></form>
<div contenteditable aria-label=Editor>Draft</div>"""


async def test_a_bot_fills_in_a_form_uploads_and_reads_the_result(world, site, tmp_path_factory):
    site.pages = {"/": FORM, "/order": lambda request: f"<pre>{request.body.decode()}</pre>"}
    granted, outside = tmp_path_factory.mktemp("granted"), tmp_path_factory.mktemp("outside")
    (granted / "a.txt").write_text("first file")
    (granted / "b.txt").write_text("second file")
    (outside / "c.txt").write_text("private")
    (granted / "link.txt").symlink_to(outside / "c.txt")
    await world.call("workspace.grant", bot_id="Ada", path=str(granted))
    ada = await Surfer.of(world, site)

    opened = await ada.open(f"{site.url}/?token=hush")
    assert opened["title"] == "Order"
    assert ada.outline.startswith(
        "<nav Top>\n[1 link: Help → /help]\n</nav>\n# Order\nSome bold text.\n* One\n* Two\n"
        "<table>\nItem | Price\nTea | 3\n</table>\n[2 summary collapsed: More]\n<form>\n"
        "[3 textbox: Name = old]\n"
    )
    assert (await ada.type("Name", "Zoë 你好"))["changed"].startswith(
        "+ [3 textbox: Name = Zoë 你好]"
    )
    assert "Secret = (hidden)" in (await ada.type("Secret", "hunter2"))["changed"]
    await ada.click("Show")
    await ada.type("Day", "2030-01-02")
    assert (await ada.type("Day", "soon"))["code"] == "not-actionable"
    await ada.type("Note", "a")
    await ada("browser_press_key", key="Shift+b")
    assert "Editor = Final" in (await ada.type("Editor", "Final"))["changed"]
    assert "checked" in (await ada.click("Gift"))["changed"]
    assert (
        "Small, Large"
        in (await ada("browser_select", ref=ada.ref("Size"), options=["X"]))["message"]
    )
    await ada("browser_select", ref=ada.ref("Size"), options=["Large"])
    await ada("browser_upload", ref=ada.ref("Document"), paths=[str(granted / "a.txt")])
    await ada("browser_upload", ref=ada.ref("Attach"), paths=[str(granted / "b.txt")])
    await ada("write_file", path="note.md", content="From Memory.")
    for path in (outside / "c.txt", granted / "link.txt", world.home.token, "note.md"):
        refused = await ada("browser_upload", ref=ada.ref("Document"), paths=[str(path)])
        assert refused["code"] == "out-of-reach"
    assert "hunter2" not in await ada.observe()

    received = (await ada.click("Send"))["outline"]
    assert "hunter2" not in received
    for value in (
        "Zoë 你好",
        "[password ",
        "\nl\n",
        "\non\n",
        "2030-01-02",
        "\naB\n",
        "first file",
    ):
        assert value in received
    assert 'filename="b.txt"' in received and "second file" in received
    assert (await ada.click("Send"))["code"] == "stale-ref"
    assert "# Order" in (await ada("browser_tabs", action="back"))["outline"]
    assert (await ada.click("Send"))["code"] == "stale-ref"

    trail = (await world.call("browser.audit", bot_id="Ada"))["entries"]
    assert not any(secret in str(trail) for secret in ("hunter2", "hush", "Zoë", str(granted)))
    typed = [each for each in trail if each["action"] == "type"][-1]
    assert (typed["detail"], typed["url"]) == ("ref 3, 6 characters", f"{site.url}/")
    assert {"ok", "stale-ref", "out-of-reach"} <= {each["outcome"] for each in trail}
    assert await ada.refusal("read_file", path=f"{world.home.browsers}/default/cookies.json") == (
        "out-of-reach"
    )


async def test_frames_shadows_and_long_pages_are_read_and_operated(world, site, other):
    button = "<button onclick=\"this.textContent='{0} done'\">{0}</button>".format
    other.pages = {"/": f"<div style='height:400px'></div>{button('Far')}<input aria-label=Card>"}
    site.pages = {
        "/": f"""<div id=host><i slot=s>Slotted</i></div><iframe src=/near></iframe>
            <div style='height:2000px'></div><iframe src={other.url} style='padding:20px'></iframe>
            <script>host.attachShadow({{mode:'open'}}).innerHTML =
            `<slot name=s></slot>{button("Shadow")}`; document.title = 'Half \\ud800'</script>""",
        "/near": button("Near"),
        "/long": "".join(f"<p>Paragraph {number} of many" for number in range(3000)),
        "/live": """<button onclick="fetch('/data').then(r => r.text()).then(t => out.append(t))">
            Load</button><p id=out></p><span style='cursor:pointer'
            onclick="setTimeout(() => out.append(' Late'), 300)">Later</span>
            <button onclick='this.remove()'>Once</button>
            <div style='position:relative'><button>Under</button>
            <div style='position:absolute;inset:0'>Banner</div></div>
            <div style='height:3000px'></div>
            <script>onscroll = () => out.append(' Scrolled')</script>""",
        "/data": "Fetched",
    }
    await world.add_model(images=True)
    ada = await Surfer.of(world, site, other)

    assert (await ada.open(site.url))["title"] == "Half \ufffd"
    assert "Slotted" in ada.outline
    for name in ("Shadow", "Near", "Far"):
        assert f"{name} done" in (await ada.click(name))["changed"]
    assert "Card = 42" in (await ada.type("Card", "42"))["changed"]

    first = await ada.open(f"{site.url}/long")
    count = int(first["page"].removeprefix("1 of "))
    rest = [(await ada("browser_observe", page=n))["outline"] for n in range(2, count + 1)]
    whole = "".join([first["outline"], *rest]).split("\n")
    assert whole == [f"Paragraph {number} of many" for number in range(3000)]
    assert await ada.refusal("browser_observe", page=count + 1) == "invalid-arguments"
    assert (await ada("browser_observe", find="graph 2500 "))["outline"].count("\n") == 2

    await ada.open(f"{site.url}/live")
    assert (await ada.click("Load"))["changed"] == "+ Fetched"
    await ada.click("Later")
    assert "notes" not in await ada("browser_wait", text="fetched late")
    assert (await ada("browser_wait", text="Never", seconds=0))["notes"]
    await ada.click("Once")
    assert (await ada.click("Once"))["code"] == "stale-ref"
    assert "covered by <div> Banner" in (await ada.click("Under"))["message"]
    assert "Scrolled" in (await ada("browser_scroll"))["changed"]
    assert "404" in (await ada.open(f"{site.url}/missing"))["notes"][0]
    await ada("browser_screenshot")
    assert "data:image/jpeg;base64,/9j/" in str(ada.request.raw)


async def test_a_download_stays_out_of_the_hosts_reserve_of_disk(world, site, monkeypatch):
    report = Answer("a,b", headers={"Content-Disposition": "attachment; filename=report.csv"})
    site.pages = {"/": "<a href=/report>Report</a>", "/report": report}
    ada = await Surfer.of(world, site)
    await ada.open(site.url)
    monkeypatch.setattr(disk, "LEAST_RESERVE_BYTES", 2**62)
    clicked = await ada.click("Report")
    assert "disk has no room" in clicked["notes"][0] and not clicked.get("downloads")


async def test_dialogs_popups_downloads_and_stalls_do_not_hang_a_turn(world, site, monkeypatch):
    attachment = {"Content-Disposition": 'attachment; filename="../report.csv"'}
    site.pages = {
        "/": """<button onclick="alert('Hello')">Alert</button><p id=out></p>
            <button onclick="out.append(prompt('Who?'))">Prompt</button>
            <button onclick="window.open('/popup')">Window</button>
            <a href=/popup target=_blank>Blank</a><a href=/report>Report</a>
            <a href=mailto:ada@bots.example>Mail</a><button onclick="for(;;);">Spin</button>
            <script>onbeforeunload = () => 'Stay'</script>""",
        "/popup": "<button onclick='window.close()'>Close</button>",
        "/report": Answer("a,b", headers=attachment),
        "/locked": Answer("Locked.", 401, {"WWW-Authenticate": "Basic"}),
        "/greets": "<script>document.write(confirm('Sure?'))</script>",
        "/stall": site.stall,
        "/nags": "<script>for (;;) alert()</script>",
        "/polls": "Live<script>fetch('/stall'); setInterval(() => fetch('/stall'), 100)</script>",
    }
    ada = await Surfer.of(world, site)
    await ada.open(site.url)
    assert (await ada.click("Alert"))["notes"] == ["The page showed an alert: Hello"]
    assert (await ada.click("Prompt"))["dialog"] == {"kind": "prompt", "message": "Who?"}
    assert (await ada("browser_observe"))["dialog"]
    assert (await ada.click("Alert"))["code"] == "dialog-open"
    assert (await ada("browser_dialog", accept=True, text="Ada"))["changed"] == "+ Ada"

    for name in ("Window", "Blank"):
        popup = await ada.click(name)
        assert [tab["current"] for tab in popup["tabs"]] == [False, True]
        ada.outline = popup["outline"]
        back = await ada.click("Close")
        assert back["tab_id"] == 1
        ada.outline = back["outline"]

    (saved,) = map(Path, (await ada.click("Report"))["downloads"])
    assert saved.name.endswith("report.csv")
    assert "a,b" in str(await ada("read_file", path=str(saved)))
    assert "code" not in await ada.click("Mail")
    assert (await ada.open(f"{site.url}/report"))["downloads"]
    assert "401" in str(await ada.open(f"{site.url}/locked"))
    assert (await ada.open(f"{site.url}/greets"))["dialog"]["kind"] == "confirm"
    assert (await ada("browser_dialog", accept=False))["outline"] == "false"

    await ada.open(site.url)
    for stuck in (lambda: ada.open(f"{site.url}/stall"), lambda: ada.click("Spin")):
        with monkeypatch.context() as patch:
            patch.setattr("actors.browser.chromium.visit.SETTLE_SECONDS", 0.7)
            assert (await stuck())["code"] == "timeout"
        assert "Spin" in await ada.observe()
    with monkeypatch.context() as patch:
        patch.setattr("actors.browser.chromium.visit.SETTLE_SECONDS", 0.7)
        assert (await ada.open(f"{site.url}/nags"))["code"] == "timeout"
    monkeypatch.setattr("actors.browser.chromium.tab._RESTLESS_SECONDS", 0.3)
    assert (await ada.open(f"{site.url}/polls"))["outline"] == "Live"
