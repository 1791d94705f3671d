import pytest

from harness.markdown import render_all


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("*她笑了。*你好", "<em>她笑了。</em>你好"),
        ("然后**“睡吧。”**她说", "然后<strong>“睡吧。”</strong>她说"),
        ("*她**很**累。*好", "<em>她<strong>很</strong>累。</em>好"),
        ("长 * 宽 * 高", "长 * 宽 * 高"),
        ("名_字_段 a*.py*b", "名_字_段 a*.py*b"),
    ],
)
def test_emphasis_needs_no_space_beside_chinese(text, html):
    assert render_all([text]) == [f"<p>{html}</p>\n"]


@pytest.mark.parametrize(
    "text",
    [
        r"__init__.py; 2*3*4; C:\Users\me\.ssh",
        r"pkg/__main__.py, x**2 + y**2, a*b*c, (a+b)*(c+d)*e, src/*.py,lib/*.js",
        r"\\server\share\_old D:\_x\#1\(a) ..\..\up %TEMP%\$a \d+\.\d+ C:\My Files\.git",
        r"COUNT(*), sum(*); **/*.py src/**/*.js; C:\Program Files (x86)\My App\_x\#1",
    ],
)
def test_names_sums_and_paths_keep_every_character(text):
    assert render_all([text]) == [f"<p>{text}</p>\n"]


def test_marks_and_escapes_that_are_meant_still_work():
    text = r"1\. *a*s **B**old __two words__ **10**x \*b\* C:\\dir **C:\x** *2*3 is 6*"
    assert render_all([text]) == [
        "<p>1. <em>a</em>s <strong>B</strong>old <strong>two words</strong> <strong>10</strong>x "
        "*b* C:\\dir <strong>C:\\x</strong> <em>2*3 is 6</em></p>\n"
    ]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ('<i> So</i>, <b>yes </b><span id="a">no', "<em>So</em>, <strong>yes</strong> no"),
        ("<sigh> <a little louder>", "&lt;sigh&gt; &lt;a little louder&gt;"),
    ],
)
def test_a_storys_tags_are_told_from_its_words(text, html):
    assert render_all([text], prose=True) == [f"<p>{html}</p>\n"]
