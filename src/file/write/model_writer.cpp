#include "src/file/write/model_writer.hpp"

#include <fcntl.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>

#include "src/file/checksum.hpp"
#include "src/file/message.hpp"
#include "src/file/write/output.hpp"
#include "src/file/write/tensor_writer.hpp"

namespace tilepack::file {
namespace {

// More would only wait for the disk.
constexpr int max_threads = 8;
// The disk starts on what is written after this much, instead of all at the end.
constexpr std::uint64_t flush_step_bytes = 16U << 20U;

std::size_t thread_count() {
  cpu_set_t allowed;
  const bool is_known = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return static_cast<std::size_t>(is_known ? std::min(CPU_COUNT(&allowed), max_threads)
                                           : max_threads);
}

// The file up to its data. Its length does not depend on the checksums, which may be empty.
std::string header_bytes(const shard_plan& shard, direction way,
                         const std::vector<std::string>& checksums = {}) {
  if (way == direction::unpack) return shard.plain_header;
  file_header header = shard.header;
  for (std::size_t i = 0; i < header.tensors.size(); ++i) {
    header.metadata[checksum_prefix + header.tensors[i].name] =
        checksums.empty() ? std::string(checksum_digits, '0') : checksums[i];
  }
  return serialize_header(header);
}

// Hands out the pieces of a shard's tensors in order, to whichever thread is free.
class shard_writer {
 public:
  shard_writer(shard_plan& shard, direction way, output& out, const progress_listener& advance)
      : shard_(shard),
        way_(way),
        advance_(advance),
        data_start_(header_bytes(shard, way).size()),
        file_(out.create(shard.name, data_start_ + shard.data_bytes())),
        checksums_(shard.jobs.size()) {}

  void write(std::vector<workspace>& spaces) {
    {
      std::vector<std::jthread> helpers;
      try {
        for (std::size_t i = 1; i < spaces.size(); ++i) {
          helpers.emplace_back([this, &space = spaces[i]] {
            hold_back_signals();
            work(space);
          });
        }
      } catch (const std::system_error&) {  // NOLINT(*-empty-catch): fewer threads will do
      }
      work(spaces.front());
    }
    if (fault_) std::rethrow_exception(fault_);
    const std::string header = header_bytes(shard_, way_, checksums_);
    file_.write(0, std::as_bytes(std::span(header)));
  }

 private:
  struct open_tensor {
    std::size_t index;
    std::unique_ptr<tensor_writer> writer;
    dim handed_out = 0;
    dim written = 0;
  };

  file_range result_of(const tensor_job& job) const {
    return {&file_, data_start_ + job.result.offset_bytes, job.result.size_bytes};
  }

  std::unique_ptr<tensor_writer> writer_for(tensor_job& job) const {
    if (!job.record) return make_copier(job, result_of(job));
    if (way_ == direction::pack) return make_packer(job, *job.record, result_of(job));
    return make_unpacker(job, *job.record, result_of(job));
  }

  // Null when there is nothing left, or another thread has failed.
  std::shared_ptr<open_tensor> take_piece(dim& piece_index) {
    const std::lock_guard lock(mutex_);
    if (fault_) return nullptr;
    if (!current_ || current_->handed_out == current_->writer->pieces()) {
      const std::size_t next = current_ ? current_->index + 1 : 0;
      if (next == shard_.jobs.size()) return nullptr;
      current_ = std::make_shared<open_tensor>(open_tensor{next, writer_for(shard_.jobs[next])});
    }
    piece_index = current_->handed_out++;
    return current_;
  }

  // Returns whether that was the tensor's last.
  bool count_piece(open_tensor& tensor) {
    const tensor_job& job = shard_.jobs[tensor.index];
    const auto pieces = static_cast<std::uint64_t>(tensor.writer->pieces());
    if (unflushed_bytes_ += job.result.size_bytes / pieces; unflushed_bytes_ >= flush_step_bytes) {
      unflushed_bytes_ = 0;
      ::sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
    }
    const std::lock_guard lock(mutex_);
    const bool is_last = ++tensor.written == tensor.writer->pieces();
    advance_(job.source_bytes / pieces + (is_last ? job.source_bytes % pieces : 0));
    return is_last;
  }

