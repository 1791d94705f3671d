"""A page beside a program that has taken the host's port, and what its addresses give away."""

import hmac
import random
from contextlib import contextmanager
from urllib.parse import urlsplit

import trio
from playwright.sync_api import expect

from tests.kit.impostor import Impostor
from tests.kit.site import find_chromium
from tests.web.chatting import composer, log, row, view_of, write

WITH_THE_STORED_PASS = """async () => {
    const sign = await (await import("/web/any/core/sign-in.js")).passSigner();
    return Promise.all(["", "?pass=run", "?pass=lasting"].map(async (query) => {
        const {challenge} = await (await fetch("/challenge?nonce=nnnnnnnnnnnnnnnn")).json();
        const signed = await sign("client", challenge, "POST", `/resume${query}`);
        const headers = {Authorization: `Ticket ${challenge}.${signed}`};
        return (await fetch(`/resume${query}`, {method: "POST", headers})).status;
    }));
}"""


@contextmanager
def port_taken(site, impostor):
    port, scope, gone = urlsplit(site.world.endpoint.url).port, trio.CancelScope(), trio.Event()

    async def serve(task_status):
        with scope:
            await impostor.serve(port, task_status)
        gone.set()

    async def leave():
        scope.cancel()
        await gone.wait()

    site.crash()
    site.run(site.world._nursery.start, serve)
    yield
    site.run(leave)
    site.start()


def attach(page, folder, files):
    """From the disk, since Playwright takes seconds to hand a page megabytes."""
    for name, content in files.items():
        (folder / name).write_bytes(content)
    page.locator("chat-composer input[type=file]").set_input_files([folder / n for n in files])


def test_an_open_page_gives_an_impostor_nothing_and_runs_none_of_its_scripts(site, tmp_path):
    page, impostor = site.open(view_of(site), cold=True), Impostor(challenge=b"{}")
    expect(composer(page)).to_be_visible()
    with port_taken(site, impostor):
        write(page, "private words")
        attach(page, tmp_path, {"private.txt": b"private bytes"})
        expect(page.get_by_role("list", name="Attachments").get_by_role("alert")).to_be_visible()
        page.evaluate("location.hash = '#/settings'")  # Its scripts are not loaded yet.
        page.get_by_role("main").get_by_role("button", name="Try again").click()
        assert page.evaluate("globalThis.taken") is None

    assert {target.split("/")[1].partition("?")[0] for target in impostor.targets} == {
        "challenge",
        "web",
    }
    assert b"private" not in impostor.heard and b"icket" not in impostor.heard
    assert any("integrity" in problem for problem in site.problems)
    site.problems.clear()
    expect(page.get_by_label("Your name")).to_be_visible()
    page.goto(f"{site.world.endpoint.origin}/{view_of(site)}")
    expect(row(page, "private words")).to_be_visible()


def test_a_false_proof_signs_the_page_out(site):
    page, impostor = site.open(view_of(site), cold=True), Impostor()
    expect(composer(page)).to_be_visible()
    with port_taken(site, impostor):
        expect(page.get_by_text("You are signed out")).to_be_visible()
    assert all(target.startswith(("/challenge?", "/web/")) for target in impostor.targets)


def test_an_impostors_page_finds_nothing_of_use_and_a_new_link_brings_the_drafts_back(site):
    page = site.open(view := view_of(site), cold=True)
    impostor = Impostor(script=b"<title>Taken</title>")
    impostor.headers = b"Content-Type: text/html\r\nCache-Control: max-age=9999"
    origin = site.world.endpoint.origin
    composer(page).fill("private words")
    page.wait_for_function("() => localStorage.length")
    page.goto("about:blank")
    with port_taken(site, impostor):
        page.goto(origin)
        expect(page).to_have_title("Taken")
        stored = page.evaluate("JSON.stringify([localStorage, sessionStorage])")
        assert "sealed:" in stored and "private" not in stored and "draft" not in stored

    assert page.evaluate(WITH_THE_STORED_PASS) == [401, 401, 401]
    site.problems.clear()
    page.goto(f"{origin}/?uncached")
    expect(page.get_by_text("You are signed out")).to_be_visible()
    page.goto(site.link())
    expect(page.get_by_role("navigation", name="Conversations")).to_be_visible()
    page.goto(f"{origin}/{view}")
    expect(composer(page)).to_have_value("private words")
    assert page.evaluate(WITH_THE_STORED_PASS) == [401, 200, 401]
    site.problems.clear()


