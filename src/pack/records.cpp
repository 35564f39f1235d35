#include "src/pack/records.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "src/core/elements.hpp"
#include "src/core/steps.hpp"
#include "src/pack/source_formats.hpp"

namespace tilepack::packing {
namespace {

// The scales and zero points that a call brings, by the row and column of the packed matrix.
class given_values {
 public:
  given_values(const valid_desc& valid, const call& asked, const transform_args& args)
      : valid_(valid),
        asked_(asked),
        args_(args),
        stored_(row_of(valid.desc.dst.type)),
        source_(valid.converts == conversion::quantize ? stored_ : row_of(valid.desc.src.type)),
        scale_type_(row_of(scales_of_source(valid.desc).value_or(block_values{}).type)) {}

  dim source_column(dim n) const {
    return valid_.gathers() ? index_at(valid_, args_.indices, n) : n;
  }

  std::uint32_t scale_code(dim k, dim column) const {
    const std::uint32_t code =
        valid_.desc.scales
            ? reference::load_code(args_.scales, asked_.grids.scales.offset(k, column),
                                   scale_type_.bits)
            : reference::load_code(static_cast<const std::byte*>(args_.src) +
                                       gguf_block_offset_bytes(valid_, asked_.matrix, k, column),
                                   0, scale_type_.bits);
    if (scale_type_.value == asked_.matrix.scale_type) return code;
    return reference::encode(row_of(asked_.matrix.scale_type),
                             reference::decode(scale_type_, code));
  }

  // Among the source's elements. Unsigned ones that become signed count from their middle.
  std::int64_t zero_point(dim k, dim column) const {
    if (!valid_.desc.zero_points) return std::max<std::int64_t>(-shift(), 0);
    const data_type_row& type = row_of(valid_.desc.zero_points->type);
    const value_grid& grid = asked_.grids.zero_points;
    return type.integer(
        valid_.has_format()
            ? zero_point_in_format(valid_, asked_.matrix, grid, args_.zero_points, k, column)
            : reference::load_code(args_.zero_points, grid.offset(k, column), type.bits));
  }

  const data_type_row& source() const { return source_; }
  bool is_in_range(std::int64_t zero_point) const {
    return zero_point >= source_.least() && zero_point <= source_.most();
  }

  // What flipping its sign bit adds to an element.
  std::int64_t shift() const { return stored_.least() - source_.least(); }

 private:
  const valid_desc& valid_;
  const call& asked_;
  const transform_args& args_;
  const data_type_row& stored_;
  const data_type_row& source_;
  const data_type_row& scale_type_;
};

}  // namespace

void copy_records(const valid_desc& valid, const call& asked, const transform_args& args,
                  const region& part) {
  const geometry& m = asked.matrix;
  const given_values given(valid, asked, args);
  const std::uint32_t nan = reference::encode(row_of(m.scale_type), NAN);
  const dim first_group = steps_over(part.k_begin, m.scale_rows);
  auto* packed = static_cast<std::uint8_t*>(args.dst);
  for (dim n = part.n_begin; n < part.n_end; ++n) {
    const dim column = given.source_column(n);
    dim scale_at = m.scale_offset_bytes(first_group, n);
    dim zero_point_at = m.zero_point_offset_bytes(first_group, n);
    for (dim k = first_group * m.scale_rows; k < part.k_end; k += m.scale_rows) {
      std::uint32_t scale = given.scale_code(k, column);
      if (m.has_zero_points) {
        const std::int64_t zero_point = given.zero_point(k, column);
        const bool fits = given.is_in_range(zero_point);
        packed[zero_point_at] = static_cast<std::uint8_t>(fits ? zero_point + given.shift() : 0);
        if (!fits) scale = nan;
      }
      reference::store_code(packed + scale_at, 0, 8 * m.scale_bytes, {}, scale);
      scale_at -= m.record_bytes();
      zero_point_at -= m.record_bytes();
    }
  }
}

void check_zero_points_in_range(const valid_desc& valid, const call& asked,
                                const transform_args& args) {
  const region& window = asked.window;
  const transform_desc& desc = valid.desc;
  if (!desc.dst.scales || !desc.zero_points || desc.zero_points->type == desc.src.type ||
      window.empty())
    return;
  const given_values given(valid, asked, args);
  for (dim n = window.n_begin; n < window.n_end; ++n) {
    for (dim k = window.k_begin; k < window.k_end; k += asked.matrix.scale_rows) {
      const std::int64_t zero_point = given.zero_point(k, given.source_column(n));
      if (given.is_in_range(zero_point)) continue;
      refuse(status::invalid_argument, "zero_points holds ", zero_point, " for row ", k,
             " of column ", n, ", but those of ", given.source().name, " elements lie from ",
             given.source().least(), " to ", given.source().most());
    }
  }
}

void pad_records(const call& asked, void* packed) {
  const geometry& m = asked.matrix;
  const region& window = asked.window;
  const auto columns = static_cast<std::size_t>(with_padding(m, window).n_end - window.n_end);
  if (columns == 0) return;
  auto* bytes = static_cast<std::byte*>(packed);
  for (dim group = window.k_begin / m.scale_rows; group * m.scale_rows < window.k_end; ++group) {
    std::memset(bytes + m.scale_offset_bytes(group, m.n), 0,
                columns * static_cast<std::size_t>(m.scale_bytes));
    if (m.has_zero_points) std::memset(bytes + m.zero_point_offset_bytes(group, m.n), 0, columns);
  }
}

}  // namespace tilepack::packing
