#include "jit/gemm/segments.hpp"

#include <cstddef>
#include <optional>

#include "jit/emit/float_bits.hpp"

namespace tilepack::jit {
namespace {

using multiplying::a_record;

// Records lie backwards, where no hardware prefetcher has seen them coming.
constexpr int record_ahead_bytes = 256;

Xbyak::RegExp field_of_row(const Xbyak::Reg64& records, int row, std::size_t field_bytes) {
  return moved(records + field_bytes, row * static_cast<int>(sizeof(a_record)));
}

}  // namespace

int totals_bytes(const product_function& f, const n_block& columns, int rows) {
  return rows * columns.vectors * f.vector_bytes();
}

Xbyak::RegExp total_address(product_function& f, const n_block& columns, int row, int vector) {
  const int offset_bytes = totals_bytes(f, columns, row) + vector * f.vector_bytes();
  return moved(f.stack_area(offset_bytes + f.vector_bytes()), offset_bytes);
}

void clear_totals(product_function& f, const n_block& columns, int rows) {
  const vector_register zeros = f.new_vector();
  f.clear(zeros);
  for (int i = 0; i < rows * columns.vectors; ++i) {
    f.code().vmovups(f.code().ptr[total_address(f, columns, 0, i)], f.all(zeros));
  }
}

segments::segments(product_function& f, const n_block& columns, const value& b)
    : f_(f),
      plan_(f.plan.segments),
      columns_(columns),
      b_record_(f, b),
      a_record_(f, plan_.has_a_records() ? argument(&kernel_args::a_records) : 0),
      group_rows_left_(
          f, plan_.group_rows > plan_.rows ? argument(&kernel_args::first_group_rows) : 0) {
  b_record_.add(argument(&kernel_args::scales_offset_bytes));
  if (plan_.has_a_records()) a_record_.add(f.row, dim{sizeof(a_record)});
}

void segments::for_each(const std::function<void(const value&)>& body) {
  variable left(f_, f_.shape(&block::k));
  while_at_least(f_, left, 1, plan_.rows, {}, [&] {
    variable rows(f_, left);
    if_at_least(f_, rows, plan_.rows, [&] { rows.set(plan_.rows); });
    body(rows);
    next_record();
  });
}

void segments::next_record() {
  if (plan_.has_a_records()) a_record_.add(argument(&kernel_args::a_records_ld_bytes));
  const auto next_group = [&] { b_record_.add(argument(&kernel_args::record_bytes), -1); };
  if (plan_.group_rows == plan_.rows) next_group();
  if (plan_.group_rows <= plan_.rows) return;
  group_rows_left_.add(-plan_.rows);
  if_at_least(f_, 0, group_rows_left_, [&] {
    next_group();
    group_rows_left_.set(plan_.group_rows);
  });
}

void segments::load_record(const Xbyak::Xmm& result, int vector, const value& offset_bytes,
                           data_type type) const {
  const b_strip& strip = columns_.strips.at(columns_.strip_of(vector));
  const int element_bytes = row_of(type).bits / 8;
  const general_register record = f_.pointer(strip.column);
  if (element_bytes > 1) f_.code().shl(record, element_bytes / 2);
  for (const value& part : {value(b_record_), value(strip.panel_offset_bytes), offset_bytes}) {
    add_to(f_, record, part);
  }
  const int in_strip_bytes = vector % columns_.strip_vectors * f_.plan.lanes() * element_bytes;
  const Xbyak::RegExp first = moved(record, in_strip_bytes);
  columns_.lanes(vector).load_widened(result, first, type);
  if (in_strip_bytes % cache_line_bytes == 0 && plan_.group_rows != 0) {
    f_.code().prefetcht0(f_.code().ptr[moved(first, -record_ahead_bytes)]);
  }
}

// As floats, or for a quantized A in both halves of each lane.
void segments::load_zero_points(const Xbyak::Xmm& result, int vector) const {
  load_record(result, vector, argument(&kernel_args::zero_points_offset_bytes),
              zero_point_type(f_.plan.b_type));
  if (!plan_.a_is_quantized) return f_.code().vcvtdq2ps(result, result);
  if (const auto offset = static_cast<std::uint32_t>(f_.plan.b_offset()); offset != 0) {
    f_.code().vpaddd(result, result, f_.words.each(offset));
  }
  vector_constant low_half_twice{};
  for (std::size_t i = 0; i < low_half_twice.size(); ++i) {
    low_half_twice.at(i) = static_cast<std::uint8_t>(i % lane_bytes & ~2U);
  }
  f_.code().vpshufb(result, result, f_.backend->constant(low_half_twice));
}

void segments::start(const accumulators& sums, int first_row) const {
  if (!plan_.zero_points && f_.plan.b_offset() == 0) return sums.clear(f_);
  assembler& code = f_.code();
  {
    const general_register records = f_.pointer(a_record_);
    sums.for_each([&](const Xbyak::Xmm& sum, int row, int) {
      code.vbroadcastss(sum,
                        code.ptr[field_of_row(records, first_row + row, offsetof(a_record, sum))]);
    });
  }
  if (!plan_.zero_points) return;
  const vector_register held = f_.new_vector();
  const Xbyak::Xmm& zero_points = f_.all(held);
  for (int vector = 0; vector < sums.vectors(); ++vector) {
    load_zero_points(zero_points, vector);
    for (int row = 0; row < sums.rows(); ++row) {
      const Xbyak::Xmm& sum = sums.at(row, vector);
      if (!plan_.a_is_quantized) {
        code.vmulps(sum, sum, zero_points);
      } else if (f_.plan.method == dot_method::byte_pairs) {
        code.vpmullw(sum, sum, zero_points);
      } else {
        code.vpmaddwd(sum, sum, zero_points);
      }
    }
  }
}

// A's scale comes first: times B's, that of a group of zeros would be a denormal, which is slow.
void segments::finish(const accumulators& sums, int first_row, const accumulators* totals) const {
  assembler& code = f_.code();
  const vector_register held = f_.new_vector();
  const Xbyak::Xmm& scale = f_.all(held);
  if (plan_.a_is_quantized) {
    const general_register records = f_.pointer(a_record_);
    sums.for_each([&](const Xbyak::Xmm& sum, int row, int vector) {
      if (vector == 0) {
        code.vbroadcastss(
            scale, code.ptr[field_of_row(records, first_row + row, offsetof(a_record, scale))]);
      }
      if (f_.plan.method == dot_method::byte_pairs) {
        code.vpmaddwd(sum, sum, f_.words.each(in_both_halves(1)));
      }
      code.vcvtdq2ps(sum, sum);
      code.vmulps(sum, sum, scale);
    });
  }
  for (int vector = 0; vector < sums.vectors(); ++vector) {
    load_record(scale, vector, 0, plan_.scale_type);
    for (int row = 0; row < sums.rows(); ++row) {
      if (totals != nullptr) {
        code.vfmadd231ps(totals->at(row, vector), sums.at(row, vector), scale);
        continue;
      }
      const Xbyak::Address total = code.ptr[total_address(f_, columns_, first_row + row, vector)];
      code.vfmadd213ps(sums.at(row, vector), scale, total);
      code.vmovups(total, sums.at(row, vector));
    }
  }
}

}  // namespace tilepack::jit
