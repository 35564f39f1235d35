#include "src/cli/rewrite_summary.hpp"

#include <iomanip>
#include <map>
#include <ostream>
#include <string_view>
#include <tilepack/text.hpp>
#include <utility>

#include "src/cli/timing.hpp"

namespace tilepack::cli {
namespace {

void print_changed_types(std::ostream& out, const std::vector<tensor_job>& jobs) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> counts;
  for (const tensor_job& job : jobs) {
    if (job.record && job.record->type.name != job.result.type.name) {
      ++counts[{job.record->type.name, job.result.type.name}];
    }
  }
  for (const auto& [types, count] : counts) {
    out << count << (count == 1 ? " tensor that was " : " tensors that were ") << types.first
        << (count == 1 ? " is now " : " are now ") << types.second
        << ": the conversion that pack made cannot be undone\n";
  }
}

// Of a packed file, a bare "verified" would be taken to mean that it is undamaged.
const char* verification(const rewrite_summary& done) {
  if (!done.verified) return "";
  return done.verb == "pack" ? ", verified" : ", kernels match the reference, data has no checksum";
}

}  // namespace

void print_text(std::ostream& out, const rewrite_summary& done) {
  if (done.verb == "unpack") print_changed_types(out, done.jobs);
  out << std::fixed << std::setprecision(2) << done.verb << "ed " << done.made_tensors
      << (done.made_tensors == 1 ? " tensor" : " tensors");
  if (done.made_tensors != 0) {
    out << " (" << done.made_from_bytes << " bytes, "
        << gigabytes_per_second(done.made_from_bytes, done.kernel_seconds)
        << " GB/s in the kernels, " << done.lowest_isa << verification(done) << ")";
  }
  if (done.converted_to)
    out << ", converted " << done.converted_tensors << " to " << *done.converted_to;
  out << ", copied " << done.copied_tensors << ", wrote " << done.file_bytes << " bytes in "
      << done.seconds << " s\n";
}

}  // namespace tilepack::cli
