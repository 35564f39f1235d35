#include "src/cli/descriptor_flags.hpp"

#include <array>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

constexpr const char* matrix_group =
    "Matrix (k, n, both lds and the panel stride may be at_run_time)";
constexpr const char* layout_group = "Layout (N is a number, or automatic)";
constexpr const char* scaled_group = "Scales in the layout (any --group flag adds them)";
constexpr const char* stages_group = "Stages (any flag for scales or zero points adds them)";
constexpr const char* product_group =
    "Product (--m makes the matrix its B; the output stage goes in --desc)";

constexpr auto all_descriptor_flags = std::to_array<descriptor_flag>({
    {matrix_group, "-k,--k", "k", "N", "Rows: the extent that a product sums over"},
    {matrix_group, "-n,--n", "n", "N", "Columns"},
    {matrix_group, "--type,--dst-type", "dst.type", "TYPE", "The packed type [the plain one]"},
    {matrix_group, "--src-type", "src.type", "TYPE", "The plain type [the packed one]"},
    {matrix_group, "--order", "src.order", "ORDER", "k_by_n, or n_by_k (Linear weights) [k_by_n]"},
    {matrix_group, "--src-ld", "src.ld", "N", "Elements from one plain row to the next [dense]"},
    {matrix_group, "--src-nibbles", "src.nibbles", "ORDER", "low_first or high_first [low_first]"},
    {matrix_group, "--kind", "kind", "KIND", "pack, unpack, convert_packed or look_up [pack]"},
    {layout_group, "--panel-width", "dst.panel_width", "N", "Columns in a panel [all]"},
    {layout_group, "--k-group", "dst.k_group", "N", "K values side by side [what fills 32 bits]"},
    {layout_group, "--k-align", "dst.k_align", "N", "Pad K to a multiple of this [the group]"},
    {layout_group, "--ld", "dst.ld", "N", "Columns from row to row [the panel width]"},
    {layout_group, "--panel-stride", "dst.panel_stride", "N",
     "Elements from panel to panel [dense]"},
    {layout_group, "--tail", "dst.tail", "TAIL", "untouched, zero_filled or narrowed [untouched]"},
    {layout_group, "--k-block", "dst.k_block", "N", "Rows in a block of K [no blocks]"},
    {layout_group, "--last-block", "dst.last_block", "BLOCK",
     "shortened or full_stride [shortened]"},
    {layout_group, "--k-block-stride", "dst.k_block_stride", "N",
     "Elements from block to block [dense]"},
    {layout_group, "--column-interleave", "dst.column_interleave", "RUNS",
     "Runs of columns that take turns [1]"},
    {layout_group, "--nibbles", "dst.nibbles", "ORDER", "low_first or high_first [low_first]"},
    {scaled_group, "--group-size", "dst.scales.k", "N", "Rows of a column that share a scale [32]"},
    {scaled_group, "--group-scale-type", "dst.scales.type", "TYPE",
     "f32, f16, bf16 or f8_e8m0 [f16]"},
    {scaled_group, "--group-zero-points", "dst.scales.zero_points", nullptr,
     "Each group has a zero point"},
    {scaled_group, "--src-format", "src.format", "FORMAT",
     "plain, gguf, gptq, gptq_v2, awq or compressed_tensors [plain]"},
    {stages_group, "--column-sums", "column_sums", nullptr, "Sum each column of s8 or u8"},
    {stages_group, "--sums-factor", "sums_factor", "INT", "Multiply the sums by this [1]"},
    {stages_group, "--sums-at", "sums_at", "PLACE",
     "own_array, after_each_panel or before_data [own_array]"},
    {stages_group, "--scales-type", "scales.type", "TYPE", "Their type [f32]"},
    {stages_group, "--scales-k", "scales.k", "N", "Rows that share a scale [all]"},
    {stages_group, "--scales-n", "scales.n", "N", "Columns that share a scale [all]"},
    {stages_group, "--scales-transposed", "scales.transposed", nullptr,
     "Not in the source's order"},
    {stages_group, "--scales-ld", "scales.ld", "N", "Scales from row to row [dense]"},
    {stages_group, "--zero-points-type", "zero_points.type", "TYPE", "Their type [f32]"},
    {stages_group, "--zero-points-k", "zero_points.k", "N", "Rows that share a zero point [all]"},
    {stages_group, "--zero-points-n", "zero_points.n", "N",
     "Columns that share a zero point [all]"},
    {stages_group, "--zero-points-transposed", "zero_points.transposed", nullptr,
     "Not in the source's order"},
    {stages_group, "--zero-points-ld", "zero_points.ld", "N",
     "Zero points from row to row [dense]"},
    {stages_group, "--gather", "gather", "INDEX", "Plain rows go by s32 or s64 indices [none]"},
    {product_group, "-m,--m", "m", "N", "Rows of A and C, or at_run_time"},
    {product_group, "--a-type", "a_type", "TYPE", "The type of A [B's]"},
    {product_group, "--c-type", "c_type", "TYPE", "The type of C [f32; s32 for integers]"},
    {product_group, "--lda", "lda", "N", "Elements from one row of A to the next [dense]"},
    {product_group, "--ldc", "ldc", "N", "Elements from one row of C to the next [dense]"},
    {product_group, "--accumulate", "accumulate", nullptr, "Add to the old C"},
    {product_group, "--plain-b", "plain_b", nullptr, "B is not packed: a matmul, with --order"},
});

// A space would start another field, and -1 and -2 would be read as automatic and at_run_time.
void check_flag_value(const std::string& field, const std::string& value) {
  if (value.find_first_of(" \t\n\v\f\r") != std::string::npos) {
    fail(field, " is ", quote(value), ", but must be one word or number");
  }
  if (value.starts_with('-') && field != "sums_factor") {
    fail(field, " is ", quote(value), ", but cannot be negative");
  }
}

}  // namespace

std::span<const descriptor_flag> descriptor_flags() { return all_descriptor_flags; }

any_desc descriptor_from(const std::string& text, std::map<std::string, std::string> values) {
  if (text.empty()) {
    if (values.contains("dst.type")) values.emplace("src.type", values.at("dst.type"));
    if (!values.contains("k") || !values.contains("n") || !values.contains("src.type")) {
      fail("give --k, --n and --type, or a descriptor with --desc");
    }
  }
  std::string pairs = text;
  for (const auto& [field, value] : values) {
    check_flag_value(field, value);
    pairs.append(" ").append(field).append("=").append(value);
  }
  return parse_any_desc(pairs);
}

}  // namespace tilepack::cli
