#include "src/file/write/tensor_planner.hpp"

#include <algorithm>
#include <tilepack/tilepack.hpp>

#include "src/file/message.hpp"
#include "src/file/write/tensor_roles.hpp"

namespace tilepack::file {
namespace {

tensors_by_name list_tensors(const model_files& files) {
  tensors_by_name tensors;
  for (const input_file& shard : files.shards) {
    for (const tensor_entry& entry : shard.header.tensors) {
      tensors.emplace(entry.name, input_tensor{entry, shard.data_of(entry)});
    }
  }
  return tensors;
}

// An --exclude for this tensor and its like in other layers. A plain "weight" would match them all.
std::string exclusion_of(const std::string& name) {
  const std::size_t dot = name.rfind('.');
  const bool is_general = dot != std::string::npos && !name.ends_with(".weight");
  return "--exclude " + quote(is_general ? "*" + name.substr(dot) : name);
}

tensor_job packing_job(const input_tensor& source, const std::string& name,
                       const packed_record& record) {
  const std::uint64_t size_bytes = record.stored_bytes();
  return {{source.entry}, source.data, {name, byte_dtype, {size_bytes}, 0, size_bytes}, record};
}

bool is_integer(data_type type) {
  return type == data_type::s4 || type == data_type::u4 || type == data_type::s8 ||
         type == data_type::u8;
}

// "int4" asks nothing new of GPTQ's u4, and quantizing again would only lose more.
bool asks_for_what_it_is(const pack_request& request, const packed_layout& own) {
  if (!request.type) return true;
  const bool is_alike =
      *request.type == own.type || (is_integer(*request.type) && is_integer(own.type) &&
                                    element_bits(*request.type) == element_bits(own.type));
  return is_alike &&
         (!request.group_size || request.group_size == own.scales.value_or(group_scales{}).k);
}

}  // namespace

packed_layout converted_layout(const pack_request& request, data_type real, dim k) {
  packed_layout layout = request.layout;
  layout.type = request.type.value_or(real);
  if (element_bits(layout.type) > 8) return layout;
  // Scales take the range of the weights, so that none is too small or too large to have one.
  group_scales scales{request.group_size.value_or(group_scales{}.k),
                      real == data_type::f16 ? data_type::f16 : data_type::bf16,
                      layout.type == data_type::u4 || layout.type == data_type::u8};
  if (layout.type == data_type::f4_e2m1) scales.type = data_type::f8_e8m0;
  if (scales.k == automatic) scales.k = whole_column(k);
  layout.scales = scales;
  return layout;
}

tensor_planner::tensor_planner(const model_files& files, const pack_request& request)
    : request_(request),
      config_(read_config(files.folder)),
      model_(files),
      tensors_(list_tensors(files)),
      scales_(tensors_, model_.tensors) {
  std::set<std::string> names = model_.tensors;
  std::set<std::string> packable = names;
  for (const auto& [name, tensor] : tensors_) {
    if (!can_pack(tensor.entry)) packable.erase(name);
    const std::optional<weight_parts> parts = find_parts(tensor, tensors_, config_);
    if (!parts) continue;
    names.insert(parts->name);
    packable.insert(parts->name);
    const bool is_repacked = is_selected(*parts);
    for (const input_tensor* part : parts->all()) {
      if (is_repacked) {
        repacked_.emplace(part->entry.name, *parts);
      } else if (parts->has_words() || part != parts->elements) {
        left_quantized_.insert(part->entry.name);
      }
    }
  }
  request.tensors.check(names, packable);
}

bool tensor_planner::is_selected(const weight_parts& parts) const {
  const selection& patterns = request_.tensors;
  const tensor_entry& elements = parts.elements->entry;
  for (const input_tensor* part : parts.all()) {
    if (patterns.excludes(part->entry.name)) return false;
  }
  // Zero points or indices in another shard would be left behind.
  const std::string module = parts.name.substr(0, parts.name.rfind('.') + 1);
  for (const std::string& part :
       {parts.name + "_zero_point", parts.name + "_g_idx", module + "g_idx"}) {
    if (model_.tensors.contains(part) && !tensors_.contains(part)) {
      fail("tensor ", quote(elements.name), " needs ", quote(part),
           " from another shard; pack the model's folder");
    }
  }
  if (!parts.has_words()) return why_copied(elements) == nullptr;
  return !patterns.excludes(parts.name) &&
         (patterns.includes(parts.name) || patterns.includes(elements.name)) &&
         (!patterns.include.empty() || role_of(parts.name, {1, 1}) == tensor_role::weights);
}

// For a type that the request does not leave as it is.
bool tensor_planner::converts(const dtype& type) const {
  return request_.type && type.converts() && request_.type != type.holds;
}

const char* tensor_planner::why_copied(const tensor_entry& tensor) const {
  const selection& patterns = request_.tensors;
  if (!tensor.type.packs()) return "its type is not packed";
  if (!can_pack(tensor)) return "not a matrix";
  if (patterns.excludes(tensor.name)) return "excluded";
  if (!patterns.includes(tensor.name)) return "not included";
  // Names can mislead, so the user has the last word; on scales, only where no bit changes.
  const bool is_spelt_out = patterns.spells_out(tensor.name);
  if (scales_.holds_scales(tensor.name) && (!is_spelt_out || converts(tensor.type))) {
    return "scales or zero points";
  }
  const tensor_role role = role_of(tensor.name, tensor.shape);
  if (role == tensor_role::table && patterns.include.empty()) return "an embedding table";
  return role == tensor_role::other && !is_spelt_out ? "not weights to multiply by" : nullptr;
}

// For a selected tensor that is not repacked with its scales. Throws where a copy would not do.
const char* tensor_planner::why_unsafe(const tensor_entry& tensor) const {
  const bool is_converted = converts(tensor.type);
  if (!is_converted && request_.tensors.spells_out(tensor.name)) return nullptr;
  if (scales_.holds_words(tensor)) {
    fail("tensor ", quote(tensor.name), " holds several quantized weights in each ",
         tensor.type.name, ", in a form that is not known; pack a folder with all shards and ",
         "config.json, or copy it with ", exclusion_of(tensor.name));
  }
  if (tensor.type.is_wide_float()) return nullptr;
  const std::set<std::string> all_scales = scales_.scales_of(tensor.name);
  for (const std::string& scales : all_scales) {
    if (request_.tensors.excludes(scales)) continue;
    if (!is_converted && config_.quant_method.empty()) return "its scales cannot be applied";
    fail("tensor ", quote(tensor.name), " has the scales ", quote(scales), ", which ",
         tensors_.contains(scales) ? "are in a form that is not known; "
                                   : "are in another shard; pack the model's folder, or ",
         "if your code applies them, add ", exclusion_of(scales));
  }
  if (is_converted && all_scales.empty() && !model_.is_complete) {
    fail("tensor ", quote(tensor.name), " is ", tensor.type.name, " and may have scales in ",
         "another shard, which --type would not apply; pack the model's whole folder");
  }
  return nullptr;
}

source_order tensor_planner::order_for(const std::string& name,
                                       const std::vector<std::uint64_t>& shape) const {
  return request_.order.value_or(order_of(name, shape, config_));
}

tensor_job tensor_planner::plain_job(const input_tensor& tensor) const {
  const tensor_entry& entry = tensor.entry;
  const source_order order = order_for(entry.name, entry.shape);
  const data_type own = entry.type.holds.value_or(data_type{});
  packed_layout layout = request_.layout;
  layout.type = converts(entry.type) ? request_.type.value_or(own) : own;
  // The extents fit a dim: the tensor is not empty, and its size in bits has 64 bits at most.
  const auto k =
      static_cast<dim>(entry.shape[entry.shape.size() - (order == source_order::k_by_n ? 2 : 1)]);
  if (entry.type.is_wide_float()) {
    layout = converted_layout(request_, own, k);
  } else if (entry.type.converts() && layout.type == own &&
             request_.layout == pack_request{}.layout) {
    // A product takes fp8 only with scales, so it gets a 1 for each column.
    layout.scales = group_scales{whole_column(k), data_type::f32};
  }
  return packing_job(tensor, entry.name, make_record(entry.type, entry.shape, order, layout));
}

tensor_job tensor_planner::quantized_job(const weight_parts& parts) const {
  if (parts.has_words() && model_.tensors.contains(parts.name)) {
    fail("it stands for ", quote(parts.name), ", which the model has too");
  }
  const source_order order = order_for(parts.name, parts.elements->entry.shape);
  quantized_weight weight = assemble(parts, config_, order);
  const transform_desc& own = weight.source.repacking;
  packed_layout layout = request_.layout;
  layout.type = own.dst.type;
  layout.scales = own.dst.scales;
  weight.source.is_kept = asks_for_what_it_is(request_, layout);
  if (!weight.source.is_kept) {
    layout = converted_layout(request_, weight.type.holds.value_or(data_type{}), own.k);
    if (!layout.scales) weight.type = dtype_of(layout.type);
  }
  packed_record record = make_record(weight.type, weight.shape, order, layout);
  record.quant_method = parts.quant_method;
  tensor_job job = packing_job(*parts.elements, parts.name, record);
  job.quantized = weight.source;
  job.source_bytes = 0;
  for (const input_tensor* part : parts.all()) job.source_bytes += part->data.size_bytes;
  return job;
}

std::optional<tensor_job> tensor_planner::plan(const std::string& name) const {
  const input_tensor& tensor = tensors_.at(name);
  if (const auto found = repacked_.find(name); found != repacked_.end()) {
    const weight_parts& parts = found->second;
    if (parts.elements != &tensor) return std::nullopt;
    return about(parts.quant_method + " tensor " + quote(name),
                 [&] { return quantized_job(parts); });
  }
  const char* reason =
      left_quantized_.contains(name) ? "part of a quantized weight" : why_copied(tensor.entry);
  if (reason == nullptr) reason = why_unsafe(tensor.entry);
  if (reason == nullptr) return about("tensor " + quote(name), [&] { return plain_job(tensor); });
  tensor_job copy{{tensor.entry}, tensor.data, tensor.entry};
  copy.why_copied = reason;
  return copy;
}

}  // namespace tilepack::file
