// Makes one tensor of the output, a piece at a time.
#pragma once

#include <memory>

#include "src/file/write/plan.hpp"
#include "src/file/write/workspace.hpp"

namespace tilepack::file {

class tensor_writer {
 public:
  tensor_writer() = default;
  tensor_writer(const tensor_writer&) = delete;
  tensor_writer& operator=(const tensor_writer&) = delete;
  virtual ~tensor_writer() = default;

  /// 1 or more.
  virtual dim pieces() const = 0;
  /// Threads may write different pieces at once.
  virtual void write(dim index, workspace& space) = 0;
  /// After the last piece. Throws `failure` for what only the whole tensor shows.
  virtual void finish() {}
};

/// `job` outlives each of these, and `result` is all zero. A packer notes the job's error.
std::unique_ptr<tensor_writer> make_copier(const tensor_job& job, const file_range& result);
std::unique_ptr<tensor_writer> make_packer(tensor_job& job, const packed_record& record,
                                           const file_range& result);
std::unique_ptr<tensor_writer> make_unpacker(const tensor_job& job, const packed_record& record,
                                             const file_range& result);

}  // namespace tilepack::file