def test_a_socket_that_does_not_greet_is_sent_nothing(site):
    page, heard, closed = site.open(), [], []

    def pose(socket):
        socket.on_message(heard.append)
        socket.on_close(lambda *_: closed.append(True))
        socket.send("0" * 64)

    page.route_web_socket("**/ws", pose)
    page.reload()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    assert closed and not heard


def test_no_address_opens_anything_and_no_script_can_read_the_key(site, tmp_path):
    page, addresses = site.open(), []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    page.goto(site.link())
    page.get_by_role("link", name="Ada").first.click()
    large = random.Random(0).randbytes(20 * 2**20)
    picture = page.screenshot(clip={"x": 0, "y": 0, "width": 90, "height": 90})
    attach(page, tmp_path, {"chart.png": picture, "large.bin": large})
    expect(page.get_by_role("list", name="Attachments")).to_contain_text("20.0 MB")
    expect(page.get_by_role("progressbar")).to_have_count(0)
    write(page, "look")
    expect(log(page).get_by_role("img", name="chart.png")).to_have_js_property("naturalWidth", 90)
    with page.expect_download() as downloading:
        log(page).get_by_role("link", name="large.bin").click()
    assert downloading.value.suggested_filename == "large.bin"
    assert downloading.value.path().read_bytes() == large

    addresses += page.evaluate("[...document.querySelectorAll('a, img')].map(e => e.href ?? e.src)")
    assert not [each for each in addresses if "ticket" in each and each != downloading.value.url]
    files = [each for each in [*addresses, downloading.value.url] if "/files/" in each]
    assert len(files) >= 3  # Each is asked for as a server on another port could: with the cookie.
    assert {page.context.request.get(each).status for each in files} == {401}
    reading = """() => new Promise((resolve) => {
        indexedDB.open("sign-in").onsuccess = ({target}) => {
            const key = target.result.transaction("keys").objectStore("keys").get("key");
            key.onsuccess = () => crypto.subtle.exportKey("raw", key.result).then(
                () => resolve("read"), (error) => resolve(error.name));
        };
    })"""
    assert page.evaluate(reading) == "InvalidAccessError"


def test_a_service_worker_that_an_impostor_left_is_removed(site):
    page = site.open(cold=True)
    with port_taken(site, Impostor(challenge=b"{}")):
        page.goto(f"{site.world.endpoint.origin}/planted")
        page.evaluate("navigator.serviceWorker.register('/worker.js').then(() => {})")
        page.evaluate("navigator.serviceWorker.ready.then(() => {})")
    page.evaluate("navigator.serviceWorker.ready.then((each) => each.update()).catch(() => {})")
    assert page.evaluate("navigator.serviceWorker.getRegistrations()") == []
    site.problems.clear()


def test_an_open_tab_stores_no_new_pass_beside_an_impostors_service_worker(site):
    tab = site.open(view_of(site), cold=True)
    expect(composer(tab)).to_be_visible()
    with port_taken(site, Impostor(challenge=b"{}")), tab.context.new_page() as page:
        page.goto(f"{site.world.endpoint.origin}/planted")
        page.evaluate("navigator.serviceWorker.register('/worker.js').then(() => {})")
    expect(tab.get_by_text("You are signed out")).to_be_visible()
    assert tab.evaluate("navigator.serviceWorker.getRegistrations()") == []
    assert tab.evaluate(WITH_THE_STORED_PASS) == [401, 401, 401]
    site.problems.clear()


def test_a_page_that_is_not_served_securely_signs_in_too(browser, site):
    rules = ["--host-resolver-rules=MAP bots.example 127.0.0.1, MAP * ~NOTFOUND"]
    rules.append("--no-proxy-server")
    with browser.browser_type.launch(executable_path=find_chromium(), args=rules) as plain:
        page = plain.new_page()
        page.goto(site.link().replace("127.0.0.1", "bots.example"))
        page.get_by_role("link", name="Ada").first.click()
        write(page, "hello")
        expect(log(page).get_by_role("article")).to_have_count(2)
        assert page.evaluate("crypto.subtle") is None
        signing = """async () => {
            const {hmac} = await import("/web/any/hmac.js");
            const bytes = (length) => new Uint8Array(length).fill(200);
            return Array.from({length: 140}, (_, length) => [...hmac(bytes(64), bytes(length))]);
        }"""
        expected = [hmac.digest(b"\xc8" * 64, b"\xc8" * length, "sha256") for length in range(140)]
        assert list(map(bytes, page.evaluate(signing))) == expected
