#include "bench/cases/stages.hpp"

#include <string_view>
#include <tilepack/text.hpp>

#include "src/cli/measure/shapes.hpp"

namespace tilepack::bench {
namespace {

struct listed_stage {
  std::string_view feature;
  dim k;
  dim n;
  const char* fields;  // As `parse_transform_desc` reads them. Panels have 32 columns unless given.
};

constexpr listed_stage listed[] = {
    {"group2", 64, 253, "src.type=f8_e4m3 src.order=n_by_k dst.k_group=2"},
    {"group16", 768, 768, "src.type=s8 dst.k_group=16 dst.panel_width=16"},
    {"nibbles", 1024, 1024, "src.type=s4"},
    {"nibbles", 1024, 1024, "src.type=s4 src.order=n_by_k"},

    {"convert", 4096, 4096, "src.type=f32 dst.type=bf16"},
    {"block_scales", 4096, 4096,
     "src.type=s4 src.order=n_by_k dst.type=bf16 scales.type=f32 scales.k=32 scales.n=1"},
    {"column_scales", 768, 768,
     "src.type=bf16 src.order=n_by_k dst.type=s8 scales.type=f32 scales.n=1"},
    {"from_packed", 2048, 128,
     "kind=convert_packed src.type=f8_e4m3 src.order=n_by_k dst.type=bf16 scales.type=f32 "
     "scales.k=128 scales.n=128"},

    {"sums", 768, 3072, "src.type=s8 dst.panel_width=16 column_sums=true"},
    {"sums", 1567, 256, "src.type=s8 dst.panel_width=16 column_sums=true"},
    {"panel_sums", 768, 768,
     "src.type=s8 src.order=n_by_k column_sums=true sums_factor=128 sums_at=after_each_panel"},
    {"k_blocks_sums", 3072, 768,
     "src.type=u8 dst.type=s8 dst.panel_width=16 dst.k_align=64 dst.tail=zero_filled "
     "dst.k_block=2048 column_sums=true sums_at=before_data"},

    {"gather", 128, 256, "src.type=bf16 gather=s32"},
    {"gather_scales", 33, 96,
     "src.type=f8_e4m3 dst.type=bf16 gather=s64 scales.type=f32 scales.k=1"},

    // A head of 128 values, and the 32nd token.
    {"append", 32, 128, "src.type=bf16 dst.panel_width=16"},
    {"append", 128, 32, "src.type=bf16 src.order=n_by_k dst.panel_width=16"},

    {"interleave", 768, 768, "src.type=bf16 dst.column_interleave=2"},

    {"unpack", 1024, 1024, "kind=unpack src.type=bf16"},
    {"unpack", 1024, 1024, "kind=unpack src.type=bf16 src.order=n_by_k"},
};

}  // namespace

std::string stage::name() const {
  std::string types = to_string(desc.src.type);
  if (desc.dst.type != desc.src.type) types.append("-").append(to_string(desc.dst.type));
  return "stage/" + feature + "/" + types + "/" + to_string(desc.src.order) + "/" +
         std::to_string(desc.k) + "x" + std::to_string(desc.n);
}

std::size_t stage::moved_bytes() const {
  const dim elements = appends ? row_length(desc) : desc.k * desc.n;
  return (bytes_of(elements, desc.src.type) + bytes_of(elements, desc.dst.type)) / 2;
}

std::vector<stage> listed_stages() {
  std::vector<stage> all;
  for (const listed_stage& row : listed) {
    transform_desc desc = parse_transform_desc("k=" + std::to_string(row.k) +
                                               " n=" + std::to_string(row.n) + " " + row.fields);
    if (desc.dst.panel_width == automatic) desc.dst.panel_width = 32;
    all.push_back({std::string(row.feature), desc, row.feature == "append"});
  }
  return all;
}

}  // namespace tilepack::bench
