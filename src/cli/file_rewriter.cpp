#include "src/cli/file_rewriter.hpp"

#include <algorithm>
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
    : arguments_(arguments),
      input_(arguments.input_path),
      done_{std::move(verb), arguments.input_path, arguments.output_path, arguments.verify} {}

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
  fail("not enough memory to ", done_.verb, " tensor ", quote(job.source.name), ", which has ",
       job.source.size_bytes, " bytes");
}

rewrite_summary file_rewriter::write(file_plan plan, replaceable may_replace,
                                     const tensor_maker& make) {
  output_file output(arguments_.output_path, arguments_.force ? replaceable::any_file : may_replace,
                     &input_);
  output.write(std::as_bytes(std::span(plan.header_bytes)));
  done_.file_bytes = plan.header_bytes.size();
  progress line(done_.verb + "ing", data_bytes(input_.header()));
  for (const tensor_job& job : plan.jobs) {
    if (job.record) {
      make_tensor(*job.record, job, make, output);
      done_.made_from_bytes += job.source.size_bytes;
      ++done_.made_tensors;
    } else {
      copy_tensor(job.source, output);
      ++done_.copied_tensors;
    }
    done_.file_bytes += job.result.size_bytes;
    line.advance(job.source.size_bytes);
  }
  output.commit();
  done_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  done_.jobs = std::move(plan.jobs);
  return std::move(done_);
}

void file_rewriter::run(const transform_desc& desc, const aligned_buffer& source,
                        const aligned_buffer& result) {
  const transform kernel(desc, arguments_.kernel_options);
  done_.kernel_seconds += seconds_of(
      [&] { kernel.execute(source.data(), source.size(), result.data(), result.size()); });
  done_.lowest_isa = std::min(done_.lowest_isa, kernel.selected_isa());
  if (arguments_.verify) verify_packing(kernel, source, result);
}

}  // namespace tilepack::cli
