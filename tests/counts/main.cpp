// Prints what the kernels execute in the simulator, beside the peers' counts.
#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>

#include "tests/counts/peer_counts.hpp"

namespace tilepack::test {
namespace {

void print_cell(std::int64_t ours, double units) {
  std::printf(" %.2f |", static_cast<double>(ours) / units);
}

void print_cell(std::int64_t ours, std::int64_t peer, double units) {
  std::printf(" %.2f (%.2f) |", static_cast<double>(ours) / units,
              static_cast<double>(peer) / units);
}

void print_packing() {
  std::puts(
      "Packing, for each 64 bytes of elements. In brackets, the lower of oneDNN and libxsmm.\n\n"
      "| isa | type | order | K×N | panel | instructions | shuffles | loads | merging | stores |\n"
      "| --- | --- | --- | --- | --- | --- | --- | --- | --- | --- |");
  for (const peer_packing& peer : peers_packing()) {
    const counted_block& block = peer.block;
    const simulator::observation ours = work_of_packing(block, peer.level);
    std::printf("| %s | %s | %s | %s×%s | %s |", to_string(peer.level).c_str(),
                to_string(block.type).c_str(), to_string(block.order).c_str(),
                std::to_string(block.k).c_str(), std::to_string(block.n).c_str(),
                std::to_string(block.panel_width).c_str());
    print_cell(ours.instructions, peer.instructions, block.lines());
    print_cell(ours.mix.shuffles, peer.shuffles, block.lines());
    print_cell(ours.mix.loads, peer.loads, block.lines());
    print_cell(ours.mix.merging_loads, block.lines());
    print_cell(ours.mix.stores, block.lines());
    std::puts("");
  }
}

void print_multiplying() {
  std::puts(
      "Multiplying, for each FMA or dot product that it needs. In brackets, oneDNN's brgemm.\n\n"
      "| isa | type | instructions | loads | multiplies | tile loads |\n"
      "| --- | --- | --- | --- | --- | --- |");
  for (const peer_multiplying& peer : peers_multiplying()) {
    const simulator::observation ours = work_of_multiplying(peer.b_type, peer.level);
    const auto needed = static_cast<double>(peer.multiplies);
    std::printf("| %s | %s |", to_string(peer.level).c_str(), to_string(peer.b_type).c_str());
    print_cell(ours.instructions, peer.instructions, needed);
    print_cell(ours.mix.loads, peer.loads, needed);
    print_cell(ours.mix.multiplies, needed);
    print_cell(ours.tile_loads, needed);
    std::puts("");
  }
}

void print_quantized() {
  std::puts(
      "Quantized weights and a bf16 A: instructions for each 64 products, with quantize_a (and "
      "without).\n\n"
      "| isa | s4, M = 1 | s4, M = 96 | s8, M = 1 | s8, M = 96 |\n"
      "| --- | --- | --- | --- | --- |");
  for (const isa level : {isa::avx2, isa::avx2_vnni, isa::avx512_vnni, isa::amx}) {
    std::printf("| %s |", to_string(level).c_str());
    for (const data_type type : {data_type::s4, data_type::s8}) {
      for (const dim m : {dim{1}, counted_m}) {
        print_cell(work_of_quantized(m, type, true, level).instructions,
                   work_of_quantized(m, type, false, level).instructions,
                   static_cast<double>(m * counted_quantized_n * counted_k) / 64);
      }
    }
    std::puts("");
  }
}

}  // namespace
}  // namespace tilepack::test

int main() try {
  std::puts("Estimates from the simulator, not measurements. See docs/estimates.md.\n");
  tilepack::test::print_packing();
  std::puts("");
  tilepack::test::print_multiplying();
  std::puts("");
  tilepack::test::print_quantized();
} catch (const std::exception& error) {
  std::fprintf(stderr, "counts: %s\n", error.what());
  return 1;
}
