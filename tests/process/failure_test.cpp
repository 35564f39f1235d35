// Fails each allocation and each system call of a constructor in turn.
#include <gmock/gmock.h>

#include <optional>

#include "jit/memory/executable_code.hpp"
#include "tests/process/checked_object.hpp"
#include "tests/process/fixture.hpp"
#include "tests/process/refusals.hpp"
#include "tests/process/usage.hpp"

namespace tilepack::test {
namespace {

struct subject {
  const char* name;
  job asked;
  bool verify = false;
};

void PrintTo(const subject& tried, std::ostream* out) { *out << tried.name; }

struct holdings {
  long heap_blocks = live_heap_blocks();
  std::size_t mapped = mapped_bytes();
  std::size_t open_files = descriptors().size();
};

// Whatever stays has leaked, and the next kernel has to start a slab.
holdings holdings_at_rest() {
  cache::clear();
  jit::give_back_spare_slab();
  return {};
}

void expect_no_leak_since(const holdings& before) {
  const holdings after = holdings_at_rest();
  EXPECT_EQ(after.heap_blocks, before.heap_blocks);
  EXPECT_EQ(after.mapped, before.mapped);
  EXPECT_EQ(after.open_files, before.open_files);
}

void expect_right_or_refused(const job& asked, const options& opts, const refusal_plan& plan) {
  std::optional<checked_object> made;
  try {
    const refusing refusals(plan);
    made.emplace(asked, opts);
  } catch (const std::bad_alloc&) {
    EXPECT_EQ(plan.call, "new");
    return;
  } catch (const error& refusal) {
    EXPECT_NE(plan.call, "new") << refusal.what();
    EXPECT_FALSE(opts.allow_fallback) << refusal.what();
    EXPECT_EQ(refusal.status(), status::system_failure) << refusal.what();
    return;
  }
  EXPECT_EQ(made->first_fault(), "");
  if (made->selected_isa() != isa::reference) return;
  EXPECT_TRUE(opts.allow_fallback);
  EXPECT_THAT(made->why_no_better_isa(), testing::HasSubstr("the system refused memory"));
}

class Failure : public with_empty_cache, public testing::WithParamInterface<subject> {
 protected:
  // Every `step`th call that `plan` names fails in its turn.
  static void fail_in_turn(refusal_plan plan, bool allow_fallback, long step = 1) {
    if (HasFailure()) return;
    const job& asked = GetParam().asked;
    const options opts{.verify = GetParam().verify, .allow_fallback = allow_fallback};
    const isa usual = checked_object(asked, opts).selected_isa();  // and makes what is made once
    holdings_at_rest();
    for (plan.first = 0; !HasFailure(); plan.first += step) {
      SCOPED_TRACE(testing::Message() << plan.call << " number " << plan.first << " fails"
                                      << (plan.from_then_on ? ", and all later ones" : "")
                                      << (plan.no_memory_files ? ", with no memory files" : "")
                                      << (allow_fallback ? "" : ", with no fallback"));
      const holdings before;
      expect_right_or_refused(asked, opts, plan);
      {
        const checked_object next(asked, opts);
        EXPECT_EQ(next.selected_isa(), usual);
        EXPECT_EQ(next.first_fault(), "");
      }
      expect_no_leak_since(before);
      if (calls_seen() <= plan.first) break;
    }
    EXPECT_TRUE(plan.first > 0 || calls_seen() > 0) << plan.call << " was never called";
    EXPECT_FALSE(was_asked_for_writable_code());
  }

  static void fail_in_every_way(std::string_view call, bool no_memory_files = false) {
    for (const bool from_then_on : {false, true}) {
      for (const bool allow_fallback : {true, false}) {
        fail_in_turn({call, 0, from_then_on, no_memory_files}, allow_fallback);
      }
    }
  }
};

TEST_P(Failure, OfEachAllocation) {
#ifdef TILEPACK_THREAD_SANITIZER
  GTEST_SKIP() << "ThreadSanitizer's operator new cannot be replaced";
#endif
  const long step = sampling_interval() == 1 ? 1 : 4 * sampling_interval() + 1;
  fail_in_turn({"new"}, true, step);
  fail_in_turn({.call = "new", .from_then_on = true}, true, step);
  fail_in_turn({.call = "new", .no_memory_files = true}, true, step);
}

TEST_P(Failure, OfEachCallForASlab) {
  for (const char* call : {"memfd_create", "ftruncate", "lseek", "mmap", "pwrite"}) {
    fail_in_every_way(call);
  }
}

TEST_P(Failure, OfEachCallForPrivatePages) {
  for (const char* call : {"mmap", "mprotect"}) fail_in_every_way(call, true);
}

INSTANTIATE_TEST_SUITE_P(
    , Failure,
    testing::Values(subject{"Fixed", pack_case{numbered_desc(77)}},
                    subject{"RunTime", pack_case{numbered_desc(77), defer_all}},
                    subject{"Verified", pack_case{numbered_desc(77)}, true},
                    subject{"Gemm", small_gemm()}, subject{"Matmul", small_matmul()}),
    testing::PrintToStringParamName());

using FullSlab = with_empty_cache;

TEST_F(FullSlab, KeepsItsKernelsIfItCannotBeMappedAgain) {
  cache::set_limit_bytes(64 << 10);
  ASSERT_EQ(churn(0, 1), "");
  const holdings before = holdings_at_rest();
  {
    const transform anchor(numbered_desc(0));
    {
      const refusing refusals({.call = "mmap", .from_then_on = true});
      for (dim number = 1; number < 10'000 && calls_seen() == 0; ++number) {
        const transform made(numbered_desc(number));
      }
    }
    EXPECT_GT(calls_seen(), 0);
    EXPECT_EQ(churn(10'000, 200), "");
    EXPECT_EQ(kernel_fault(anchor), "");
  }
  expect_no_leak_since(before);
}

}  // namespace
}  // namespace tilepack::test
