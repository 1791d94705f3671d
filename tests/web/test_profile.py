"""A bot's profile."""

import io
import json
import re
import shlex
from functools import partial

from PIL import Image
from playwright.sync_api import expect

from harness.bots import avatars
from tests.attachments.conftest import picture
from tests.kit.fake_model import http_error
from tests.kit.site import NARROW, accessibility_violations
from tests.kit.world import reply
from tests.mcp.remote import serving
from tests.mcp.scripted import SECRET, Lab
from tests.plugins.packages import install, with_tool
from tests.web.chatting import HOSTILE, until
from tests.web.test_activity import is_accessible
from tests.web.test_cards import press, runs


def ada(site):
    return site.call("bot.list")["bots"][0]


def open_tab(site, tab, **options):
    return site.open(f"#/bot/{ada(site)['bot_id']}/{tab}", **options)


def test_edits_survive_a_refusal_a_restart_and_an_edit_elsewhere(site):
    site.add_bot("Grace")
    site.call("memory.status", bot_id="Ada")
    page = open_tab(site, "about", viewport=NARROW)
    name, persona = page.get_by_label("Name"), page.get_by_label("Persona")
    name.fill("grace")
    persona.fill(HOSTILE)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("already a bot named")
    site.restart()
    site.call("bot.update", bot_id="Ada", description="Set elsewhere")
    expect(page.get_by_label("What it is for")).to_have_value("Set elsewhere")
    page.get_by_role("link", name="Skills").click()
    expect(persona).to_have_count(0)
    page.go_back()
    expect(persona).to_have_value(HOSTILE)
    name.fill(HOSTILE + "W" * 40)
    press(page, "Save")
    expect(page.get_by_role("heading", level=1)).to_contain_text(HOSTILE)
    expect(page.get_by_text("Saved.")).to_be_visible()
    file = site.world.home.memory(bot_id := ada(site)["bot_id"]) / "PERSONA.md"
    assert file.read_text().strip() == HOSTILE
    file.write_text("Written by hand")
    press(page, "Read PERSONA.md again")
    expect(persona).to_have_value("Written by hand")

    press(page, "Pause")
    expect(page.get_by_text("You paused it.")).to_be_visible()
    assert is_accessible(page)
    press(page, "Resume")
    press(page, "Reset…")
    press(page.get_by_role("dialog"), "Reset")
    expect(page.get_by_text("starts afresh")).to_be_visible()
    assert ada(site)["paused"] is None
    assert len(site.call("session.list", bot_id=bot_id)["sessions"]) == 2
    page.goto(page.url.replace(bot_id, "nobody"))
    expect(page.get_by_text("There is no such bot.")).to_be_visible()


