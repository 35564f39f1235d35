#include "src/gemm/buffers.hpp"

#include <cstdint>

#include "src/core/overlap.hpp"
#include "src/core/refuse.hpp"

namespace tilepack::multiplying {
namespace {

using size_field = std::size_t gemm_sizes::*;

// Calls `visit(name, pointer, size_field)` for every buffer that the call uses.
template <class Visit>
void for_each_buffer(const gemm_args& args, const gemm_sizes& needed, Visit visit) {
  const auto if_used = [&](const char* name, const void* buffer, size_field bytes) {
    if (needed.*bytes != 0) visit(name, buffer, bytes);
  };
  if_used("c", args.c, &gemm_sizes::c_bytes);
  if_used("scratch", args.scratch, &gemm_sizes::scratch_bytes);
  if_used("column_sums", args.output.column_sums, &gemm_sizes::column_sums_bytes);
  if_used("b_zero_points", args.output.b_zero_points, &gemm_sizes::b_zero_points_bytes);
  if_used("bias", args.output.bias, &gemm_sizes::bias_bytes);
  if_used("multipliers", args.output.multipliers, &gemm_sizes::multipliers_bytes);
  if_used("shifts", args.output.shifts, &gemm_sizes::shifts_bytes);
  if_used("scales", args.output.scales, &gemm_sizes::scales_bytes);
  if_used("row_scales", args.output.row_scales, &gemm_sizes::row_scales_bytes);
  if_used("row_zero_points", args.output.row_zero_points, &gemm_sizes::row_zero_points_bytes);
  if_used("second", args.output.second, &gemm_sizes::second_bytes);
  if (needed.a_bytes == 0) return;
  for (dim i = 0; i < (args.batch_size == automatic ? 1 : args.batch_size); ++i) {
    visit("a", term_of(args, i).a, &gemm_sizes::a_bytes);
    visit("b", term_of(args, i).b, &gemm_sizes::b_bytes);
  }
}

}  // namespace

void check_shifts(const gemm_args& args, const gemm_sizes& needed) {
  for (std::size_t i = 0; i < needed.shifts_bytes / sizeof(std::int32_t); ++i) {
    const std::int32_t shift = args.output.shifts[i];
    if (shift >= -31 && shift <= 31) continue;
    refuse(status::invalid_argument, "shifts[", i, "] is ", shift, ", but must be from -31 to 31");
  }
}

void check_pointers(const gemm_args& args, const gemm_sizes& needed) {
  if (args.batch_size > 0 && args.batch == nullptr) {
    refuse(status::invalid_buffer, "batch is null, but batch_size is ", args.batch_size);
  }
  if (args.batch_size == automatic && args.batch != nullptr) {
    refuse(status::invalid_argument, "batch is set, but batch_size is automatic; give its length");
  }
  for_each_buffer(args, needed, [&](const char* name, const void* buffer, size_field bytes) {
    if (buffer != nullptr) return;
    refuse(status::invalid_buffer, name, " is null, but the call needs ", needed.*bytes,
           " bytes of it");
  });
}

void check_buffers(const gemm_args& args, const gemm_sizes& needed, const gemm_sizes& available,
                   bool second_is_like_c) {
  for_each_buffer(args, needed, [&](const char* name, const void* buffer, size_field bytes) {
    if (available.*bytes < needed.*bytes) {
      refuse(status::invalid_buffer, name, "_bytes is ", available.*bytes, ", but the call needs ",
             needed.*bytes, "; the size query gives each one");
    }
    const auto check_apart = [&](const char* written_name, const void* written, size_field size) {
      if (size == bytes || !overlap(written, needed.*size, buffer, needed.*bytes)) return;
      refuse(status::invalid_buffer, written_name, " (", needed.*size, " bytes) overlaps ", name,
             " (", needed.*bytes, " bytes), but a buffer that is written must stand apart");
    };
    // Each element of a second matrix is read just before the same one of C is written.
    const bool is_c = bytes == &gemm_sizes::second_bytes && buffer == args.c && second_is_like_c;
    if (!is_c) check_apart("c", args.c, &gemm_sizes::c_bytes);
    check_apart("scratch", args.scratch, &gemm_sizes::scratch_bytes);
  });
}

}  // namespace tilepack::multiplying
