#include "tests/fuzz/raw_product.hpp"

#include "tests/fuzz/raw_values.hpp"

namespace tilepack::fuzz {
namespace {

using test::case_source;

// Past one tile of every kernel, and still quick to simulate.
constexpr dim largest_valid_extent = 80;

void overwrite_b(test::product_case& call, case_source& source) {
  packed_layout& b = call.desc.b;
  if (source.one_in(4)) {
    overwrite(&b.type, source);
    if (call.plain_b) call.plain_b->type = b.type;
  } else if (call.plain_b) {
    source.one_in(3) ? overwrite(&call.plain_b->order, source)
                     : overwrite(&call.plain_b->ld, source);
  } else if (b.scales && source.one_in(2)) {
    source.one_in(2) ? overwrite(&b.scales->k, source) : overwrite(&b.scales->type, source);
  } else if (source.one_in(6)) {
    overwrite(&b.tail, source);
  } else {
    overwrite(source.one_of({&b.k_group, &b.panel_width, &b.ld, &b.panel_stride, &b.k_align}),
              source);
  }
}

void overwrite_stage(gemm_desc& desc, case_source& source) {
  output_stage& stage = desc.output;
  switch (source.between(0, 4)) {
    case 0:
      *source.one_of({&desc.accumulate, &stage.a_zero_point, &stage.clamp, &stage.row_scales,
                      &stage.row_zero_points, &desc.quantize_a}) = true;
      return;
    case 1:
      return overwrite(&stage.bias, source);
    case 2:
      return overwrite(&stage.activation, source);
    case 3:
      return source.one_in(2) ? overwrite(&stage.second, source)
                              : overwrite(&stage.second_type, source);
    default:
      return overwrite(source.one_of({&stage.b_zero_points, &stage.fixed_point, &stage.scales}),
                       source);
  }
}

void overwrite_a_field(raw_product& raw, case_source& source) {
  gemm_desc& desc = raw.call.desc;
  gemm_range& range = raw.call.range;
  gemm_shape& shape = raw.shape;
  switch (source.between(0, 7)) {
    case 0:
      return overwrite(source.one_of({&desc.a_type, &desc.c_type}), source);
    case 1:
      return overwrite_stage(desc, source);
    case 2:
      return overwrite_b(raw.call, source);
    case 3:
      return overwrite(source.one_of({&range.m_begin, &range.m_end, &range.n_begin, &range.n_end,
                                      &raw.call.batch_size}),
                       source);
    case 4:
      return overwrite(source.one_of({&shape.m, &shape.n, &shape.k, &shape.lda, &shape.ldb,
                                      &shape.ldc, &shape.panel_stride}),
                       source);
    default:
      return overwrite(source.one_of({&desc.m, &desc.n, &desc.k, &desc.lda, &desc.ldc}), source);
  }
}

}  // namespace

raw_product decode_product(std::string_view input) {
  case_source source = choices_from(input);
  const int fields = source.one_of({0, 0, 0, 1, 1, 2, 3, 6});
  raw_product raw{.call = any_product(source, largest_valid_extent), .is_intact = fields == 0};
  for (int i = 0; i < fields; ++i) overwrite_a_field(raw, source);
  return raw;
}

}  // namespace tilepack::fuzz