def test_an_avatar_is_uploaded_removed_and_designed_and_moves_only_while_it_may(site):
    page = open_tab(site, "about")

    def upload(content):
        with page.expect_file_chooser() as choosing:
            press(page, "Upload a picture")
        choosing.value.set_files({"name": "me.png", "mimeType": "image/png", "buffer": content})

    upload(b"<svg onload='alert(1)'/>")
    expect(page.get_by_text("Choose a PNG, JPEG, GIF or WebP image.")).to_be_visible()
    upload(picture(size=(900, 600)))
    in_roster = page.get_by_role("navigation", name="Conversations").locator("img")
    expect(in_roster).to_have_js_property("naturalWidth", 256)
    press(page, "Remove picture")
    expect(page.locator("img")).to_have_count(0)

    press(page, "Design an avatar")
    editor = page.get_by_role("dialog")
    press(editor, "Person")
    press(editor, "Proportions")
    editor.get_by_label("Eye spacing").fill("5")
    press(editor, "Outfit")
    editor.get_by_label("Any colour").last.fill("#0000ff")
    editor.get_by_label("Headphones").check()
    press(editor, "Surprise me")
    press(editor, "Undo")
    assert accessibility_violations(page) == []

    def moving(size, names):
        look = """([size, names]) => document.querySelector(`draft-avatar[style*=" ${size}px"]`)
            .getAnimations({subtree: true}).flatMap((each) => each.animationName ?? [])
            .sort().join(" ") === names"""
        page.wait_for_function(look, arg=[size, names])

    page.emulate_media(reduced_motion="no-preference")
    press(editor, "Working")
    moving(32, "read")
    moving(56, "blink nod nod read")
    page.emulate_media(reduced_motion="reduce")
    moving(56, "")
    assert ada(site)["recipe"] is None
    press(editor, "Save")
    expect(page.get_by_role("button", name="Edit the avatar")).to_be_visible()
    chosen = {"family": "person", "eye_gap": 5, "backdrop": "#0000ff", "accessory": "headphones"}
    assert ada(site)["recipe"].items() >= chosen.items()
    face = page.get_by_role("navigation", name="Conversations").locator("bot-avatar")
    expect(face.locator("svg.person")).to_be_visible()
    # At rest it is drawn in another way, and each stroke is where it would have been.
    drift = """async () => {
        const load = (name) => import(`/web/any/ui/drawing/${name}.js`);
        const [{ asSvg }, { atRest }, make] = await Promise.all(
            ["output", "resting", "recipes"].map(load));
        const boxes = (drawing) => [...document.body.appendChild(asSvg(drawing))
            .querySelectorAll("path:not([opacity='0'] *)")].flatMap((path) => {
                const box = path.getBoundingClientRect();
                const whole = path.closest("svg").getBoundingClientRect();
                return [box.left, box.right, box.top - whole.top, box.height].map(
                    (it) => (it * 100) / whole.width);
            });
        const random = make.seeded("");
        const drawings = [make.somePerson, make.someFigure].flatMap(
            (some) => Array.from({ length: 25 }, () => make.draw(some(random))));
        return Math.max(...[...drawings, make.drawGroup(random)].flatMap((drawing) => {
            const [whole, resting] = [boxes(drawing), boxes(atRest(drawing))];
            for (const each of document.querySelectorAll("body > svg")) each.remove();
            return whole.map((value, at) => Math.abs(value - resting[at]));
        }));
    }"""
    assert page.evaluate(drift) < 0.5
    bot_id, database = ada(site)["bot_id"], site.world.runtime.database
    still = site.run(database.query, partial(avatars.find, bot_id=bot_id, name=ada(site)["avatar"]))
    pixels = Image.open(io.BytesIO(still)).convert("RGB")
    assert pixels.getpixel((2, 2))[0] < 20 and pixels.getpixel((128, 142))[0] > 80

    later = avatars.Avatar(still, {"version": 2})
    site.run(database.write, lambda tx: avatars.put(tx, bot_id, later))
    expect(in_roster).to_have_js_property("naturalWidth", 256)
    expect(page.get_by_text("A newer BotHarness made this avatar.")).to_be_visible()
    site.call("bot.pause", bot_id="Ada")
    expect(face).to_have_accessible_name("Paused")
    press(page, "Remove avatar")
    expect(face.locator("svg.figure .lids")).to_have_css("opacity", "1")


def test_a_plan_is_edited_or_copied_and_a_spent_budget_is_raised(site):
    site.add_model("strong")
    site.call("model_preset.set", name=HOSTILE, plan={"orchestrator": {"model": "strong"}})
    page = open_tab(site, "model")
    page.get_by_label("Reasoning effort").fill("low")
    press(page, "Allow a model")
    page.get_by_label("Model", exact=True).last.select_option("strong")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    plan = site.call("plan.get", bot_id="Ada")
    assert (plan["orchestrator"]["effort"], plan["assignments"][0]["model"]) == ("low", "strong")
    press(page, f"Apply {HOSTILE}")
    expect(page.get_by_label("Reasoning effort")).to_have_count(1)
    expect(page.get_by_label("Model", exact=True)).to_have_value("strong")

    site.call("bot.update", bot_id="Ada", daily_tokens=1)
    site.ask("Hello")
    page.get_by_role("link", name=re.compile("^Inbox")).click()
    page.get_by_role("link", name="Raise the budget").click()
    expect(page.get_by_text("of 1 tokens used today")).to_be_visible()
    expect(page.get_by_role("figure", name="Tokens by model")).to_contain_text("strong")
    page.get_by_label("Tokens a day").fill("")
    press(page, "Save")
    until(
        site, "bot.get", lambda it: (it["daily_tokens"], it["paused"]), (None, None), bot_id="Ada"
    )


