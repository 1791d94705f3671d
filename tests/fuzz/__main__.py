"""Fuzz one parser with atheris. An input that fails is saved among the target's findings."""

import argparse
import logging
import random
import sys
import tempfile
from pathlib import Path

import atheris

from tests.fuzz import target as targets
from tests.fuzz.mutation import mutated


def _mutate(data, max_size, seed):
    chance = random.Random(seed)
    if chance.random() < 0.5:
        return mutated(data, chance)[:max_size]
    return atheris.Mutate(data, max_size)


def main():
    with atheris.instrument_imports(include=["harness", "actors", "gateway"]):
        every = targets.every()
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=sorted(every))
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    target, findings = every[options.target], targets.findings(options.target)
    findings.mkdir(parents=True, exist_ok=True)
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory(prefix="botharness-fuzz-") as corpus:
        for number, data in enumerate(targets.corpus(options.target, target)):
            Path(corpus, str(number)).write_bytes(data)
        flags = {
            "max_total_time": options.seconds,
            "max_len": 16_384,
            "timeout": 10,
            "artifact_prefix": f"{findings}/",
        }
        arguments = [sys.argv[0], corpus, *(f"-{name}={value}" for name, value in flags.items())]
        atheris.Setup(arguments, lambda data: target.check(data) and None, custom_mutator=_mutate)
        atheris.Fuzz()


main()
