// tilepack.linear. A model calls it hundreds of times for each token, so all of it is C++.
#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <tilepack/tilepack.hpp>

#include "src/python/array.hpp"
#include "src/python/bindings.hpp"

namespace tilepack::python {
namespace {

using namespace nb::literals;

// The products with the matrices of one descriptor, each made at its first call.
class products {
 public:
  // A's type, C's type, the bias, the activation and `quantize_a`.
  using variant = std::tuple<data_type, data_type, bias_type, activation_function, bool>;

  explicit products(std::string_view text) : desc_(parse_transform_desc(text)) {}

  const transform_desc& desc() const { return desc_; }

  // The GIL guards the map, whose entries never move.
  const gemm& at(const variant& wanted) {
    if (const auto found = made_.find(wanted); found != made_.end()) return found->second;
    const auto [a_type, c_type, bias, activation, quantize_a] = wanted;
    const gemm made({.m = at_run_time,
                     .n = desc_.n,
                     .k = desc_.k,
                     .a_type = a_type,
                     .b = desc_.dst,
                     .c_type = c_type,
                     .lda = at_run_time,
                     .output = {.bias = bias, .activation = activation},
                     .quantize_a = quantize_a});
    return made_.emplace(wanted, made).first->second;
  }

 private:
  transform_desc desc_;
  std::map<variant, gemm> made_;
};

// It keeps no pointer into `data`, whose memory PyTorch may move.
struct packed_weights {
  nb::object owner_of_products;
  products* of_layout;
  nb::object data;
};

[[noreturn]] void refuse_value(const std::string& message) {
  throw error(status::invalid_argument, message);
}

activation_function activation_named(nb::handle given) {
  using enum activation_function;
  if (given.is_none()) return none;
  std::string_view name;
  const bool is_text = nb::try_cast(given, name);
  constexpr auto known =
      std::to_array<std::pair<std::string_view, activation_function>>({{"relu", relu},
                                                                       {"silu", silu},
                                                                       {"gelu", gelu_erf},
                                                                       {"gelu_erf", gelu_erf},
                                                                       {"gelu_tanh", gelu_tanh}});
  for (const auto& [spelling, function] : known) {
    if (is_text && spelling == name) return function;
  }
  refuse_value("activation is " + std::string(nb::repr(given).c_str()) +
               ", but must be None, 'relu', 'silu', 'gelu', 'gelu_erf' or 'gelu_tanh'");
}

data_type float_type(const array& given, const char* name) {
  if (given.float_type) return *given.float_type;
  nb::raise_type_error("%s has the dtype %s, but must have float32, bfloat16 or float16; use %s",
                       name, attribute_text(given.object, "dtype").c_str(),
                       given.is_tensor ? ".float()" : ".astype('float32')");
}

// An array as a matrix whose rows are its last axis.
struct rows {
  dim count = 1;
  dim ld = automatic;
};

// Empty unless each row is contiguous and one stride leads from each to the next.
std::optional<rows> rows_in_place(const array& x) {
  const std::size_t last = x.shape.size() - 1;
  rows found;
  dim ld_bytes = x.shape[last] * x.element_bytes;
  const dim row_bytes = ld_bytes;
  bool is_matrix = x.shape[last] <= 1 || x.stride_bytes(last) == x.element_bytes;
  for (std::size_t axis = last; axis-- > 0;) {
    if (x.shape[axis] == 1) continue;
    if (found.count == 1) ld_bytes = x.stride_bytes(axis);
    is_matrix = is_matrix && x.stride_bytes(axis) == ld_bytes * found.count;
    found.count *= x.shape[axis];
  }
  if (found.count == 0 || row_bytes == 0) return found;
  if (!is_matrix || ld_bytes < row_bytes || ld_bytes % x.element_bytes != 0) return std::nullopt;
  found.ld = ld_bytes / x.element_bytes;
  return found;
}

// The rows of `given`, which becomes a view of `copy` if they cannot be read in place.
rows readable_rows(array& given, bool widens, nb::object& copy) {
  if (const std::optional<rows> found = rows_in_place(given); found && !widens) return *found;
  copy = nb::module_::import_("tilepack._arrays").attr(widens ? "widened" : "dense")(given.object);
  given = view(copy, "the copy");
  return rows_in_place(given).value();  // NOLINT(*-unchecked-optional-access): it is dense
}

bias_type bias_type_of(data_type type) {
  if (type == data_type::f32) return bias_type::f32;
  return type == data_type::bf16 ? bias_type::bf16 : bias_type::f16;
}

std::span<std::byte> scratch_of_thread(std::size_t bytes) {
  thread_local std::vector<std::byte> scratch;
  if (scratch.size() < bytes) scratch.resize(bytes);
  return scratch;
}

nb::object linear(nb::handle input, nb::handle packed, nb::handle bias_input, nb::handle activation,
                  bool quantize_a) {
  const packed_weights* weights = nullptr;
  if (!nb::try_cast(packed, weights) || weights == nullptr) {
    nb::raise_type_error("weights is a %s, but must be what tilepack.pack() returns",
                         Py_TYPE(packed.ptr())->tp_name);
  }
  const transform_desc& desc = weights->of_layout->desc();
  array x = view(input, "x");
  const data_type c_type = float_type(x, "x");
  if (x.shape.empty() || x.shape.back() != desc.k) {
    refuse_value("x has the shape " + attribute_text(input, "shape") +
                 ", but its last extent must be " + std::to_string(desc.k) +
                 ", the K of the weights");
  }
  std::vector<dim> shape(x.shape.begin(), x.shape.end());
  shape.back() = desc.n;
  const new_array y = empty_like(x, shape);

  // Only an f32 A takes floats of another type.
  const bool widens = !desc.dst.scales && c_type != desc.dst.type && c_type != data_type::f32;
  nb::object x_copy;
  const rows a = readable_rows(x, widens, x_copy);

  array bias;
  nb::object bias_copy;
  bias_type kind_of_bias = bias_type::none;
  if (!bias_input.is_none()) {
    bias = view(bias_input, "bias");
    kind_of_bias = bias_type_of(float_type(bias, "bias"));
    if (bias.shape.size() != 1 || bias.shape[0] != desc.n) {
      refuse_value("bias has the shape " + attribute_text(bias_input, "shape") +
                   ", but must have (" + std::to_string(desc.n) + ",), the N of the weights");
    }
    readable_rows(bias, false, bias_copy);
  }

  const gemm& product =
      weights->of_layout->at({widens ? data_type::f32 : c_type, c_type, kind_of_bias,
                              activation_named(activation), quantize_a});
  const array b = view(weights->data, "the weights' data");
  const std::span<std::byte> scratch = scratch_of_thread(product.scratch_bytes());
  const gemm_args args{.a = x.data,
                       .b = b.data,
                       .c = y.data,
                       .scratch = scratch.data(),
                       .shape = {.m = a.count, .lda = a.ld},
                       .output = {.bias = bias.data},
                       .threads = x.threads()};
  const gemm_sizes available{
      .a_bytes = x.span_bytes(),
      .b_bytes = b.span_bytes(),
      .c_bytes = static_cast<std::size_t>(a.count * desc.n * element_bits(c_type) / 8),
      .scratch_bytes = scratch.size(),
      .bias_bytes = bias.span_bytes()};
  {
    const nb::gil_scoped_release released;
    product.execute(args, available);
  }
  return y.object;
}

}  // namespace

void bind_linear(nb::module_& module) {
  nb::class_<products>(module, "Products").def(nb::init<std::string_view>());
  nb::class_<packed_weights>(module, "Weights")
      .def("__init__",
           [](packed_weights* self, products& of_layout, const nb::object& data) {
             std::construct_at(self, packed_weights{nb::find(of_layout), &of_layout, data});
           })
      .def_ro("data", &packed_weights::data);
  module.def("panel_width", [](std::string_view a, std::string_view b) {
    return gemm::preferred_layout(parse_data_type(a), parse_data_type(b)).panel_width;
  });
  module.def("linear", linear, "x"_a.none(), "weights"_a.none(), "bias"_a = nb::none(),
             "activation"_a = nb::none(), "quantize_a"_a = false,
             "activation(x @ weights.T + bias), of x's kind and type. x is [..., K].\n\n"
             "With quantize_a, each group of a row of x is rounded to 8 bits, which is faster.");
}

}  // namespace tilepack::python
