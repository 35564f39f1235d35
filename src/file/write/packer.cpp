#include <mutex>

#include "src/file/write/loss.hpp"
#include "src/file/write/tensor_writer.hpp"

namespace tilepack::file {
namespace {

// Converts elements, and leaves them in their order.
transform_desc converting(std::size_t count, data_type from, data_type to) {
  return {1, static_cast<dim>(count), {from}, {.type = to, .k_group = 1}};
}

transform_desc to_real_values(const transform_desc& packing, source_order order) {
  transform_desc desc{packing.k, packing.n, {data_type::f32, order}, packing.dst};
  desc.kind = transform_kind::unpack;
  return desc;
}

loss measure(const transform_desc& desc, std::span<const std::byte> plain, data_type real,
             workspace& space) {
  const auto count = static_cast<std::size_t>(desc.k * desc.n);
  space.before.resize(count);
  space.after.resize(count);
  const auto after = std::as_writable_bytes(std::span(space.after));
  space.run_aside(converting(count, desc.src.type, data_type::f32), plain,
                  std::as_writable_bytes(std::span(space.before)));
  if (desc.dst.scales) {
    space.run_aside(to_real_values(desc, desc.src.order), space.packed, after);
  } else {
    const transform_desc narrowing = converting(count, desc.src.type, desc.dst.type);
    space.between.resize(transform::required_bytes(narrowing));
    space.run_aside(narrowing, plain, space.between);
    space.run_aside(converting(count, desc.dst.type, data_type::f32), space.between, after);
  }
  return loss::of(space.before, space.after, desc.dst, real);
}

// The groups of the piece's own rows. The planner has seen that the checkpoint's are in order.
std::vector<std::int32_t> group_indices(const transform_desc& desc) {
  if (desc.src.format != source_format::gptq && desc.src.format != source_format::gptq_v2)
    return {};
  const dim group_rows = desc.scales.value_or(block_values{}).k;
  std::vector<std::int32_t> groups;
  groups.reserve(static_cast<std::size_t>(desc.k));
  for (dim row = 0; row < desc.k; ++row)
    groups.push_back(static_cast<std::int32_t>(row / group_rows));
  return groups;
}

class packer final : public tensor_writer {
 public:
  packer(tensor_job& job, const packed_record& record, const file_range& result)
      : job_(job),
        whole_(record.packing),
        result_(result),
        arrays_(job.quantized ? job.quantized->arrays
                              : std::vector{plain_elements(job.data, record, record.type.bits)}),
        grid_(record, arrays_, usual_size(arrays_[0].order, direction::pack)) {}

  dim pieces() const override { return grid_.count(); }

  void write(dim index, workspace& space) override {
    const piece part = grid_.at(index);
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
      arrays_[i].place(part).read(arrays_[i].data, space.sources.at(i));
    }
    if (job_.quantized) {
      repack(*job_.quantized, grid_.desc_of(part), space);
    } else {
      pack(grid_.desc_of(part), space.sources[0], space);
    }
    grid_.place(part).write(space.packed, result_);
  }

  void finish() override {
    lost_.check(whole_.dst);
    job_.relative_error = lost_.relative_error();
  }

 private:
  void pack(const transform_desc& desc, const buffer& plain, workspace& space) {
    static constexpr float one = 1;
    space.run(desc, {plain, std::as_bytes(std::span(&one, desc.scales ? 1 : 0))}, space.packed);
    if (desc.src.type == desc.dst.type || desc.dst.type == data_type::f32) return;
    const loss more = measure(desc, plain, whole_.src.type, space);
    const std::lock_guard lock(mutex_);
    lost_ += more;
  }

  void repack(const quantized_source& source, transform_desc wanted, workspace& space) {
    transform_desc desc = source.repacking;
    desc.k = wanted.k;
    desc.n = wanted.n;
    desc.dst.panel_stride = automatic;
    if (source.is_kept) desc.dst = wanted.dst;
    const std::vector<std::int32_t> groups = group_indices(desc);
    operands parts{space.sources[0], space.sources[1], {}, std::as_bytes(std::span(groups))};
    if (desc.zero_points) parts.zero_points = space.sources[2];
    space.run(desc, parts, space.packed);
    if (source.is_kept) return;
    space.run(to_real_values(desc, wanted.src.order), {space.packed}, space.plain);
    wanted.src.type = data_type::f32;
    pack(wanted, space.plain, space);
  }

  tensor_job& job_;
  transform_desc whole_;
  file_range result_;
  std::vector<cell_array> arrays_;
  piece_grid grid_;
  std::mutex mutex_;
  loss lost_;
};

}  // namespace

std::unique_ptr<tensor_writer> make_packer(tensor_job& job, const packed_record& record,
                                           const file_range& result) {
  return std::make_unique<packer>(job, record, result);
}

}  // namespace tilepack::file
