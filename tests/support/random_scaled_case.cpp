#include <algorithm>
#include <sstream>

#include "src/core/steps.hpp"
#include "tests/support/scaled_case.hpp"

namespace tilepack::test {
namespace {

class scaled_case_maker {
 public:
  scaled_case_maker(case_source& source, dim largest_extent) : source_(source) {
    using enum data_type;
    const auto extent = [&](dim multiple) {
      return round_up(source.between(1, largest_extent), source.one_in(3) ? multiple : 1);
    };
    desc_.k = extent(32);
    desc_.n = extent(16);
    desc_.src = {source.one_of({f32, f16, bf16}),
                 source.one_of({source_order::k_by_n, source_order::n_by_k})};
    desc_.dst.type = source.one_of({s4, u4, s8, u8, f8_e4m3, f8_e5m2, f4_e2m1});
    scales_ = {source.one_of<dim>({32, 32, 64, 96, 128, automatic}),
               source.one_of({f32, f16, bf16, f8_e8m0}), is_integer() && source.one_in(2)};
  }

  scaled_case make(scaled_job job) {
    using enum data_type;
    if (job == scaled_job::finding && (desc_.dst.type == u4 || desc_.dst.type == u8)) {
      scales_.zero_points = true;
    }
    if (job == scaled_job::given) give_scales();
    if (job == scaled_job::importing) choose_format();
    if (job == scaled_job::unpacking) desc_.kind = transform_kind::unpack;
    if (job == scaled_job::looking_up) {
      desc_.kind = transform_kind::look_up;
      desc_.src.order = source_order::n_by_k;
    }
    choose_panels();
    choose_window();
    if (job != scaled_job::importing) choose_rows();
    args_.stores = source_.one_of({store_hint::by_size, store_hint::cached, store_hint::streaming});
    return {desc_, args_, source_.one_in(2), static_cast<std::uint32_t>(source_.between(0, 65535))};
  }

 private:
  bool is_integer() const {
    using enum data_type;
    const data_type type = desc_.dst.type;
    return type == s4 || type == u4 || type == s8 || type == u8;
  }
  bool by_k() const { return desc_.src.order == source_order::k_by_n; }
  dim word_rows() const { return 32 / element_bits(desc_.dst.type); }

  data_type any_integer_as_wide() {
    using enum data_type;
    return word_rows() == 8 ? source_.one_of({s4, u4}) : source_.one_of({s8, u8});
  }

  block_values any_array(data_type type) {
    const dim rows = scales_.k == automatic ? automatic : scales_.k * source_.between(1, 2);
    return {type, rows, source_.one_of<dim>({1, 1, 1, 7, automatic}), source_.one_in(3)};
  }

  void give_scales() {
    using enum data_type;
    if (!source_.one_in(4)) {
      desc_.src.type = is_integer() ? any_integer_as_wide() : desc_.dst.type;
      desc_.src.nibbles = source_.one_of({nibble_order::low_first, nibble_order::high_first});
    }
    if (desc_.src.type == s4 || desc_.src.type == s8) need_zero_points_if_unsigned();
    desc_.scales = any_array(
        scales_.type == f32 ? source_.one_of({f32, f16, bf16, f8_e8m0, f8_e4m3}) : scales_.type);
    if (scales_.zero_points && !source_.one_in(4)) {
      desc_.zero_points = any_array(source_.one_of({s32, s8, u8, s4, u4}));
    }
  }

  void need_zero_points_if_unsigned() {
    if (desc_.dst.type == data_type::u4 || desc_.dst.type == data_type::u8)
      scales_.zero_points = true;
  }

  void choose_format() {
    using enum data_type;
    const int bits = source_.one_of({4, 8});
    const dim k = desc_.k;
    const dim n = desc_.n;
    scales_.zero_points = source_.one_in(2);
    switch (source_.between(0, 3)) {
      case 0:
        desc_ = presets::gguf_weights(source_.one_of({s4, s8, f4_e2m1}), round_up(k, 32), n, {});
        break;
      case 1:
        desc_ = presets::gptq_weights(bits, round_up(k, 8), round_up(n, 8), scales_, {});
        if (source_.one_in(2)) desc_.src.format = source_format::gptq_v2;
        break;
      case 2:
        desc_ = presets::awq_weights(k, round_up(n, 8), scales_, {});
        break;
      default:
        desc_ = presets::compressed_tensors_weights(bits, k, n, scales_, {});
    }
    scales_ = desc_.dst.scales.value_or(scales_);
    if (source_.one_in(3)) scales_ = {32, f32, scales_.zero_points};
    if (is_integer() && source_.one_in(3)) {
      desc_.dst.type = any_integer_as_wide();
      need_zero_points_if_unsigned();
    }
  }

  void choose_panels() {
    packed_layout& dst = desc_.dst;
    dst.scales = scales_;
    dst.panel_width = source_.one_of<dim>({16, 16, 32, 48, 64, 5, 27, desc_.n});
    if (source_.one_in(4)) dst.ld = dst.panel_width + source_.between(1, 5);
    if (source_.one_in(3)) dst.k_align = word_rows() * source_.between(1, 9);
    dst.tail = source_.one_of({column_tail::untouched, column_tail::zero_filled});
    if (!source_.one_in(4)) return;
    const packed_layout panels = dst;
    dst.panel_stride =
        resolve({desc_.k, desc_.n, {dst.type}, panels}).panel_stride + 2 * source_.between(0, 9);
  }

  void choose_window() {
    if (source_.one_in(2)) return;
    const dim group_rows = scales_.k == automatic ? desc_.k : scales_.k;
    const dim step = desc_.kind == transform_kind::pack ? group_rows : 1;
    matrix_window& window = args_.window;
    window.k_begin = source_.between(0, (desc_.k - 1) / step) * step;
    window.k_end = std::min(desc_.k, round_up(source_.between(window.k_begin + 1, desc_.k), step));
    window.n_begin = source_.between(0, desc_.n - 1);
    window.n_end = source_.one_in(2) ? desc_.n : source_.between(window.n_begin, desc_.n);
  }

  void choose_rows() {
    const auto is_transposed = [](const auto& array) { return array && array->transposed; };
    const bool may_gather = !desc_.scales || (!by_k() && !is_transposed(desc_.scales) &&
                                              !is_transposed(desc_.zero_points));
    if (desc_.kind == transform_kind::look_up || (may_gather && source_.one_in(4))) {
      desc_.gather = source_.one_of({index_type::s32, index_type::s64});
      args_.source_rows = (by_k() ? desc_.k : desc_.n) + source_.between(0, 40);
    } else {
      args_.plain_is_window = source_.one_in(4);
    }
    if (source_.one_in(3)) desc_.src.ld = (by_k() ? desc_.n : desc_.k) + source_.between(0, 9);
  }

  case_source& source_;
  transform_desc desc_;
  transform_args args_;
  group_scales scales_;
};

}  // namespace

std::string to_string(const scaled_case& call) {
  const matrix_window& window = call.args.window;
  std::ostringstream text;
  text << "'" << call.desc << "', rows " << window.k_begin << " to " << window.k_end << ", columns "
       << window.n_begin << " to " << window.n_end << ", source_rows " << call.args.source_rows
       << ", store hint " << static_cast<int>(call.args.stores) << ", data seed " << call.data_seed
       << (call.args.plain_is_window ? ", plain_is_window" : "")
       << (call.defers_shape ? ", shape at run time" : "");
  return text.str();
}

scaled_case any_scaled_case(case_source& source, scaled_job job, dim largest_extent) {
  return scaled_case_maker(source, largest_extent).make(job);
}

}  // namespace tilepack::test