def test_a_fallback_is_added_and_an_outage_shows_wherever_the_bot_does(site):
    site.add_model("spare")
    page = open_tab(site, "model")
    press(page, "Add a fallback")
    press(page, "Save")
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert site.call("plan.get", bot_id="Ada")["fallbacks"] == [{"model": "spare"}]

    down = {"main"}
    limited = http_error(429, headers={"retry-after": "600"})
    site.world.fake.script = lambda request: limited if request.model in down else reply("Hi.")
    page.get_by_role("link", name="Overview").click()
    site.ask("Hello")
    expect(page.get_by_text("On the fallback spare: main is rate-limited")).to_be_visible()
    down.add("spare")
    site.ask("Again")
    expect(page.get_by_text(re.compile("Waits for its model until .*: main is"))).to_be_visible()
    page.get_by_role("list", name="Bots that are not idle").get_by_role("link").click()
    expect(page.get_by_role("status").filter(has_text="Waits for its model")).to_be_visible()
    page.get_by_role("link", name="Profile of Ada").first.click()
    down.clear()
    press(page, "Try now")
    expect(page.get_by_text("Waits for its model")).to_have_count(0)


def test_an_mcp_server_is_added_tested_trusted_and_removed_and_its_secret_never_shown(
    site, tmp_path_factory
):
    page = open_tab(site, "mcp", viewport=NARROW)
    press(page, "Add a server")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("lab")
    dialog.get_by_label("What it is for").fill(HOSTILE)
    press(dialog, "Add a secret variable")
    page.keyboard.type("TOKEN")
    dialog.get_by_label("Secret value").fill(SECRET)
    lab = Lab(site.world, tmp_path_factory.mktemp("lab"))
    dialog.get_by_label("Folders that it may change").fill(str(lab.folder))
    for line, problem in [
        ("python 'open", "quote in the command is not closed"),
        (shlex.join(lab.command("sys.exit('Bad ' + os.environ['TOKEN'])")), "Bad [secret]"),
    ]:
        dialog.get_by_label("Command").fill(line)
        press(dialog, "Connect and add")
        expect(dialog.get_by_role("alert")).to_contain_text(problem)
    assert is_accessible(page)
    command = lab.command(f"offer('look', description='{HOSTILE}')")
    dialog.get_by_label("Command").fill(shlex.join(command))
    press(dialog, "Connect and add")
    server = page.get_by_role("list", name="MCP servers")
    expect(server).to_contain_text("Asks first")
    assert site.call("mcp.list", bot_id="Ada")["servers"][0]["command"] == command
    expect(server).to_contain_text(f"Runs in the sandbox. May change {lab.folder}.")
    press(server, "Edit lab")
    expect(dialog.get_by_label("Folders that it may change")).to_have_value(str(lab.folder))
    dialog.get_by_label("Run it outside the sandbox").check()
    dialog.get_by_label("Trust its tools").check()
    press(dialog, "Save")
    expect(server).to_contain_text("Trusted")
    expect(server).to_contain_text("Runs outside the sandbox")
    press(server, "Test lab")
    expect(page.get_by_text("lab works, and offers 2 tools.")).to_be_visible()
    server.get_by_text("2 tools").click()
    expect(server).to_contain_text("Kept secret: TOKEN")
    assert "very-" not in page.content() and page.locator("main img").count() == 0
    assert is_accessible(page)
    press(server, "Remove lab")
    press(dialog, "Remove")
    expect(page.get_by_text("No servers yet")).to_be_visible()
    with serving("oauth_server.py") as origin:
        servers_are_pasted_and_signed_in_to(site, page, lab, origin)
    a_server_is_put_on_a_machine(site, page)


