// The reference and the generated code against oneDNN's packers.
#include "tests/onednn/oracle.hpp"

#include <oneapi/dnnl/dnnl_debug.h>

#include <tilepack/presets.hpp>

#include "tests/support/each_isa.hpp"
#include "tests/support/footprint.hpp"
#include "tests/support/random_case.hpp"

namespace tilepack::test {
namespace {

// Each remainder of a group, around each vector's length and each type's block of 16 groups.
constexpr dim k_values[] = {1,  2,  3,  4,  5,  7,  8,  9,  15, 16,
                            17, 31, 32, 33, 63, 64, 65, 66, 67, 130};

// One column, each kind of last vector, and panels with whole vectors missing.
std::vector<dim> n_values(dim width) {
  std::vector<dim> values{1};
  for (const dim missing : {0, 1, 4, 7, 8, 9, 12, 13, 14, 15}) values.push_back(width - missing);
  for (dim n = 16; n + 16 <= width; n += 16) values.insert(values.end(), {n - 1, n});
  return values;
}

std::vector<transform_desc> sampled_panels(data_type type, source_order order, dim width,
                                           case_source& random) {
  std::vector<transform_desc> panels;
  for (const dim k : k_values) {
    for (const dim n : n_values(width)) {
      if (random.one_in(sampling_interval()))
        panels.push_back(panel_desc(type, order, k, n, width, random.one_of<dim>({0, 3})));
    }
  }
  return panels;
}

byte_vector by_reference(const transform_desc& desc, const byte_vector& src) {
  byte_vector dst(transform::required_bytes(desc), poison);
  reference::pack(desc, src.data(), dst.data());
  return dst;
}

// oneDNN's panel, with poison wherever the layout names no byte.
byte_vector named_bytes(const transform_desc& desc, byte_vector panel) {
  const byte_set named = footprint_of(desc).written;
  panel.resize(named.size());
  for (std::size_t i = 0; i < named.size(); ++i)
    if (named[i] == 0) panel[i] = poison;
  return panel;
}

class Oracle : public each_isa {
 protected:
  static void expect_both_give(const byte_vector& expected, const transform_desc& desc,
                               const byte_vector& src) {
    const transform kernel = make(desc);
    byte_vector generated(kernel.required_bytes(), poison);
    run([&] { kernel.execute(src.data(), src.size(), generated.data(), generated.size()); });
    EXPECT_EQ(generated, expected) << desc;
    EXPECT_EQ(by_reference(desc, src), expected) << desc;
  }

  // False if oneDNN has no reorder for the type.
  static bool compare_with_reorder(data_type type) {
    const std::pair<dim, dim> extents[] = {{3, 5}, {64, 192}, {67, 131}, {130, 65}};
    for (const source_order order : both_orders) {
      for (const dim width : onednn_widths) {
        for (const auto& [k, n] : extents) {
          transform_desc desc = panel_desc(type, order, k, n, width);
          desc.dst.k_align = 16 * resolve(desc).k_group;
          desc.dst.tail = column_tail::zero_filled;
          const byte_vector src = normal_numbers(desc);
          const std::optional<byte_vector> theirs = onednn_reorder(desc, src);
          if (!theirs) return false;
          expect_both_give(*theirs, desc, src);
        }
      }
    }
    return true;
  }

  // The same for the preset, which gets the tag by oneDNN's own name for it.
  static bool compare_preset(dnnl_format_tag_t tag, data_type type) {
    for (const source_order order : both_orders) {
      const transform_desc desc =
          presets::onednn_weights(dnnl_fmt_tag2str(tag), type, 67, 69, order);
      const transform_desc plain{67, 69, {type, order}, {type}};
      const byte_vector src = normal_numbers(plain);
      const std::optional<byte_vector> theirs = onednn_reorder(plain, src, tag);
      if (!theirs) return false;
      expect_both_give(*theirs, desc, src);
    }
    return true;
  }
};

INSTANTIATE_TEST_SUITE_P(, Oracle, testing::ValuesIn(packing_isas()),
                         testing::PrintToStringParamName());

TEST_P(Oracle, TransformAgreesOnEveryByteThatTheLayoutNames) {
  case_source random(static_cast<std::uint64_t>(GetParam()));
  for (const data_type type : onednn_types) {
    for (const source_order order : both_orders) {
      for (const dim width : onednn_widths) {
        for (const transform_desc& desc : sampled_panels(type, order, width, random)) {
          const byte_vector src = any_bits(desc);
          expect_both_give(named_bytes(desc, onednn_transform(desc, src)), desc, src);
          if (HasFailure()) return;
        }
      }
    }
  }
}

TEST_P(Oracle, ReorderAgreesOnWholeMatrices) {
  for (const data_type type : {data_type::f32, data_type::bf16, data_type::s8, data_type::u8})
    EXPECT_TRUE(compare_with_reorder(type)) << "oneDNN has no reorder for " << type;
}

TEST_P(Oracle, ReorderAgreesInTheNewerTypes) {
  std::string refused;
  for (const data_type type : {data_type::f16, data_type::f8_e4m3, data_type::f8_e5m2})
    if (!compare_with_reorder(type)) refused.append(" ").append(to_string(type));
  if (!refused.empty()) GTEST_SKIP() << "this oneDNN has no blocked reorder for" << refused;
}

TEST_P(Oracle, PresetAgreesWithReorderForEveryTag) {
  const std::pair<data_type, std::vector<dnnl_format_tag_t>> usual_tags[] = {
      {data_type::f32, {dnnl_BA16a16b, dnnl_BA16a32b, dnnl_BA16a48b, dnnl_BA16a64b}},
      {data_type::bf16, {dnnl_BA16a16b2a, dnnl_BA16a32b2a, dnnl_BA16a48b2a, dnnl_BA16a64b2a}},
      {data_type::s8, {dnnl_BA16a16b4a, dnnl_BA16a32b4a, dnnl_BA16a48b4a, dnnl_BA16a64b4a}}};
  for (const auto& [type, tags] : usual_tags) {
    for (const dnnl_format_tag_t tag : tags)
      EXPECT_TRUE(compare_preset(tag, type)) << "oneDNN has no reorder for " << type;
  }
}

TEST_P(Oracle, PresetTakesItsGroupFromTheTagAndNotTheType) {
  EXPECT_TRUE(compare_preset(dnnl_BA16a64b, data_type::bf16));
  EXPECT_TRUE(compare_preset(dnnl_BA16a32b2a, data_type::u8));
  EXPECT_TRUE(compare_preset(dnnl_BA16a48b4a, data_type::f32));
}

}  // namespace
}  // namespace tilepack::test
