#include "src/cli/file_rewriter.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <new>
#include <tilepack/tilepack.hpp>
#include <utility>

#include "src/cli/message.hpp"
#include "src/cli/progress.hpp"
#include "src/cli/timing.hpp"
#include "src/cli/verify.hpp"

namespace tilepack::cli {
namespace {

constexpr std::size_t copy_chunk_bytes = std::size_t{1} << 20U;

std::uint64_t data_bytes(const file_header& header) {
  if (header.tensors.empty()) return 0;
  return header.tensors.back().offset_bytes + header.tensors.back().size_bytes;
}

}  // namespace

file_rewriter::file_rewriter(std::string verb, const rewrite_arguments& arguments)
    : verb_(std::move(verb)), arguments_(arguments), input_(arguments.input_path) {}

void file_rewriter::copy_tensor(const tensor_entry& tensor, output_file& output) const {
  const aligned_buffer buffer(std::min(tensor.size_bytes, copy_chunk_bytes));
  for (std::uint64_t done = 0; done < tensor.size_bytes; done += buffer.size()) {
    const auto chunk = buffer.bytes().first(std::min(buffer.size(), tensor.size_bytes - done));
    input_.read_data(tensor.offset_bytes + done, chunk);
    output.write(chunk);
  }
}

void file_rewriter::make_tensor(const packed_record& record, const tensor_job& job,
                                const tensor_maker& make, output_file& output) const try {
  const aligned_buffer source(job.source.size_bytes);
  const aligned_buffer result(job.result.size_bytes);  // What a layout skips stays zero.
  input_.read_data(job.source.offset_bytes, source.bytes());
  make(record, job, source, result);
  output.write(result.bytes());
} catch (const std::bad_alloc&) {
  fail("not enough memory to ", verb_, " tensor ", quote(job.source.name), ", which has ",
       job.source.size_bytes, " bytes");
}

void file_rewriter::write(const file_plan& plan, const tensor_maker& make) {
  output_file output(arguments_.output_path, arguments_.input_path);
  output.write(std::as_bytes(std::span(plan.header_bytes)));
  file_bytes_ = plan.header_bytes.size();
  progress line(verb_ + "ing", data_bytes(input_.header()));
  for (const tensor_job& job : plan.jobs) {
    if (job.record) {
      make_tensor(*job.record, job, make, output);
      made_from_bytes_ += job.source.size_bytes;
      ++made_tensors_;
    } else {
      copy_tensor(job.source, output);
      ++copied_tensors_;
    }
    file_bytes_ += job.result.size_bytes;
    line.advance(job.source.size_bytes);
  }
  output.commit();
}

void file_rewriter::run(const transform_desc& desc, const aligned_buffer& source,
                        const aligned_buffer& result) {
  const transform kernel(desc, arguments_.kernel_options);
  kernel_seconds_ += seconds_of(
      [&] { kernel.execute(source.data(), source.size(), result.data(), result.size()); });
  lowest_isa_ = std::min(lowest_isa_, kernel.selected_isa());
  if (arguments_.verify) verify_packing(kernel, source, result);
}

void file_rewriter::print_summary(const std::string& remark) const {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  std::cout << std::fixed << std::setprecision(2) << verb_ << "ed " << made_tensors_
            << (made_tensors_ == 1 ? " tensor" : " tensors");
  if (made_tensors_ != 0) {
    std::cout << " (" << made_from_bytes_ << " bytes, "
              << gigabytes_per_second(made_from_bytes_, kernel_seconds_) << " GB/s in the kernels, "
              << lowest_isa_ << (arguments_.verify ? ", verified)" : ")");
  }
  if (!remark.empty()) std::cout << ", " << remark;
  std::cout << ", copied " << copied_tensors_ << ", wrote " << file_bytes_ << " bytes in "
            << elapsed.count() << " s\n";
}

}  // namespace tilepack::cli
