#include "src/cli/rewrite_summary.hpp"

#include <iomanip>
#include <map>
#include <ostream>
#include <string_view>
#include <tilepack/text.hpp>
#include <utility>

#include "src/cli/message.hpp"
#include "src/cli/timing.hpp"

namespace tilepack::cli {
namespace {

void print_changed_types(std::ostream& out, const std::vector<file::tensor_job>& jobs) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> counts;
  for (const file::tensor_job& job : jobs) {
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

void print_intent(std::ostream& out, const file::tensor_job& job) {
  out << (job.record ? "pack " : "copy ") << printable(job.result.name) << ' ';
  if (!job.record) {
    out << job.result.type.name << ' ' << file::shape_text(job.result.shape) << ": "
        << job.why_copied << '\n';
    return;
  }
  const transform_desc& packing = job.record->packing;
  out << (job.quantized ? job.record->quant_method : job.record->type.name) << ' '
      << file::shape_text(job.record->shape) << ": " << packing.src.order << " to "
      << packing.dst.type;
  if (packing.dst.scales) out << " in groups of " << packing.dst.scales->k;
  out << ", " << job.source_bytes << " to " << job.result.size_bytes << " bytes\n";
}

// Of a packed file, a bare "verified" would be taken to mean that it is undamaged.
const char* verification(const rewrite_summary& done) {
  if (!done.verified) return "";
  return done.has_checksums ? ", verified" : ", kernels match the reference, data has no checksum";
}

}  // namespace

const file::tensor_job* rewrite_summary::worst() const {
  const file::tensor_job* found = nullptr;
  for (const file::tensor_job& job : jobs) {
    if (job.relative_error > (found == nullptr ? 0 : found->relative_error)) found = &job;
  }
  return found;
}

void print_text(std::ostream& out, const rewrite_summary& done) {
  if (done.verb == "unpack") print_changed_types(out, done.jobs);
  if (done.is_dry_run) {
    for (const file::tensor_job& job : done.jobs) print_intent(out, job);
    for (const std::string& name : done.side_files) out << "copy " << printable(name) << '\n';
  }
  for (const std::string& name : done.left_out) {
    out << "left out " << quote(name) << ", which is no part of this model's weights or settings\n";
  }
  const auto tense = [&](const std::string& would, const std::string& did) {
    return done.is_dry_run ? would : did;
  };
  out << std::fixed << std::setprecision(2) << tense("would pack ", done.verb + "ed ")
      << done.made_tensors << (done.made_tensors == 1 ? " tensor" : " tensors");
  if (done.made_tensors != 0 && !done.is_dry_run) {
    out << " (" << done.made_from_bytes << " bytes, "
        << gigabytes_per_second(done.made_from_bytes, done.kernels.seconds)
        << " GB/s in the kernels, " << done.kernels.lowest_isa << verification(done) << ")";
  }
  if (done.converted_to) {
    out << tense(", convert ", ", converted ") << done.converted_tensors << " to "
        << *done.converted_to;
  }
  out << tense(", copy ", ", copied ") << done.copied_tensors << tense(", write ", ", wrote ")
      << done.file_bytes << " bytes";
  if (!done.is_dry_run) out << " in " << done.seconds << " s";
  out << " from " << done.input_bytes << " bytes";
  if (done.verb == "pack" && !done.is_dry_run) {
    const file::tensor_job* worst = done.worst();
    out << "; worst relative error " << std::defaultfloat << std::setprecision(3);
    if (worst == nullptr) out << 0;
    if (worst != nullptr) out << worst->relative_error << ", in " << quote(worst->result.name);
  }
  out << '\n';
}

}  // namespace tilepack::cli
