"""Tests which tests are sent to an emulated CPU."""

import unittest

import run_emulated

NAMES = [
    "native.A.Small/avx512",
    "native.A.Small/avx512_bf16",
    "native.A.Large/avx512_bf16",
    "native.B.Plain",
    "simulated.A.Small/avx512_bf16",
    "SimulatorMatchesHardware.Bf16",
]


def chosen(model: str, full: bool = False, gtest_filter: str | None = None) -> list[int]:
    tests = [
        run_emulated.Test(name, ["", f"--gtest_filter={'.'.join(name.split('.')[-2:])}"], [], [])
        for name in NAMES
    ]
    kept = run_emulated.choose(tests, run_emulated.MODELS[model], full, gtest_filter)
    return [tests.index(test) for test in kept]


class Choice(unittest.TestCase):
    def test_the_sample_has_the_quick_tests_of_the_level(self) -> None:
        self.assertEqual(chosen("skylake-x"), [0])
        self.assertEqual(chosen("sapphire-rapids"), [1, 5])

    def test_full_adds_slow_tests_and_those_without_a_level(self) -> None:
        self.assertEqual(chosen("sapphire-rapids", full=True), [1, 2, 3, 5])

    def test_a_filter_reaches_slow_tests(self) -> None:
        self.assertEqual(chosen("sapphire-rapids", gtest_filter="A.*:B.*-*Small*"), [2, 3])

    def test_a_filter_with_a_slash_reaches_other_levels(self) -> None:
        self.assertEqual(chosen("sapphire-rapids", gtest_filter="*/avx512"), [0])