  void write_piece(open_tensor& tensor, dim piece_index, workspace& space) {
    const tensor_job& job = shard_.jobs[tensor.index];
    const std::string subject = "tensor " + quote(job.source.entry.name);
    // The first thread checks, while the others go ahead with the next pieces.
    if (piece_index == 0) check_checksum(job.source, job.data);
    about(subject, [&] { tensor.writer->write(piece_index, space); });
    if (!count_piece(tensor)) return;
    about(subject, [&] { tensor.writer->finish(); });
    if (way_ == direction::unpack) return;
    checksums_[tensor.index] =
        checksum_of(job.record ? serialize_record(*job.record) : "", result_of(job));
  }

  void work(workspace& space) {
    std::shared_ptr<open_tensor> tensor;
    try {
      for (dim piece_index = 0; (tensor = take_piece(piece_index));) {
        write_piece(*tensor, piece_index, space);
      }
    } catch (const std::exception&) {
      // Of several faults, the earliest tensor's is reported, however the threads ran.
      const std::size_t index = tensor ? tensor->index : 0;
      const std::lock_guard lock(mutex_);
      if (fault_ && fault_index_ <= index) return;
      fault_ = std::current_exception();
      fault_index_ = index;
    }
  }

  shard_plan& shard_;
  direction way_;
  const progress_listener& advance_;
  std::size_t data_start_;
  const open_file& file_;
  std::vector<std::string> checksums_;
  std::atomic<std::uint64_t> unflushed_bytes_ = 0;

  std::mutex mutex_;
  std::shared_ptr<open_tensor> current_;
  std::exception_ptr fault_;
  std::size_t fault_index_ = 0;
};

output_request request_for(const model_files& files, const model_plan& plan,
                           const write_options& options) {
  output_request request{options.output_path, replaceable::any_file};
  if (!options.force) {
    request.may_replace =
        plan.way == direction::pack ? replaceable::packed_file : replaceable::empty_file;
  }
  for (const input_file& shard : files.shards) request.inputs.push_back(shard.file.info());
  if (!files.is_folder) return request;
  if (::stat(files.folder.c_str(), &request.inputs.emplace_back()) != 0) {
    fail_with_errno("read", files.folder.native());
  }
  for (const shard_plan& shard : plan.shards) request.names.push_back(shard.name);
  for (const side_file& file : plan.side_files) request.names.push_back(file.name);
  return request;
}

void write_side_file(const model_files& files, const side_file& file, output& out) {
  if (file.text) {
    return out.create(file.name, file.text->size()).write(0, std::as_bytes(std::span(*file.text)));
  }
  const open_file source(files.folder / file.name);
  const file_range whole{&source, 0, source.size_bytes()};
  const open_file& copy = out.create(file.name, whole.size_bytes);
  std::uint64_t done_bytes = 0;
  read_in_chunks(whole, [&](std::span<const std::byte> chunk) {
    copy.write(done_bytes, chunk);
    done_bytes += chunk.size();
  });
}

}  // namespace

std::uint64_t file_bytes(const shard_plan& shard, direction way) {
  return header_bytes(shard, way).size() + shard.data_bytes();
}

kernel_figures write_model(const model_files& files, model_plan& plan, const write_options& options,
                           const progress_listener& advance) {
  output out(request_for(files, plan, options));
  for (const side_file& file : plan.side_files) write_side_file(files, file, out);
  out.check_folder();
  std::vector<workspace> spaces(thread_count(), {options.kernel_options, options.verify});
  for (shard_plan& shard : plan.shards) shard_writer(shard, plan.way, out, advance).write(spaces);
  out.commit();

  kernel_figures figures;
  for (const workspace& space : spaces) {
    figures.seconds += space.kernel_seconds;
    figures.lowest_isa = std::min(figures.lowest_isa, space.lowest_isa);
  }
  return figures;
}

}  // namespace tilepack::file
