// What `tilepack pack` packs, copies, prints and refuses to read.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "src/file/open_file.hpp"
#include "tests/cli/harness.hpp"

namespace tilepack::cli {
namespace {

using Pack = program_test;
using names = std::set<std::string>;

TEST_F(Pack, CopiesWhatItCannotPack) {
  const std::vector<test_tensor> tensors{
      {"scalar", "F32", {}},       {"longer than a chunk", "U8", {2'500'001}},
      {"cube", "BF16", {2, 3, 4}}, {"empty", "F32", {0, 5}},
      {"wide", "F64", {2, 2}},     {"sub-byte", "F6_E2M3", {2, 2}}};
  write_input(tensors, {{"clé", "値\n"}});
  ASSERT_TRUE(succeeded(pack()));
  const loaded_file in(read_file("in"));
  const loaded_file out(read_file("out"));
  EXPECT_EQ(out.packed_names(), names{});
  EXPECT_EQ(out.header.metadata.at("clé"), "値\n");
  for (const test_tensor& tensor : tensors) {
    EXPECT_EQ(out.tensor(tensor.name).type.name, tensor.type);
    EXPECT_EQ(out.tensor(tensor.name).shape, tensor.shape);
    EXPECT_TRUE(out.data(tensor.name) == in.data(tensor.name)) << tensor.name;
  }
}

TEST_F(Pack, TakesAFileWithNothingInIt) {
  write_file("in", file_of("{}"));
  const outcome result = pack();
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(contains(result.out, "packed 0 tensors, copied 0, wrote 128 bytes"));
  EXPECT_EQ(loaded_file(read_file("out")).header.metadata.at("tilepack.format"), "3");
}

TEST_F(Pack, WritesTheSameFileOnEveryInstructionSet) {
  write_input({{"重み", "BF16", {70, 33}}, {"b", "U8", {65, 67}}, {"c", "F32", {17, 19}}});
  ASSERT_TRUE(succeeded(pack({"--max-isa", "reference"})));
  const std::string expected = read_file("out");
  EXPECT_EQ(loaded_file(expected).packed_names(), (names{"重み", "b", "c"}));
  for (const char* level : {"avx2", "avx512", "best"}) {
    ASSERT_TRUE(succeeded(pack({"--max-isa", level, "--verify"})));
    EXPECT_TRUE(read_file("out") == expected) << level;
  }
}

TEST_F(Pack, SelectsTensorsByPattern) {
  write_input({{"embed", "F32", {2, 2}},
               {"h.0.weight", "F32", {2, 2}},
               {"h.0.bias", "F32", {2}},
               {"h.1.weight", "F32", {2, 2}}});
  const auto packed_with = [&](strings flags) {
    // Flags first: a pattern must not swallow the file names.
    flags.insert(flags.begin(), "pack");
    flags.insert(flags.end(), {"in", "out"});
    EXPECT_TRUE(succeeded(run(flags)));
    return loaded_file(read_file("out")).packed_names();
  };
  EXPECT_EQ(packed_with({"--include", "h.*"}), (names{"h.0.weight", "h.1.weight"}));
  EXPECT_EQ(packed_with({"--include", "[e]mbe[d]", "--include", "*1*"}),
            (names{"embed", "h.1.weight"}));
  EXPECT_EQ(packed_with({"--exclude", "h.0.*"}), names{"h.1.weight"});
  EXPECT_EQ(packed_with({"--exclude", "*1*", "--include", "h.*"}), names{"h.0.weight"});

  EXPECT_TRUE(refused(pack({"--include", "weight"}), R"(--include "weight" matches no tensor)"));
  EXPECT_TRUE(refused(pack({"--exclude", "x*"}), R"(--exclude "x*" matches no tensor)"));
  EXPECT_TRUE(refused(pack({"--include", "*.bias"}), "matches nothing that can be packed"));
}

TEST_F(Pack, RefusesBadAndAbsurdLayouts) {
  write_input({{"a", "F32", {2, 2}}, {"b", "F32", {2, 2}}});
  EXPECT_TRUE(refused(pack({"--ld", "3"}), R"(tensor "a": dst.ld is 3)"));
  EXPECT_TRUE(refused(pack({"--ld", "9223372036854775807"}), R"(tensor "a")"));
  EXPECT_TRUE(refused(pack({"--ld", "1000000000000"}), R"(tensor "a" would grow from 16 to)"));
  // Each alone is within the allowance.
  EXPECT_TRUE(refused(pack({"--ld", "20000000"}), R"(tensor "b" would grow)"));
  EXPECT_EQ(files(), names{"in"});
}

TEST_F(Pack, ChecksItsFlagsEvenIfNoTensorIsPacked) {
  write_input({{"bias", "F32", {2}}});
  EXPECT_TRUE(refused(pack({"--k-group", "3"}), "dst.k_group is 3"));
  EXPECT_TRUE(refused(pack({"--ld", "3"}), "dst.ld is 3"));
  EXPECT_TRUE(refused(pack({"--k-align", "4", "--k-block", "6"}), "dst.k_block is 6"));
  EXPECT_TRUE(refused(pack({"--column-interleave", "5"}), "dst.column_interleave is 5"));
  EXPECT_TRUE(refused(pack({"--last-block", "full_stride"}), "there is no --k-block"));
  EXPECT_TRUE(refused(pack({"--type", "s4", "--k-group", "1"}), "dst.k_group is 1"));
  EXPECT_TRUE(refused(pack({"--type", "s32"}), "s32"));
  EXPECT_EQ(files(), names{"in"});
  EXPECT_TRUE(succeeded(pack({"--type", "s4", "--tail", "untouched"})));
}

TEST_F(Pack, RefusesWhatIsNotASafetensorsFile) {
  EXPECT_TRUE(refused(pack(), "cannot open in: No such file"));
  EXPECT_TRUE(refused(run({"pack", ".", "out"}), "holds no .safetensors file"));
  ASSERT_EQ(::mkfifo("fifo", 0600), 0);
  EXPECT_TRUE(refused(run({"pack", "fifo", "out"}), "must be a regular file"));

  const std::map<std::string, std::string> cases{
      {"", "in: the file has 0 bytes"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"},
      {std::string("GGUF\3\0\0\0", 8), "not a safetensors file: it looks like a GGUF file"},
      {std::string("PK\3\4\0\0\x08\x08", 8), "not a safetensors file: it looks like a zip"},
      {"\x80\x02\x8a\x0al\xfc\x9c\x46", "not a safetensors file: it looks like a pickle"},
      {"\x08\x07\x12\x07pytorch", "not a safetensors file: it looks like an ONNX model"},
      {"<!DOCTYPE html>", "not a safetensors file"},
      {file_of(R"({"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]}})", "1"), "truncated"}};
  for (const auto& [bytes, reason] : cases) {
    write_file("in", bytes);
    EXPECT_TRUE(refused(pack(), reason));
  }
  EXPECT_EQ(files(), (names{"fifo", "in"}));
}

TEST_F(Pack, EscapesControlCharactersInErrors) {
  write_file("in", file_of(R"({"é\n\u0000\u001b\u007f\u009b":1})"));
  EXPECT_TRUE(refused(pack(), R"(tensor "é\x0a\x00\x1b\x7f\xc2\x9b": )"));
  EXPECT_TRUE(refused(run({"pack", "a\nb", "out"}), R"(cannot open a\x0ab)"));
}

TEST_F(Pack, EndsWithOneLineOfFigures) {
  write_input({{"w", "F32", {32, 8}}, {"b", "F32", {32}}});
  const outcome result = pack({"--verify", "--max-isa", "reference"});
  ASSERT_TRUE(succeeded(result));
  EXPECT_TRUE(result.out.starts_with("packed 1 tensor (1024 bytes, ")) << result.out;
  EXPECT_TRUE(contains(result.out, " GB/s in the kernels, reference, verified), copied 1, wrote " +
                                       std::to_string(read_file("out").size()) + " bytes in "));
  EXPECT_EQ(result.out.find('\n'), result.out.size() - 1);
}

TEST_F(Pack, ShowsTheWholeModelsProgressOnATerminal) {
  const int descriptor = ::posix_openpt(O_RDWR | O_NOCTTY);
  if (descriptor < 0) GTEST_SKIP() << "this machine has no pseudo-terminals";
  const file::open_file terminal(descriptor, "a terminal");
  ASSERT_EQ(::unlockpt(descriptor), 0);
  for (const std::string name : {"a", "b"}) {
    write_input({{name, "F32", {2, 2}}});
    std::filesystem::rename("in", name + ".safetensors");
  }
  ASSERT_TRUE(succeeded(run({"pack", ".", "out"}, [&] {
    ::dup2(::open(::ptsname(descriptor), O_WRONLY | O_NOCTTY), STDERR_FILENO);
  })));

  std::string shown;
  for (char byte = 0; ::read(descriptor, &byte, 1) == 1;) shown += byte;
  EXPECT_TRUE(contains(shown, "packing: 50% of 32 bytes"));
  EXPECT_TRUE(shown.ends_with("\r\x1b[K")) << "the line is not erased";
}

TEST_F(Pack, TakesNoMoreMemoryForALargerTensor) {
  const auto peak_kib = [&](const std::vector<std::uint64_t>& shape, const char* order) {
    write_sparse_input(1, shape);
    const outcome packed = pack({"--type", "int4", "--order", order});
    const outcome unpacked = unpack();
    EXPECT_TRUE(succeeded(packed));
    EXPECT_TRUE(succeeded(unpacked));
    return std::max(packed.peak_kib, unpacked.peak_kib);
  };
  for (const char* order : {"n_by_k", "k_by_n"}) {
    // The smaller one is enough to give every thread its buffers.
    EXPECT_LT(peak_kib({32, 1 << 20}, order), peak_kib({32, 1 << 18}, order) + 49'152) << order;
  }
}

}  // namespace
}  // namespace tilepack::cli
