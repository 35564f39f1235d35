// Carries out a plan, on several threads.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tilepack/options.hpp>

#include "src/file/model_files.hpp"
#include "src/file/write/plan.hpp"

namespace tilepack::file {

struct write_options {
  std::string output_path;
  options kernel_options;
  bool verify = false;
  bool force = false;
};

struct kernel_figures {
  double seconds = 0;          ///< Of all threads together.
  isa lowest_isa = isa::best;  ///< If any kernel ran.
};

/// Hears of each step through the jobs' `source_bytes`, from one thread at a time.
using progress_listener = std::function<void(std::uint64_t bytes)>;

/// The size of the file that `shard` plans. Throws `failure` if its header is too long.
std::uint64_t file_bytes(const shard_plan& shard, direction way);

/// If it throws, the output is as it was before.
kernel_figures write_model(const model_files& files, model_plan& plan, const write_options& options,
                           const progress_listener& advance);

}  // namespace tilepack::file
