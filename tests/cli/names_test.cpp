// The spellings that the library, and so the program, takes for a name.
#include <gtest/gtest.h>

#include <map>
#include <sstream>
#include <string>
#include <tilepack/tilepack.hpp>

namespace tilepack::cli {
namespace {

template <typename Parse>
void expect_spellings(Parse parse, const std::map<std::string, std::string>& spellings) {
  for (const auto& [canonical, others] : spellings) {
    std::istringstream names(others);
    for (std::string name; names >> name;) EXPECT_EQ(to_string(parse(name)), canonical) << name;
  }
}

TEST(Spellings, GiveTheCanonicalName) {
  expect_spellings(parse_data_type, {{"f32", "float32 FP32 float"},
                                     {"f16", "Float16 fp16 half"},
                                     {"bf16", "bfloat16 BF16"},
                                     {"f8_e4m3", "float8_e4m3fn fp8_e4m3 fp8-e4m3 E4M3 F8_E4M3"},
                                     {"f8_e5m2", "float8_e5m2 e5m2"},
                                     {"s32", "int32 I32"},
                                     {"s8", "int8 i8"},
                                     {"u8", "uint8"},
                                     {"s4", "int4"},
                                     {"u4", "UINT4"},
                                     {"f4_e2m1", "float4_e2m1fn"},
                                     {"f8_e8m0", "float8_e8m0fnu"}});
  expect_spellings(parse_isa, {{"avx2_vnni", "avx_vnni AVX-VNNI"},
                               {"avx512", "AVX-512"},
                               {"avx512_vnni", "AVX-512-VNNI"},
                               {"avx512_bf16", "AVX512-BF16"},
                               {"best", "auto"}});
  expect_spellings(parse_column_tail, {{"zero_filled", "Zero-Filled"}});
  expect_spellings(parse_block_tail, {{"full_stride", "FULL-STRIDE"}});
  EXPECT_EQ(parse_transform_desc("k=at-run-time n=4 src.type=int8 dst.ld=Auto gather=int64"),
            parse_transform_desc("k=at_run_time n=4 src.type=s8 gather=s64"));
}

TEST(Spellings, NeverStandForAnotherFormat) {
  for (const char* name : {"float8_e4m3", "float8_e4m3fnuz", "F8_E4M3FNUZ", "float8_e5m2fnuz",
                           "float8_e4m3b11fnuz", "fp8", "int", "double", "uint32", "f_32", ""}) {
    EXPECT_THROW(parse_data_type(name), error) << name;
  }
}

}  // namespace
}  // namespace tilepack::cli
