#include "src/pack/buffers.hpp"

#include <array>
#include <cstdint>

#include "src/core/overlap.hpp"
#include "src/core/refuse.hpp"
#include "src/pack/sizes.hpp"

namespace tilepack::packing {

namespace {

struct named_buffer {
  const void* start;
  std::size_t transform_bytes::*size;
  bool is_written;
  const char* pointer_name;
  const char* size_name;
  const char* needs;
  const char* query;
};

std::array<named_buffer, 6> buffers_of(const transform_args& args) {
  using bytes = transform_bytes;
  return {{
      {args.src, &bytes::src, false, "src", "src_bytes", "the source has", "source_bytes"},
      {args.dst, &bytes::dst, true, "dst", "dst_bytes", "the destination needs", "required_bytes"},
      {args.column_sums, &bytes::column_sums, true, "column_sums", "sums_bytes", "the sums need",
       "column_sums_bytes"},
      {args.scales, &bytes::scales, false, "scales", "sizes.scales", "the scales have",
       "buffer_bytes"},
      {args.zero_points, &bytes::zero_points, false, "zero_points", "sizes.zero_points",
       "the zero points have", "buffer_bytes"},
      {args.indices, &bytes::indices, false, "indices", "sizes.indices", "the indices have",
       "buffer_bytes"},
  }};
}

void check_not_null(const named_buffer& buffer, std::size_t bytes) {
  if (buffer.start != nullptr || bytes == 0) return;
  refuse(status::invalid_buffer, buffer.pointer_name, " is null, but ", buffer.needs, " ", bytes,
         " bytes");
}

}  // namespace

void check_operands_named(const valid_desc& valid, const transform_args& args) {
  const auto check = [](const void* operand, bool is_named, const char* name, const char* lack) {
    if (operand == nullptr || is_named) return;
    refuse(status::invalid_argument, "args.", name, " is set, but the descriptor's ", lack,
           "; change the descriptor, or leave the pointer null");
  };
  const transform_desc& desc = valid.desc;
  check(args.scales, desc.scales.has_value(), "scales", "scales is not");
  check(args.zero_points, desc.zero_points.has_value(), "zero_points", "zero_points is not");
  check(args.indices, valid.gathers() || valid.takes_group_indices(), "indices", "gather is none");
  check(args.column_sums, desc.column_sums, "column_sums", "column_sums is false");
  check(args.column_sums, valid.sums_at == sums_place::own_array, "column_sums",
        "dst.sums_at puts the sums in the destination");
}

void check_pointers(const valid_desc& valid, const call& asked, const transform_args& args) {
  // One gathered row is enough to show which buffers are followed.
  const transform_bytes needed = buffer_bytes(valid, asked, std::max<dim>(args.source_rows, 1));
  for (const named_buffer& buffer : buffers_of(args)) check_not_null(buffer, needed.*buffer.size);
}

void check_buffers(const transform_bytes& needed, const transform_args& args,
                   const transform_bytes& given) {
  const auto buffers = buffers_of(args);
  for (const named_buffer& buffer : buffers) check_not_null(buffer, needed.*buffer.size);
  for (const named_buffer& buffer : buffers) {
    const std::size_t bytes = needed.*buffer.size;
    if (bytes == 0) continue;
    if (given.*buffer.size < bytes) {
      refuse(status::invalid_buffer, buffer.size_name, " is ", given.*buffer.size, ", but ",
             buffer.needs, " ", bytes, " bytes; see ", buffer.query, "()");
    }
    for (const named_buffer* other = buffers.data(); other != &buffer; ++other) {
      const std::size_t other_bytes = needed.*other->size;
      if (other_bytes == 0 || !(buffer.is_written || other->is_written)) continue;
      if (!overlap(other->start, other_bytes, buffer.start, bytes)) continue;
      refuse(status::invalid_buffer, buffer.pointer_name, " is ",
             static_cast<std::intptr_t>(distance(other->start, buffer.start)), " bytes from ",
             other->pointer_name, ", but ", other->pointer_name, " (", other_bytes, " bytes) and ",
             buffer.pointer_name, " (", bytes, " bytes) may not overlap");
    }
  }
}

void check_indices(const valid_desc& valid, const call& asked, const transform_args& args) {
  if (!valid.gathers() || asked.window.empty()) return;
  const index_range read = indices_of(asked.matrix, asked.window);
  for (dim i = read.begin; i < read.end; ++i) {
    const dim index = index_at(valid, args.indices, i);
    if (index >= 0 && index < args.source_rows) continue;
    refuse(status::invalid_argument, "indices[", i, "] is ", index,
           ", but must be at least 0 and below source_rows, which is ", args.source_rows);
  }
}

}  // namespace tilepack::packing
