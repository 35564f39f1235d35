"""Tests that no way of running too little counts as a pass."""

import json
import unittest

from emulated_results import END, Output, judge_info, judge_tests, judge_verify, sections

PASSES = "[ RUN      ] A.B/avx512\n[       OK ] A.B/avx512 (1 ms)\n"


def outcomes(text: str, status: int | None, *names: str) -> list[str]:
    return [result.outcome for result in judge_tests(Output(text, status), list(names), {"A.B"})]


def skipped(reason: str) -> str:
    return f"[ RUN      ] A.B\na.cpp:1: Skipped\n{reason}\n[  SKIPPED ] A.B (0 ms)\n"


def info(best: str) -> Output:
    return Output(json.dumps({"cpu": {"isa": best}}), 0)


class EmulatedResults(unittest.TestCase):
    def test_commands_after_a_stop_have_no_status(self) -> None:
        self.assertEqual(
            sections(f"one\n{END}3\ntwo", 3),
            [Output("one\n", 3), Output("two", None), Output("", None)],
        )

    def test_a_test_that_never_started_fails(self) -> None:
        self.assertEqual(outcomes(PASSES, 0, "A.B/avx512", "A.C"), ["passed", "failed"])

    def test_a_failure_a_crash_and_a_hang_fail(self) -> None:
        started = "[ RUN      ] A.B\n"
        failure = f"{started}[  FAILED  ] A.B, where GetParam() = avx512 (1 ms)\n"
        for text, status in ((failure, 1), (started, 139), (started, None)):
            self.assertEqual(outcomes(text, status, "A.B"), ["failed"])

    def test_a_crash_after_the_last_test_fails(self) -> None:
        self.assertEqual(outcomes(PASSES, 139, "A.B/avx512"), ["passed", "failed"])

    def test_a_skip_fails_only_if_it_blames_the_cpu(self) -> None:
        self.assertEqual(outcomes(skipped("this CPU lacks avx512"), 0, "A.B"), ["failed"])
        self.assertEqual(outcomes(skipped("only tiles have blocks"), 0, "A.B"), ["skipped"])

    def test_a_test_of_another_level_may_blame_the_cpu(self) -> None:
        (result,) = judge_tests(Output(skipped("this CPU lacks amx"), 0), ["A.B"], set())
        self.assertEqual((result.outcome, result.reason), ("skipped", "this CPU lacks amx"))

    def test_a_fallback_fails(self) -> None:
        self.assertEqual(judge_info(info("avx512"), "avx512").outcome, "passed")
        self.assertEqual(judge_info(info("avx2"), "avx512").outcome, "failed")

    def test_verify_must_succeed_and_name_the_levels_of_each_job(self) -> None:
        report = (
            "avx2: 30 descriptors match the reference\n"
            "avx2: 6 products match the reference\n"
            "avx2_vnni: 1 product matches the reference\n"
        )
        for status, packs, multiplies, outcome in (
            (0, "avx2", "avx2 avx2_vnni", "passed"),
            (1, "avx2", "avx2 avx2_vnni", "failed"),
            (0, "avx2 avx2_vnni", "avx2 avx2_vnni", "failed"),
            (0, "avx2", "avx2 avx2_vnni avx512", "failed"),
            (0, "avx2", "avx2", "failed"),
        ):
            result = judge_verify(Output(report, status), packs, multiplies)
            self.assertEqual(result.outcome, outcome)
