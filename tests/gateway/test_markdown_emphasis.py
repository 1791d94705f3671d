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
