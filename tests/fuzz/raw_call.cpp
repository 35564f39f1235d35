#include "tests/fuzz/raw_call.hpp"

#include <algorithm>

#include "tests/fuzz/raw_values.hpp"

namespace tilepack::fuzz {
namespace {

using test::case_source;

constexpr dim largest_valid_extent = 150;

void overwrite_values(std::optional<block_values>& values, case_source& source) {
  if (!values) {
    values = block_values{};
    return;
  }
  switch (source.between(0, 5)) {
    case 0:
      return values.reset();
    case 1:
      return overwrite(&values->type, source);
    case 2:
      values->transposed = !values->transposed;
      return;
    default:
      return overwrite(source.one_of({&values->k, &values->n, &values->ld}), source);
  }
}

void overwrite_a_stage(raw_call& call, case_source& source) {
  transform_desc& desc = call.desc;
  switch (source.between(0, 9)) {
    case 0:
      return overwrite(source.one_of({&desc.src.nibbles, &desc.dst.nibbles}), source);
    case 1:
      return overwrite(&desc.dst.last_block, source);
    case 2:
      return source.one_in(2) ? overwrite(&desc.sums_at, source)
                              : overwrite(&desc.sums_factor, source);
    case 3:
      return source.one_in(2) ? overwrite(&desc.gather, source) : overwrite(&desc.kind, source);
    case 4: {
      bool& flag = *source.one_of({&desc.column_sums, &call.plain_is_window});
      flag = !flag;
      return;
    }
    case 5:
    case 6:
      return overwrite_values(source.one_in(2) ? desc.scales : desc.zero_points, source);
    default:
      return overwrite(source.one_of({&desc.dst.k_block, &desc.dst.k_block_stride,
                                      &desc.dst.column_interleave, &call.source_rows}),
                       source);
  }
}

void overwrite_a_field(raw_call& call, case_source& source) {
  source_layout& src = call.desc.src;
  packed_layout& dst = call.desc.dst;
  run_time_shape& shape = call.shape;
  switch (source.between(0, 11)) {
    case 0:
      return overwrite(source.one_of({&src.type, &dst.type}), source);
    case 1:
      return source.one_in(2) ? overwrite(&src.order, source) : overwrite(&dst.tail, source);
    case 2:
    case 3:
      return overwrite(
          source.one_of({&shape.k, &shape.n, &shape.src_ld, &shape.dst_ld, &shape.panel_stride}),
          source);
    case 4: {
      matrix_window& window = call.window ? *call.window : call.window.emplace();
      return overwrite(
          source.one_of({&window.k_begin, &window.k_end, &window.n_begin, &window.n_end}), source);
    }
    case 8:
    case 9:
    case 10:
    case 11:
      return overwrite_a_stage(call, source);
    default:
      return overwrite(source.one_of({&call.desc.k, &call.desc.n, &src.ld, &dst.k_group,
                                      &dst.panel_width, &dst.ld, &dst.panel_stride, &dst.k_align}),
                       source);
  }
}

}  // namespace

raw_call decode_call(std::string_view input) {
  case_source source = choices_from(input);
  raw_call call;
  if (!input.empty() && static_cast<unsigned char>(input.front()) > 127) {
    input.remove_prefix(1);
    const test::pack_case valid = source.any_staged_case(largest_valid_extent);
    call = {valid.desc_to_create(), valid.args(nullptr, nullptr).shape,
            valid.window,           valid.misalignment_bytes,
            valid.plain_is_window,  valid.source_rows,
            valid.data_seed};
  } else {
    const std::string_view text = input.substr(0, input.find('\0'));
    call.desc = parse_transform_desc(text);
    input.remove_prefix(std::min(input.size(), text.size() + 1));
  }
  while (!input.empty()) overwrite_a_field(call, source);
  return call;
}

}  // namespace tilepack::fuzz
