#include "src/cli/unpack_command.hpp"

#include <algorithm>
#include <cstring>
#include <tilepack/tilepack.hpp>
#include <utility>

#include "src/cli/message.hpp"
#include "src/cli/unpack_plan.hpp"

namespace tilepack::cli {
namespace {

// From the packed matrix to one with the same offsets, and elements of `type`.
transform_desc repacking(transform_desc packing, data_type type) {
  packing.kind = transform_kind::convert_packed;
  packing.src.type = std::exchange(packing.dst.type, type);
  return packing;
}

// A record can have the right size and the wrong shape or layout. Then elements usually lie where
// it expects padding, and unpacking would drop them.
void check_padding(file_rewriter& rewriter, const packed_record& record, const std::string& name,
                   const aligned_buffer& packed) {
  const aligned_buffer elements(packed.size());
  rewriter.run(repacking(record.packing, record.packing.dst.type), packed, elements);
  if (std::memcmp(packed.data(), elements.data(), packed.size()) == 0) return;
  const std::byte* stray =
      std::mismatch(packed.data(), packed.data() + packed.size(), elements.data()).first;
  fail("tensor ", quote(name), " or its record is damaged: byte ", stray - packed.data(),
       " is not zero, but the record says that it is padding");
}

void unpack_tensor(file_rewriter& rewriter, const packed_record& record, const dtype& type,
                   const aligned_buffer& packed, const aligned_buffer& plain) {
  transform_desc unpacking = record.packing;
  unpacking.kind = transform_kind::unpack;
  unpacking.src.type = type.holds.value_or(data_type{});
  // Unpacking undoes a conversion but makes none, so a 4-bit type is widened beforehand.
  if (element_bits(unpacking.dst.type) != 4 || type.bits == 4) {
    return rewriter.run(unpacking, packed, plain);
  }
  const transform_desc widening = repacking(record.packing, unpacking.src.type);
  const aligned_buffer widened(transform::required_bytes(widening));
  rewriter.run(widening, packed, widened);
  unpacking.dst.type = unpacking.src.type;
  rewriter.run(unpacking, widened, plain);
}

}  // namespace

rewrite_summary run_unpack(const rewrite_arguments& arguments) {
  file_rewriter rewriter("unpack", arguments);
  return rewriter.write(plan_unpacked_file(rewriter.input_header()), replaceable::empty_file,
                        [&](const packed_record& record, const tensor_job& job,
                            const aligned_buffer& packed, const aligned_buffer& plain) {
                          check_padding(rewriter, record, job.source.name, packed);
                          unpack_tensor(rewriter, record, job.result.type, packed, plain);
                        });
}

}  // namespace tilepack::cli
