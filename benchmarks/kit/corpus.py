"""Made-up chat whose word frequencies follow Zipf's law, as real chat's do."""

import itertools
from collections.abc import Callable, Sequence
from functools import cache
from random import Random

_COMMON_ENGLISH = """
    the to and a of i is it in that you for we on this be with have not can are but so if will do
    at was as just what there they from or all about should now up out an when one would then get
    think know need here more some like time how work test build change check after before still
    today release review deploy server error report team please thanks tomorrow meeting update
"""
_SYLLABLES = """
    an ar be ca ce co con de di en er es ex fa fi for ga ge ha ho im in ing ion la le li lo ly ma
    me ment mi mo na ne ni no or ous pa per pre pro ra re ri ro sa se si so st ta te ter th ti to
    tr un ur va ve vi wa wi
"""
_COMMON_CHINESE = """
    的 了 我们 是 在 这个 不 有 可以 你 问题 一下 今天 已经 需要 测试 没有 现在 时间 会议 明天 工作
    发布 报告 谢谢 服务 更新 检查 完成 北京
"""
_CHARACTERS = 3500
_CHINESE_SHARE = 0.3


class Vocabulary:
    """Words from the most frequent to the rarest."""

    def __init__(self, common: str, coin: Callable[[], str], size: int) -> None:
        words = dict.fromkeys(common.split())
        while len(words) < size:
            words[coin()] = None
        self.words = list(words)
        self._weights = zipf(size)

    def draw(self, random: Random, count: int) -> list[str]:
        return random.choices(self.words, cum_weights=self._weights, k=count)


def zipf(size: int) -> Sequence[float]:
    """Cumulative weights under which the nth choice is n times rarer than the first."""
    return list(itertools.accumulate(1 / rank for rank in range(1, size + 1)))


class Corpus:
    """The vocabularies are the same in every run."""

    def __init__(self) -> None:
        random, syllables, weights = Random(0), _SYLLABLES.split(), zipf(_CHARACTERS)
        characters = list(map(chr, random.sample(range(0x4E00, 0x9FA6), _CHARACTERS)))

        def english() -> str:
            return "".join(random.choices(syllables, k=random.randint(2, 4)))

        def chinese() -> str:
            length = random.choice((1, 2, 2, 2, 3))
            return "".join(random.choices(characters, cum_weights=weights, k=length))

        self.english = Vocabulary(_COMMON_ENGLISH, english, 50_000)
        self.chinese = Vocabulary(_COMMON_CHINESE, chinese, 20_000)

    def text(self, random: Random) -> str:
        """About 18 words on average, and now and then a few hundred."""
        length = 1 + int(random.lognormvariate(2.5, 0.8))
        if random.random() < _CHINESE_SHARE:
            return "".join(self.chinese.draw(random, length)) + "。"
        return " ".join(self.english.draw(random, length)).capitalize() + "."


shared_corpus = cache(Corpus)
