from hypothesis import given
from hypothesis import strategies as st

from actors.browser.chromium import wording
from actors.devices import outlines

LINES = st.lists(st.sampled_from(["a", "b", "你好", "[1 link: c]"]), max_size=8)


@given(st.text("ab 你😀\n"), st.integers(8, 40))
def test_pages_fit_their_room_and_lose_nothing(text, room):
    pages = outlines.pages(text, room)
    assert "".join(pages) == text
    assert all(len(page.encode()) <= room for page in pages)


@given(LINES, LINES)
def test_every_new_line_is_reported_and_only_an_equal_page_has_no_change(before, after):
    changed = outlines.changes("\n".join(before), "\n".join(after))
    assert (changed == "nothing") == (before == after)
    assert all(f"+ {line}" in changed for line in set(after) - set(before))


def test_only_the_focus_of_a_control_is_left_out_of_a_change():
    assert outlines.changes("[1 button: Go]", "[1 button focused: Go]\nStay focused") == (
        "+ Stay focused"
    )


def test_an_address_shows_no_password():
    shown = wording.address("http://ada:one@a.test/@b?u=c@d&user%5Bpassword%5D=two&pw=3&passage=4")
    assert shown == "http://a.test/@b?u=c@d&user%5Bpassword%5D=(hidden)&pw=(hidden)&passage=4"
