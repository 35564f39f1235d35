#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

#include "src/file/message.hpp"
#include "src/file/write/tensor_writer.hpp"

namespace tilepack::file {
namespace {

// From the packed matrix to one with the same offsets, and elements of `type`.
transform_desc repacking(transform_desc packing, data_type type) {
  packing.kind = transform_kind::convert_packed;
  packing.src.type = std::exchange(packing.dst.type, type);
  return packing;
}

dim set_bits(std::span<const std::byte> bytes) {
  dim count = 0;
  std::uint64_t word = 0;
  for (; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    count += std::popcount(word);
  }
  for (const std::byte each : bytes) count += std::popcount(std::to_integer<unsigned>(each));
  return count;
}

class unpacker final : public tensor_writer {
 public:
  unpacker(const tensor_job& job, const packed_record& record, const file_range& result)
      : job_(job),
        plain_(plain_elements(result, record, job.result.type.bits)),
        grid_(record, {&plain_, 1}, usual_size(plain_.order, direction::unpack)) {}

  dim pieces() const override { return grid_.count(); }

  void write(dim index, workspace& space) override {
    const piece part = grid_.at(index);
    grid_.place(part).read(job_.data, space.packed);
    transform_desc desc = grid_.desc_of(part);
    if (checks_padding()) {
      space.run(repacking(desc, desc.dst.type), {space.packed}, space.between);
      element_bits_ += set_bits(space.between);
    }
    const data_type type = job_.result.type.holds.value_or(data_type{});
    // Unpacking undoes a conversion but makes none, so a 4-bit type is widened beforehand.
    if (!desc.dst.scales && element_bits(desc.dst.type) == 4 && element_bits(type) != 4) {
      space.run(repacking(desc, type), {space.packed}, space.between);
      space.packed.swap(space.between);
      desc.dst.type = type;
    }
    if (desc.scales) {  // They are all 1, and the elements lie as they would without them.
      desc.dst = resolve(desc);
      desc.dst.scales.reset();
      desc.scales.reset();
    }
    desc.kind = transform_kind::unpack;
    desc.src.type = type;
    space.run(desc, {space.packed}, space.plain);
    plain_.place(part).write(space.plain, plain_.data);
  }

  void finish() override {
    if (!checks_padding()) return;
    dim stored_bits = 0;
    read_in_chunks(job_.data, [&](auto chunk) { stored_bits += set_bits(chunk); });
    if (stored_bits == element_bits_) return;
    fail("it or its record is damaged: what the record says is padding is not all zero");
  }

 private:
  // Without a checksum, a record can have the right size and the wrong shape or layout. Then
  // elements usually lie where it expects padding, and unpacking would drop them.
  bool checks_padding() const { return job_.source.checksum.empty(); }

  const tensor_job& job_;
  cell_array plain_;
  piece_grid grid_;
  std::atomic<dim> element_bits_ = 0;  // Those that are set.
};

}  // namespace

std::unique_ptr<tensor_writer> make_unpacker(const tensor_job& job, const packed_record& record,
                                             const file_range& result) {
  return std::make_unique<unpacker>(job, record, result);
}

}  // namespace tilepack::file
