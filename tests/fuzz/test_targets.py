"""Each target over its seeds and findings, which needs no atheris."""

import random

import pytest

from tests.fuzz import target as targets
from tests.fuzz.mutation import mutated

EVERY = targets.every()


@pytest.mark.parametrize("name", EVERY)
def test_seeds_findings_and_their_neighbours_pass(name):
    target, chance = EVERY[name], random.Random(0)
    corpus = targets.corpus(name, target)
    for data in corpus + [mutated(chance.choice(corpus), chance) for _ in range(25)]:
        target.check(data)


@pytest.mark.parametrize("name", ["slack", "telegram", "discord", "lark"])
def test_a_platforms_seeds_reach_the_database(name):
    assert all(EVERY[name].check(seed) >= 2 for seed in EVERY[name].seeds())
