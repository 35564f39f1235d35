#include "src/gemm/a_block.hpp"

#include <cstring>

namespace tilepack::multiplying {

void a_block::copy(const std::byte* from, dim from_ld_bytes, dim begin, dim end, dim k,
                   dim offset_bytes) const {
  const bool has_records = plan.segment_rows != 0;
  a_copy_args args{from + begin * from_ld_bytes,
                   from_ld_bytes,
                   scratch + layout.a_copy + begin * ld_bytes + offset_bytes,
                   ld_bytes,
                   end - begin,
                   divide(k, plan.chunk),
                   scratch + (has_records ? layout.a_records + begin * dim{sizeof(a_record)}
                                          : layout.row_sums + begin * sum_bytes),
                   records_ld_bytes};
  if (args.chunks != 0) call_kernel(kernel, &args);
  const dim done = args.chunks * plan.chunk;
  if (done == k) return;

  const dim size = element_bytes(plan.a_type);
  const dim chunk_bytes = plan.chunk * size;
  std::byte* tails = scratch + layout.a_tail + begin * chunk_bytes;
  std::memset(tails, 0, static_cast<std::size_t>(args.rows * chunk_bytes));
  for (dim row = 0; row < args.rows; ++row) {
    std::memcpy(tails + row * chunk_bytes, args.from + row * from_ld_bytes + done * size,
                static_cast<std::size_t>((k - done) * size));
  }
  args.from = tails;
  args.from_ld_bytes = chunk_bytes;
  args.to += done * plan.copied_element_bytes();
  args.chunks = 1;
  if (has_records) args.sums += done / plan.segment_rows * records_ld_bytes;
  call_kernel(kernel, &args);
}

}  // namespace tilepack::multiplying
