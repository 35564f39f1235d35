// A transform or multiplication that can be held against the reference at any time, on any thread.
#pragma once

#include <functional>
#include <string>
#include <variant>

#include "tests/support/pack_case.hpp"
#include "tests/support/product_case.hpp"

namespace tilepack::test {

using job = std::variant<pack_case, product_case>;

// Small, with random layouts and stages. One in eight is a multiplication.
job any_job(case_source& random);

// Is given the library's call, and makes it.
using call_maker = std::function<void(const std::function<void()>& call)>;

class checked_object {
 public:
  // Allocates nothing but what the library does.
  explicit checked_object(const job& asked, const options& opts = {});

  // Runs the job. Returns the first difference from the reference, with the case, or nothing.
  std::string first_fault(const call_maker& make = [](const auto& call) { call(); }) const;

  isa selected_isa() const;
  std::string why_no_better_isa() const;

 private:
  job job_;
  std::variant<transform, multiplication> object_;
};

}  // namespace tilepack::test