def servers_are_pasted_and_signed_in_to(site, page, lab, origin):
    dialog = page.get_by_role("dialog")
    program, *arguments = lab.command("assert os.environ['TOKEN'] == 'typed'")
    local = {"command": program, "args": [*arguments, f"#{HOSTILE}"], "env": {"TOKEN": "<token>"}}
    local["args"][2:2] = ["-X", "/path/to/notes"]
    servers = {"My Lab": local, "Notes": {"url": f"{origin}/mcp"}, "Off": {"disabled": True}}
    press(page, "Import JSON")
    dialog.get_by_role("textbox", name="JSON").fill(json.dumps({"mcpServers": servers}))
    press(dialog, "Next")
    dialog.get_by_role("textbox", name="/path/to/notes").fill(str(lab.folder))
    dialog.get_by_role("checkbox", name="It may change the folders that you enter").check()
    press(dialog, "Connect and add")
    expect(dialog.get_by_role("alert")).to_contain_text("Not all were added")
    expect(dialog.get_by_role("group", name="Notes")).to_contain_text("Added.")
    assert is_accessible(page)
    dialog.get_by_label("TOKEN", exact=True).fill("typed")
    press(dialog, "Connect and add")
    expect(dialog).to_have_count(0)
    expect(page.get_by_role("heading", name="My Lab")).to_be_visible()

    tab = page.url
    page.goto(tab.partition("#")[0] + "#/inbox")
    need = page.get_by_role("group", name="Ada needs you to sign in to Notes")
    press(need, "Sign in")
    press(dialog, "Use your own app")
    expect(dialog.get_by_role("textbox", name="Client ID")).to_be_visible()
    press(dialog.filter(has_text="Client ID"), "Cancel")
    expect(dialog).to_have_count(0)
    press(need, "Sign in")
    link = dialog.get_by_role("link", name="Continue at 127.0.0.1")
    expect(link).to_be_visible()
    assert is_accessible(page)
    with page.context.expect_page() as opened:
        link.click()
    expect(opened.value.get_by_role("heading")).to_have_text("You are signed in")
    opened.value.close()
    expect(page.get_by_text("Signed in to Notes.")).to_be_visible()
    page.goto(tab)
    expect(page.get_by_role("list", name="MCP servers")).to_contain_text("You are signed in.")


def a_server_is_put_on_a_machine(site, page):
    dialog = page.get_by_role("dialog")
    site.call("machine.add", name="far", command=["sh", "-c", "echo No route. >&2"])
    press(page, "Add a server")
    dialog.get_by_role("textbox", name="Name", exact=True).fill("db")
    dialog.get_by_role("textbox", name="Command", exact=True).fill("db-mcp")
    dialog.get_by_role("combobox", name="Machine").select_option("far")
    press(dialog, "Connect and add")
    expect(dialog.get_by_role("alert")).to_contain_text("No route.")


