#include "tests/support/formula_result.hpp"

#include <optional>
#include <utility>

#include "tests/support/elements.hpp"
#include "tests/support/formula.hpp"

namespace tilepack::test {
namespace {

using byte_list = std::vector<std::uint8_t>;

class formula_call {
 public:
  formula_call(const pack_case& call, buffer_contents& buffers)
      : formula_(call), desc_(call.desc), buffers_(buffers) {}

  void run() {
    for (dim n = formula_.window.n_begin; n < formula_.end_of_cleared_sums(); ++n) sum(n).set(0, 0);
    if (formula_.is_empty()) return;
    byte_list results = converted();
    const element_view list(results.data(), written_type());
    const element_view dst(buffers_[dst_buffer].data(), written_type(),
                           unpacks() ? desc_.src.nibbles : desc_.dst.nibbles);
    if (!unpacks()) {
      each_element(formula_.padded_window(), [&](position at, dim) { dst.set(packed(at), 0); });
    }
    each_element(formula_.window, [&](position at, dim number) {
      dst.set(unpacks() ? plain(at) : packed(at), list.get(number));
      if (formula_.has_sums()) add_to_sum(at.n, list.get(number));
    });
  }

 private:
  bool unpacks() const { return desc_.kind == transform_kind::unpack; }
  data_type read_type() const { return unpacks() ? desc_.dst.type : desc_.src.type; }
  data_type written_type() const { return unpacks() ? desc_.src.type : desc_.dst.type; }
  dim packed(position at) const { return formula_.packed.offset(at.k, at.n); }
  dim plain(position at) const { return formula_.plain_offset(formula_.in_buffer(at)); }

  // Even, so that a list of 4-bit elements ends with a byte.
  dim list_length() const {
    const matrix_window& part = formula_.window;
    return round_up((part.k_end - part.k_begin) * (part.n_end - part.n_begin), 2);
  }

  template <class Offset>
  byte_list list_of(buffer which, data_type type, nibble_order order, Offset offset) const {
    byte_list bytes(bytes_for(list_length(), type));
    const element_view list(bytes.data(), type);
    const element_view from(buffers_[which].data(), type, order);
    each_element(formula_.window,
                 [&](position at, dim number) { list.set(number, from.get(offset(at))); });
    return bytes;
  }

  byte_list list_of(buffer which, const std::optional<block_values>& values) const {
    if (!values) return {};
    return list_of(which, values->type, nibble_order::low_first, [&](position at) {
      return formula_.value_offset(*values, formula_.in_buffer(at));
    });
  }

  byte_list converted() const {
    buffer_contents lists;
    lists[src_buffer] = list_of(
        src_buffer, read_type(), unpacks() ? desc_.dst.nibbles : desc_.src.nibbles,
        [&](position at) { return desc_.kind == transform_kind::pack ? plain(at) : packed(at); });
    if (read_type() == written_type() && !desc_.scales && !desc_.zero_points) {
      return std::move(lists[src_buffer]);
    }
    lists[dst_buffer].resize(bytes_for(list_length(), written_type()));
    lists[scales_buffer] = list_of(scales_buffer, desc_.scales);
    lists[zero_points_buffer] = list_of(zero_points_buffer, desc_.zero_points);

    transform_desc column{
        list_length(), 1, {desc_.src.type, source_order::n_by_k}, {desc_.dst.type, 2}};
    if (desc_.scales) column.scales = block_values{desc_.scales->type, 1, 1};
    if (desc_.zero_points) column.zero_points = block_values{desc_.zero_points->type, 1, 1};
    if (unpacks()) column.kind = transform_kind::unpack;
    reference::pack(column, args_on({column}, lists));
    return std::move(lists[dst_buffer]);
  }

  element_view sum(dim n) const {
    byte_list& home = buffers_[formula_.sums_lie_in_dst() ? dst_buffer : sums_buffer];
    return {home.data() + formula_.packed.sum_offset_bytes(n), data_type::s32};
  }

  void add_to_sum(dim n, std::uint32_t bits) const {
    const std::uint32_t value = desc_.dst.type == data_type::s8 && bits >= 128 ? bits - 256 : bits;
    sum(n).set(0, sum(n).get(0) + value * static_cast<std::uint32_t>(desc_.sums_factor));
  }

  call_formula formula_;
  const transform_desc& desc_;
  buffer_contents& buffers_;
};

}  // namespace

void apply_formulas(const pack_case& call, buffer_contents& buffers) {
  formula_call(call, buffers).run();
}

}  // namespace tilepack::test
