"""Text as people save it is read, found and edited as what it says."""

import pytest

from harness import decoding
from harness.errors import Refusal
from harness.workspace import reading, searching, writing
from harness.workspace.pages import TextPosition
from harness.workspace.reading import Effort

# An encoding, a text, a word in it, and what that is changed to.
SAVED = [
    ("gbk", "姓名,金额\r\n张三,100\r\n", "张三", "李四"),
    ("gbk", "# 配置\nport=80\n", "配置", "端口配置"),
    ("big5", "會議改到週三下午三點。", "週三", "週四"),
    ("shift_jis", "名前,金額\r\n田中,100\r\n", "田中", "山田"),
    ("euc_kr", "안녕하세요 세계\n", "세계", "여러분"),
    ("cp1252", "Price: 5 € for “tea”\r\n", "“tea”", "“café”"),
    ("cp1252", "x = 1 # naïve\n", "naïve", "simple"),
    ("cp1252", "£5", "£5", "£6"),
    ("cp1250", "Dziękuję, Łódź\n", "Łódź", "Gdańsk"),
    ("cp1251", "Привет, мир\n", "мир", "друг"),
    ("utf-16-le", "\ufeffhi\r\nthere\r\n", "there", "北京 🎉"),
    ("utf-16-be", "\ufeff北京\n", "北京", "上海"),
    ("utf-16-le", "hello world\r\n", "world", "there"),
    ("utf-32-le", "\ufeffhello\n", "hello", "bye"),
]


def read(reach, start=None, room=4000):
    return reading.read(Effort.FULL, reach, "a", start or TextPosition(1), None, room)


def edit(reach, old, new):
    return writing.edit(Effort.FULL, reach, "a", old, new, False)


@pytest.mark.parametrize(("encoding", "text", "old", "new"), SAVED)
def test_a_short_file_is_read_found_and_edited(reach, project, encoding, text, old, new):
    (project / "a").write_bytes(text.encode(encoding))
    assert read(reach).text == text.removeprefix("\ufeff")
    (found,) = searching.grep(reach, "", searching.TextQuery(old), 4000).matches["a"]
    assert old in found
    edit(reach, old, new)
    assert (project / "a").read_bytes() == text.replace(old, new).encode(encoding)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_an_ascii_word_is_found_far_into_a_file_of_another_script(reach, project, encoding):
    (project / "a").write_bytes(("我们明天去北京开会。" * 500 + "\n订单 A-17\n").encode(encoding))
    found = searching.grep(reach, "", searching.TextQuery("a-17", ignore_case=True), 4000)
    assert found.matches == {"a": ["2:订单 A-17"]}


async def test_the_tools_take_such_a_file_to_a_worker(use, project):
    (project / "a").write_bytes("\ufeffone\r\n".encode("utf-16-le"))
    await use("edit_file", path="a", old_text="", new_text="two")
    page = await use("read_file", path="a")
    assert page["text"] == "one\r\ntwo\r\n" and "utf-16-le" in page["note"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", " "])
def test_pages_add_up_though_only_a_late_part_shows_the_encoding(reach, project, encoding, newline):
    plain = f"plain words{newline}" * 1500
    text = plain + f"会议改到周三下午三点。{newline}" * 400 + plain
    (project / "a").write_bytes(text.encode(encoding))
    pages = [read(reach)]
    while pages[-1].next:
        pages.append(read(reach, pages[-1].next))
    assert "".join(page.text for page in pages) == text


def test_the_evidence_may_lie_far_into_a_file():
    text = "plain\n" * 100_000 + "会议改到周三下午三点。\n"
    assert decoding.decode(text.encode("gbk")).text == text


@pytest.mark.parametrize(
    ("content", "old", "new", "said"),
    [
        # The second byte of 表 is that of a backslash.
        ("名前を表示します。\n".encode("shift_jis"), "\\", "/", "not in the file"),
        ("会议改到周三下午三点。".encode("gbk"), "周三", "🎉", "gbk, and that has no '🎉'"),
        ("Grüße aus München".encode("cp1252"), "München", "北京", "has no '北'"),
        # Windows has two codes for ≒, and Python would write the other one.
        ("これは日本語の文章です。".encode("cp932") + b"\x87\x90", "文章", "文", "other char"),
        ("\ufeffab".encode("utf-16-le") + b"c", "a", "b", "other char"),
        ("Grüße".encode("cp1252"), "Grüße", "Ã©", "read back"),
    ],
)
def test_an_edit_that_would_corrupt_is_refused(reach, project, content, old, new, said):
    (project / "a").write_bytes(content)
    with pytest.raises(Refusal, match=said):
        edit(reach, old, new)
    assert (project / "a").read_bytes() == content


def test_a_stray_byte_leaves_utf8_as_it_is(reach, project):
    (project / "a").write_bytes("北京的天气\n".encode() + b"\xff\n")
    edit(reach, "北京", "上海")
    assert (project / "a").read_bytes() == "上海的天气\n".encode() + b"\xff\n"
    page = read(reach)
    assert page.text == "上海的天气\n\ufffd\n" and "not UTF-8" in page.note


async def test_an_addition_that_repeats_the_whole_file_is_refused(use, project):
    (project / "a").write_bytes(b"one\r\ntwo\r\n")
    refused = await use("edit_file", path="a", old_text="", new_text="one\ntwo\nthree")
    assert "only the text to add" in refused["message"]
    await use("edit_file", path="a", old_text="", new_text="one")
    assert (project / "a").read_bytes() == b"one\r\ntwo\r\none\r\n"
