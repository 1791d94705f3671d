"""Finding the parts of the sidebar on the page."""

from tests.kit.site import accessibility_violations
from tests.web.chatting import HOSTILE, view_of

UNRULY = HOSTILE + "W" * 50


def open_side(site, query, channel="Ada", **options):
    page = site.open(f"{view_of(site, channel)}?side={query}", **options)
    return page, page.get_by_role("complementary", name="Details")


def link(side, name):
    return side.get_by_role("link", name=name, exact=True)


def entry(side, text):
    return side.get_by_role("listitem").filter(has_text=text)


def choose(row, choice):
    row.get_by_role("button", name="Options for").click()
    row.page.get_by_role("menuitem", name=choice, exact=True).click()


def submit(page, button, **fields):
    """Fill in the open dialog. Each keyword is the start of a label."""
    dialog = page.get_by_role("dialog")
    for label, value in fields.items():
        control = dialog.get_by_label(label.replace("_", " ")).first
        if control.evaluate("(control) => control.localName") == "select":
            control.select_option(label=value)
        else:
            control.fill(value)
    dialog.get_by_role("button", name=button, exact=True).click()


def assert_sound(page, schemes=("light", "dark")):
    """Nothing became markup, spills sideways or is out of anyone's reach."""
    assert page.locator("img[src=x]").count() == 0
    assert not page.evaluate(
        "[...document.querySelectorAll('.side-body, session-transcript, dialog')]"
        ".some((each) => each.scrollWidth > each.clientWidth)"
    )
    for scheme in schemes:
        page.emulate_media(color_scheme=scheme)
        assert accessibility_violations(page) == []
