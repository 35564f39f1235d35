#include "src/cli/pack_command.hpp"

#include <algorithm>
#include <iomanip>
#include <iostream>
#include <new>
#include <tilepack/tilepack.hpp>

#include "src/cli/aligned_buffer.hpp"
#include "src/cli/input_file.hpp"
#include "src/cli/message.hpp"
#include "src/cli/output_file.hpp"
#include "src/cli/progress.hpp"
#include "src/cli/timing.hpp"
#include "src/cli/verify.hpp"

namespace tilepack::cli {
namespace {

constexpr std::size_t copy_chunk_bytes = std::size_t{1} << 20U;

struct summary {
  std::size_t packed_tensors = 0;
  std::size_t copied_tensors = 0;
  std::uint64_t packed_source_bytes = 0;
  std::uint64_t file_bytes = 0;
  double kernel_seconds = 0;
  isa lowest_isa = isa::best;
};

void copy_tensor(const tensor_entry& tensor, const input_file& input, output_file& output) {
  const aligned_buffer buffer(std::min(tensor.size_bytes, copy_chunk_bytes));
  for (std::uint64_t done = 0; done < tensor.size_bytes; done += buffer.size()) {
    const auto chunk = buffer.bytes().first(std::min(buffer.size(), tensor.size_bytes - done));
    input.read_data(tensor.offset_bytes + done, chunk);
    output.write(chunk);
  }
}

// Returns the seconds spent in the kernel.
double pack_tensor(const tensor_job& job, const transform& kernel, bool verify,
                   const input_file& input, output_file& output) try {
  const aligned_buffer source(job.source.size_bytes);
  const aligned_buffer packed(job.output_bytes);  // What the layout skips stays zero.
  input.read_data(job.source.offset_bytes, source.bytes());
  const double seconds = seconds_of(
      [&] { kernel.execute(source.data(), source.size(), packed.data(), packed.size()); });
  if (verify) verify_packing(kernel, source, packed);
  output.write(packed.bytes());
  return seconds;
} catch (const std::bad_alloc&) {
  fail("not enough memory to pack tensor ", quote(job.source.name), ", which has ",
       job.source.size_bytes, " bytes");
}

std::uint64_t data_bytes(const file_header& header) {
  if (header.tensors.empty()) return 0;
  return header.tensors.back().offset_bytes + header.tensors.back().size_bytes;
}

summary pack_file(const pack_arguments& arguments) {
  const input_file input(arguments.input_path);
  const file_plan plan = plan_packed_file(input.header(), arguments.request);
  const std::string header = serialize_header(plan.header);

  output_file output(arguments.output_path, arguments.input_path);
  output.write(std::as_bytes(std::span(header)));
  summary totals{.file_bytes = header.size() + data_bytes(plan.header)};
  progress line(data_bytes(input.header()));
  for (const tensor_job& job : plan.jobs) {
    if (job.packing) {
      const transform kernel(*job.packing, arguments.kernel_options);
      totals.kernel_seconds += pack_tensor(job, kernel, arguments.verify, input, output);
      totals.lowest_isa = std::min(totals.lowest_isa, kernel.selected_isa());
      totals.packed_source_bytes += job.source.size_bytes;
      ++totals.packed_tensors;
    } else {
      copy_tensor(job.source, input, output);
      ++totals.copied_tensors;
    }
    line.advance(job.source.size_bytes);
  }
  output.commit();
  return totals;
}

void print_summary(const summary& totals, bool verified, double seconds) {
  std::cout << std::fixed << std::setprecision(2) << "packed " << totals.packed_tensors
            << (totals.packed_tensors == 1 ? " tensor" : " tensors");
  if (totals.packed_tensors != 0) {
    std::cout << " (" << totals.packed_source_bytes << " bytes, "
              << gigabytes_per_second(totals.packed_source_bytes, totals.kernel_seconds)
              << " GB/s in the kernels, " << totals.lowest_isa << (verified ? ", verified)" : ")");
  }
  std::cout << ", copied " << totals.copied_tensors << ", wrote " << totals.file_bytes
            << " bytes in " << seconds << " s\n";
}

}  // namespace

void run_pack(const pack_arguments& arguments) {
  summary totals;
  const double seconds = seconds_of([&] { totals = pack_file(arguments); });
  print_summary(totals, arguments.verify, seconds);
}

}  // namespace tilepack::cli
