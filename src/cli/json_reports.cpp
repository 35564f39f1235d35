#include "src/cli/json_reports.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>
#include <tilepack/text.hpp>

namespace tilepack::cli {
namespace {

using nlohmann::json;

void print_object(std::ostream& out, const json& object) {
  out << object.dump(-1, ' ', false, json::error_handler_t::replace) << '\n';
}

template <typename Items, typename Convert>
json array_of(const Items& items, Convert convert) {
  json array = json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

json extent_json(dim value) {
  if (value == automatic) return "automatic";
  return value == at_run_time ? json("at_run_time") : json(value);
}

json values_json(const std::optional<block_values>& values) {
  if (!values) return nullptr;
  return {{"type", to_string(values->type)},
          {"k", extent_json(values->k)},
          {"n", extent_json(values->n)},
          {"transposed", values->transposed},
          {"ld", extent_json(values->ld)}};
}

json scales_json(const std::optional<group_scales>& scales) {
  if (!scales) return nullptr;
  return {{"k", extent_json(scales->k)},
          {"type", to_string(scales->type)},
          {"zero_points", scales->zero_points}};
}

json layout_json(const packed_layout& dst) {
  return {{"type", to_string(dst.type)},
          {"k_group", dst.k_group},
          {"panel_width", extent_json(dst.panel_width)},
          {"ld", extent_json(dst.ld)},
          {"panel_stride", extent_json(dst.panel_stride)},
          {"k_align", dst.k_align},
          {"tail", to_string(dst.tail)},
          {"k_block", extent_json(dst.k_block)},
          {"last_block", to_string(dst.last_block)},
          {"k_block_stride", extent_json(dst.k_block_stride)},
          {"column_interleave", dst.column_interleave},
          {"nibbles", to_string(dst.nibbles)},
          {"scales", scales_json(dst.scales)}};
}

json fields_json(const transform_desc& desc) {
  const json src{{"type", to_string(desc.src.type)},
                 {"order", to_string(desc.src.order)},
                 {"ld", extent_json(desc.src.ld)},
                 {"nibbles", to_string(desc.src.nibbles)},
                 {"format", to_string(desc.src.format)}};
  return {{"k", extent_json(desc.k)},
          {"n", extent_json(desc.n)},
          {"src", src},
          {"dst", layout_json(desc.dst)},
          {"column_sums", desc.column_sums},
          {"sums_factor", desc.sums_factor},
          {"sums_at", to_string(desc.dst.sums_at)},
          {"scales", values_json(desc.scales)},
          {"zero_points", values_json(desc.zero_points)},
          {"gather", to_string(desc.gather)},
          {"kind", to_string(desc.kind)}};
}

json cell_json(const map_cell& cell) {
  constexpr std::array names{"element", "zero", "sum", "scale", "zero_point", "untouched"};
  json object{{"offset", cell.offset}, {"holds", names.at(static_cast<std::size_t>(cell.holds))}};
  if (cell.holds == content::zero || cell.holds == content::untouched) return object;
  if (cell.holds != content::sum) object["k"] = cell.k;
  object["n"] = cell.n;
  return object;
}

json line_json(const picture_line& line) {
  constexpr std::array names{"row", "sums", "scales", "zero_points", "gap"};
  return {{"kind", names.at(static_cast<std::size_t>(line.place.kind))},
          {"begin", line.place.begin},
          {"end", line.place.end},
          {"cells", array_of(line.cells, cell_json)}};
}

json call_json(const explained_call& call) {
  return {{"fields", fields_json(call.resolved)},
          {"source_rows", call.source_rows == automatic ? json() : json(call.source_rows)},
          {"required_bytes", call.sizes.dst},
          {"source_bytes", call.sizes.src},
          {"padded_bytes", call.padded_bytes},
          {"column_sums_bytes", call.sizes.column_sums},
          {"scales_bytes", call.sizes.scales},
          {"zero_points_bytes", call.sizes.zero_points},
          {"indices_bytes", call.sizes.indices},
          {"picture", array_of(call.destination.lines, line_json)}};
}

json move_json(const vector_move& move) {
  const char* way = move.is_store ? "store" : "load";
  if (move.mask == 0) return {{"direction", way}, {"piece_bytes", move.piece_bytes}};
  return {{"direction", way},
          {"mask", move.mask},
          {"element_bytes", move.element_bytes},
          {"mask_varies", move.mask_varies}};
}

json tile_json(const tile_moves& tile) {
  return {{"pass", tile.pass},
          {"rows", tile.rows},
          {"columns", tile.columns},
          {"rows_vary", tile.rows_vary},
          {"columns_vary", tile.columns_vary},
          {"moves", array_of(tile.moves, move_json)}};
}

json stored_json(const file::tensor_entry& tensor) {
  return {{"dtype", std::string(tensor.type.name)},
          {"shape", tensor.shape},
          {"bytes", tensor.size_bytes}};
}

}  // namespace

void print_json(std::ostream& out, const explanation& found) {
  const auto* packing = std::get_if<transform_desc>(&found.resolved);
  json dump;
  if (found.dump) dump = {{"path", found.dump->path}, {"command", found.dump->command}};
  print_object(out, {{"descriptor", text_of(found.resolved)},
                     {"fields", packing != nullptr ? fields_json(*packing) : json()},
                     {"call", found.call ? call_json(*found.call) : json()},
                     {"isa", to_string(found.kernel.level)},
                     {"why", found.why_this_level},
                     {"plan", found.kernel.plan},
                     {"code_bytes", found.kernel.code.size()},
                     {"masks", array_of(found.kernel.masks, tile_json)},
                     {"dump", dump}});
}

void print_json(std::ostream& out, const machine_report& report) {
  json cpu{{"name", report.cpu.name},
           {"isa", to_string(report.cpu.best)},
           {"level1_bytes", report.cpu.level1_bytes},
           {"level2_bytes", report.cpu.level2_bytes},
           {"last_level_bytes", report.cpu.last_level_bytes}};
  for (const auto& [name, present] : report.cpu.features) cpu["features"][name] = present;
  json environment;
  for (const auto& [name, value] : report.environment)
    environment[name] = value ? json(*value) : json();
  const json jobs = array_of(report.jobs, [](const job_level& each) -> json {
    return {
        {"job", each.job}, {"isa", to_string(each.level)}, {"why_no_better", each.why_no_better}};
  });
  print_object(
      out,
      {{"version", report.version}, {"cpu", cpu}, {"jobs", jobs}, {"environment", environment}});
}

void print_json(std::ostream& out, const rewrite_summary& done) {
  const std::string made = done.verb + "ed";
  const bool has_errors = done.verb == "pack" && !done.is_dry_run;
  const json tensors = array_of(done.jobs, [&](const file::tensor_job& job) {
    const file::tensor_entry& source = job.source.entry;
    json tensor{{"name", job.result.name},
                {"action", job.record ? made : "copied"},
                {"input", stored_json(source)},
                {"output", stored_json(job.result)},
                {"original_dtype", std::string((job.record ? job.record->type : source.type).name)},
                {"relative_error", has_errors ? json(job.relative_error) : json()}};
    if (job.record) tensor["record"] = json::parse(serialize_record(*job.record));
    if (!job.why_copied.empty()) tensor["why_copied"] = job.why_copied;
    return tensor;
  });
  const file::tensor_job* worst = done.worst();
  const bool ran_kernels = done.made_tensors != 0 && !done.is_dry_run;
  print_object(out, {{"input", done.input_path},
                     {"output", done.output_path},
                     {"dry_run", done.is_dry_run},
                     {made, done.made_tensors},
                     {"converted", done.converted_tensors},
                     {"copied", done.copied_tensors},
                     {"source_bytes", done.made_from_bytes},
                     {"input_bytes", done.input_bytes},
                     {"file_bytes", done.file_bytes},
                     {"worst_relative_error",
                      has_errors ? json(worst == nullptr ? 0 : worst->relative_error) : json()},
                     {"isa", ran_kernels ? json(to_string(done.kernels.lowest_isa)) : json()},
                     {"verified", done.verified && done.has_checksums},
                     {"kernels_verified", done.verified},
                     {"kernel_seconds", done.kernels.seconds},
                     {"seconds", done.seconds},
                     {"other_files", done.side_files},
                     {"left_out", done.left_out},
                     {"tensors", tensors}});
}

void print_json(std::ostream& out, const verify_report& report) {
  const json failures = array_of(report.first_failures, [](const kernel_fault& each) -> json {
    return {{"isa", to_string(each.level)}, {"fault", each.fault}, {"command", each.command}};
  });
  std::set<isa> ran;
  json matched = json::object();
  for (const auto& [level, counts] : report.matched) {
    ran.insert(level);
    matched[to_string(level)] = {{"descriptors", counts.descriptors},
                                 {"products", counts.products}};
  }
  for (const kernel_fault& each : report.first_failures) ran.insert(each.level);
  print_object(out, {{"isas", array_of(ran, [](isa level) { return to_string(level); })},
                     {"descriptors", report.swept.descriptors},
                     {"products", report.swept.products},
                     {"matched", matched},
                     {"why_no_amx", report.why_no_amx.empty() ? json() : json(report.why_no_amx)},
                     {"failed", report.failed},
                     {"failures", failures}});
}

}  // namespace tilepack::cli
