// The functions of descriptors, and the presets. A descriptor crosses to Python as its text.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <string>
#include <type_traits>

#include <tilepack/tilepack.hpp>

#include "src/python/array.hpp"
#include "src/python/bindings.hpp"

namespace tilepack::python {
namespace {

using namespace nb::literals;

nb::object helper(const char* name) {
  return nb::module_::import_("tilepack._descriptor").attr(name);
}

std::string text_of(nb::handle object) { return nb::str(object).c_str(); }

presets::fbgemm_kernel fbgemm_kernel_named(const std::string& name) {
  using enum presets::fbgemm_kernel;
  if (name == "avx2") return avx2;
  if (name == "avx512") return avx512;
  if (name == "avx512_vnni") return avx512_vnni;
  throw error(status::invalid_argument,
              "kernel is '" + name + "', but must be 'avx2', 'avx512' or 'avx512_vnni'");
}

template <class T>
auto from_python(nb::handle object) {
  if constexpr (std::is_same_v<T, transform_desc>) {
    return parse_transform_desc(text_of(object));
  } else if constexpr (std::is_same_v<T, packed_layout>) {
    return from_python<transform_desc>(helper("Descriptor")(0, 0, "dst"_a = object)).dst;
  } else if constexpr (std::is_same_v<T, group_scales>) {
    const packed_layout layout = from_python<packed_layout>(helper("Layout")("scales"_a = object));
    return layout.scales.value_or(group_scales{});
  } else if constexpr (std::is_same_v<T, data_type>) {
    return parse_data_type(text_of(helper("type_name")(object)));
  } else if constexpr (std::is_same_v<T, source_order>) {
    return parse_source_order(text_of(object));
  } else if constexpr (std::is_same_v<T, presets::fbgemm_kernel>) {
    return fbgemm_kernel_named(text_of(object));
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    return text_of(object);
  } else {
    T number{};
    if (nb::try_cast(helper("number")(object), number)) return number;
    throw error(status::too_large, text_of(object) + " is out of range");
  }
}

template <class>
using as_handle = nb::handle;

template <class Result, class... Args>
auto converting(Result (*function)(Args...)) {
  return [function](as_handle<Args>... args) -> nb::object {
    const Result result = function(from_python<std::decay_t<Args>>(args)...);
    if constexpr (std::is_same_v<Result, transform_desc>) {
      return helper("from_text")(to_string(result));
    } else {
      return nb::cast(result);
    }
  };
}

transform_desc resolved(const transform_desc& desc) {
  transform_desc whole = desc;
  whole.dst = resolve(desc);
  return whole;
}

transform_desc acl_reshaped_rhs(data_type type, dim k, dim n, dim n0, dim k0, dim h0, int transpose,
                                int interleave) {
  return presets::acl_reshaped_rhs(type, k, n, {n0, k0, h0, transpose != 0, interleave != 0});
}

void bind_presets(nb::module_& module) {
  const auto add = [&](const char* name, auto* function, const auto&... args) {
    module.def(name, converting(function), args...);
  };
  using namespace presets;
  const nb::arg type("dtype");
  const nb::arg k("k");
  const nb::arg n("n");
  const nb::arg head("head_size");
  const nb::arg scales("scales");
  const nb::arg panels("panels");
  const auto order = "order"_a = "k_by_n";
  const auto stride = "token_stride"_a = nb::none();
  add("onednn_weights", onednn_weights, "tag"_a, type, k, n, order);
  add("pytorch_attention_keys", pytorch_attention_keys, type, "tokens"_a, head, stride,
      "kv_split"_a = 512);
  add("pytorch_attention_values", pytorch_attention_values, type, "tokens"_a, head, stride);
  add("sglang_weights", sglang_weights, type, k, n);
  add("vllm_amx_keys", vllm_amx_keys, type, "block_size"_a, head);
  add("vllm_amx_values", vllm_amx_values, type, "block_size"_a, head);
  add("mlas_amx_weights", mlas_amx_weights, type, k, n);
  add("fbgemm_weights", fbgemm_weights, "kernel"_a, k, n, order);
  add("opencv_swizzled_weights", opencv_swizzled_weights, type, "filters"_a, "filter_size"_a,
      "swizzle_factor"_a);
  add("acl_reshaped_rhs", python::acl_reshaped_rhs, type, k, n, "n0"_a, "k0"_a, "h0"_a,
      "transpose"_a = false, "interleave"_a = false);
  add("gguf_weights", gguf_weights, type, k, n, panels);
  add("matmul_nbits_weights", matmul_nbits_weights, "bits"_a, k, n, scales, panels);
  add("gptq_weights", gptq_weights, "bits"_a, k, n, scales, panels);
  add("awq_weights", awq_weights, k, n, scales, panels);
  add("compressed_tensors_weights", compressed_tensors_weights, "bits"_a, k, n, scales, panels);
  add("fp8_block_weights", fp8_block_weights, k, n, scales, panels);
}

}  // namespace

void bind_descriptors(nb::module_& module) {
  const auto size_query = [&](const char* name, std::size_t (*query)(const transform_desc&)) {
    module.def(name, converting(query), "descriptor"_a);
  };
  size_query("required_bytes", transform::required_bytes);
  size_query("source_bytes", transform::source_bytes);
  size_query("padded_bytes", transform::padded_bytes);
  size_query("column_sums_bytes", transform::column_sums_bytes);
  module.def("element_offset", converting(element_offset), "descriptor"_a, "k"_a, "n"_a);
  module.def("resolve", converting(resolved), "descriptor"_a);
  module.def("inverse", converting(inverse), "descriptor"_a);
  module.def("parse", converting(parse_transform_desc), "text"_a);
  module.def("element_bits", converting(element_bits), "dtype"_a);
  module.def("type_name", [](std::string_view name) { return to_string(parse_data_type(name)); });
  nb::module_ of_presets = module.def_submodule("presets");
  bind_presets(of_presets);
}

}  // namespace tilepack::python
