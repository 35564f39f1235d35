// What `pack` and `unpack` share: writing a planned file a tensor at a time.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <tilepack/descriptor.hpp>
#include <tilepack/options.hpp>

#include "src/cli/aligned_buffer.hpp"
#include "src/cli/input_file.hpp"
#include "src/cli/output_file.hpp"
#include "src/cli/packed_format.hpp"
#include "src/cli/rewrite_summary.hpp"

namespace tilepack::cli {

struct rewrite_arguments {
  std::string input_path;
  std::string output_path;
  options kernel_options;
  bool verify = false;
  bool force = false;
};

class file_rewriter {
 public:
  /// Fills `result`, which is zeroed, for a job that has a record.
  using tensor_maker =
      std::function<void(const packed_record& record, const tensor_job& job,
                         const aligned_buffer& source, const aligned_buffer& result)>;

  /// Opens the input. `verb` is "pack" or "unpack".
  file_rewriter(std::string verb, const rewrite_arguments& arguments);

  const file_header& input_header() const { return input_.header(); }

  /// Writes the output once, copying the tensors without a record. `may_replace` holds without
  /// `--force`. If it throws, the output is as it was before.
  rewrite_summary write(file_plan plan, replaceable may_replace, const tensor_maker& make);

  /// For a `tensor_maker`: runs one kernel into a zeroed buffer, and verifies it if asked to.
  void run(const transform_desc& desc, const aligned_buffer& source, const aligned_buffer& result);

 private:
  void copy_tensor(const tensor_entry& tensor, output_file& output) const;
  void make_tensor(const packed_record& record, const tensor_job& job, const tensor_maker& make,
                   output_file& output) const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  rewrite_arguments arguments_;
  input_file input_;
  rewrite_summary done_;
};

}  // namespace tilepack::cli