def test_a_secret_an_api_token_and_a_plugin_are_added_and_removed(
    site, tmp_path_factory, monkeypatch
):
    page = open_tab(site, "secrets", viewport=NARROW)
    press(page, "Add a secret")
    page.get_by_label("Name", exact=True).fill("TOKEN")
    page.get_by_label("Value").fill("decoy-5c1e-token")
    press(page, "Save")
    listed = page.get_by_role("list", name="Secrets")
    expect(listed).to_contain_text("For any host")
    assert "decoy" not in page.content() and is_accessible(page)
    listed.get_by_role("button").click()
    page.get_by_role("menuitem", name="Delete").click()
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_text("There are no secrets.")).to_be_visible()

    page.get_by_role("link", name="API", exact=True).click()
    press(page, "Make a token")
    page.get_by_role("textbox", name="Name", exact=True).fill("my app")
    press(page.get_by_role("dialog"), "Make")
    expect(page.get_by_role("group", name="API key")).to_contain_text("bh-api-")
    expect(page.get_by_role("dialog", name="New token")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    listed = page.get_by_role("list", name="API tokens")
    expect(listed).to_contain_text("Guest")
    assert is_accessible(page)
    listed.get_by_role("button").click()
    page.get_by_role("menuitem", name="Revoke").click()
    press(page.get_by_role("dialog"), "Revoke")
    expect(page.get_by_text("There are no tokens.")).to_be_visible()

    monkeypatch.syspath_prepend(packages := tmp_path_factory.mktemp("packages"))
    install(packages, "public", with_tool("for_all", "open_to='guest'"))
    page.get_by_role("link", name="Plugins", exact=True).click()
    press(page, "Enable public")
    expect(page.get_by_role("dialog")).to_contain_text("for guests too")
    press(page.get_by_role("dialog"), "Enable")
    expect(page.get_by_role("dialog")).to_have_count(0)
    listed = page.get_by_role("list", name="Plugins")
    expect(listed).to_contain_text("Enabled")
    assert is_accessible(page)
    press(page, "Disable public")
    expect(listed).not_to_contain_text("Enabled")
    site.call("plugin.enable", bot_id="Ada", name="public")
    expect(listed).to_contain_text("Enabled")


def test_rules_and_history_are_live_and_full_access_needs_a_yes_to_its_warning(site):
    site.world.fake.script = runs(f"true '{HOSTILE}\u202e'")
    page = open_tab(site, "approvals", viewport=NARROW)
    history = page.get_by_role("list", name="History").get_by_role("listitem")
    asked = site.send("Run it")
    expect(history).to_contain_text(["Waiting for you"])
    site.call("approval.decide", item_id="1", allow=True, remember="exact")
    site.wait(asked)
    rules = page.get_by_role("list", name="Saved rules")
    expect(rules).to_contain_text(f"{HOSTILE}\\u{{202e}}")
    site.ask("Again")
    expect(history).to_contain_text(["By a rule", "By you"])
    assert is_accessible(page)
    press(rules, "Remove")
    expect(page.get_by_text("There are no rules.")).to_be_visible()

    press(page, "Turn on…")
    press(page, "Give full access")
    expect(page.get_by_label("I accept this risk")).to_be_focused()
    assert not ada(site)["full_access"]
    page.get_by_label("I accept this risk").check()
    press(page, "Give full access")
    expect(page.get_by_role("button", name="Turn off")).to_be_visible()
    assert ada(site)["full_access"]
    press(page, "Turn off")
    until(site, "bot.get", lambda it: it["full_access"], False, bot_id="Ada")


def test_skills_are_listed_with_those_that_cannot_be_used(site):
    page = site.open("#/bot/ada/skills")  # A name does as well as an id.
    expect(page.get_by_text("No skills yet")).to_be_visible()
    sound = f"---\nname: review\ndescription: Checks {HOSTILE}\n---\nRead it all."
    for name, text in [("review", sound), ("broken", "No front matter")]:
        (folder := site.world.home.skills / name).mkdir(parents=True)
        (folder / "SKILL.md").write_text(text)
    press(page, "Read them again")
    skills = page.get_by_role("list", name="Skills").get_by_role("listitem")
    expect(skills).to_contain_text([f"For all botsChecks {HOSTILE}", "Cannot be used"])


def test_skills_are_shown_before_they_are_installed_or_updated(site, tmp_path_factory):
    source = tmp_path_factory.mktemp("source") / "kit"
    for name in ("tea", "tax"):
        (source / name).mkdir(parents=True)
        (source / name / "SKILL.md").write_text(f"---\ndescription: For {name} {HOSTILE}\n---\n")
    page = site.open("#/bot/ada/skills")
    press(page, "Install skills")
    page.get_by_label("Git URL or folder").fill(str(source))
    press(page, "Show what it holds")
    offer = page.get_by_role("dialog", name="Install these skills?")
    expect(offer).to_contain_text(f"For tea {HOSTILE}")
    assert accessibility_violations(page) == []
    offer.get_by_label("tax", exact=True).uncheck()
    press(offer, "Install")
    skills = page.get_by_role("list", name="Skills").get_by_role("listitem")
    expect(skills).to_contain_text(["For tea"])
    (source / "tea/SKILL.md").write_text("---\ndescription: Better tea\n---\n")
    press(page, "Update kit")
    expect(page.get_by_role("dialog")).to_contain_text("Changed: tea")
    press(page.get_by_role("dialog"), "Update")
    expect(skills).to_contain_text(["Better tea"])
    press(page, "Remove kit")
    press(page.get_by_role("dialog"), "Remove")
    expect(page.get_by_text("No skills yet")).to_be_visible()
