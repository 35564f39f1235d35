#include "bench/peak.hpp"

#include <xbyak/xbyak.h>

#include <memory>

namespace tilepack::bench {
namespace {

constexpr int trips = 4096;

class peak_code : public Xbyak::CodeGenerator {
 public:
  peak_code(data_type type, isa level) : type_(type), level_(level) {
    if (level == isa::amx)
      emit_tile_loop();
    else
      emit_vector_loop();
  }

  double operations() const { return 2.0 * trips * products_per_trip_; }

 private:
  template <class Body>
  void emit_loop(Body body) {
    mov(eax, trips);
    align(32);
    const Xbyak::Label again = L();
    body();
    dec(eax);
    jnz(again);
  }

  // Returns how many products it adds to each 32-bit lane.
  int emit_dot(const Xbyak::Xmm& sum, const Xbyak::Xmm& factor, const Xbyak::Xmm& spare) {
    if (type_ == data_type::bf16 && level_ == isa::avx512_bf16) {
      vdpbf16ps(sum, factor, factor);
      return 2;
    }
    if (element_bits(type_) != 8) {
      vfmadd231ps(sum, factor, factor);
      return 1;
    }
    if (level_ == isa::avx2 || level_ == isa::avx512) {
      vpmaddwd(spare, factor, factor);
      vpaddd(sum, sum, spare);
      return 2;
    }
    vpdpbusd(sum, factor, factor, sum.isZMM() ? Xbyak::EvexEncoding : Xbyak::VexEncoding);
    return 4;
  }

  void emit_vector_loop() {
    const bool wide = level_ >= isa::avx512;
    const auto vector = [wide](int index) -> Xbyak::Xmm {
      if (wide) return Xbyak::Zmm(index);
      return Xbyak::Ymm(index);
    };
    constexpr int sums = 14;  // Enough to hide the latency on two ports.
    vzeroall();
    emit_loop([&] {
      for (int i = 0; i < 4 * sums; ++i)
        products_per_trip_ +=
            (wide ? 16 : 8) * emit_dot(vector(i % sums), vector(sums), vector(sums + 1));
    });
    vzeroupper();
    ret();
  }

  // Loading the configuration also zeroes the tiles.
  void emit_tile_loop() {
    Xbyak::Label configuration;
    ldtilecfg(ptr[rip + configuration]);
    emit_loop([&] {
      constexpr int sums = 4;
      for (int i = 0; i < sums; ++i) {
        const Xbyak::Tmm a(sums + i / 2);
        const Xbyak::Tmm b(sums + 2 + i % 2);
        if (type_ == data_type::bf16)
          tdpbf16ps(Xbyak::Tmm(i), a, b);
        else
          tdpbusd(Xbyak::Tmm(i), a, b);
        products_per_trip_ += 16 * 16 * (512 / element_bits(type_));
      }
    });
    tilerelease();
    ret();

    // Palette 1, with eight tiles of 16 rows of 64 bytes.
    align(64);
    L(configuration);
    for (int i = 0; i < 16; ++i) db(i == 0 ? 1 : 0);
    for (int tile = 0; tile < 16; ++tile) dw(tile < 8 ? 64 : 0);
    for (int tile = 0; tile < 16; ++tile) db(tile < 8 ? 16 : 0);
  }

  data_type type_;
  isa level_;
  int products_per_trip_ = 0;
};

}  // namespace

std::optional<peak_loop> make_peak_loop(data_type type, isa level) {
  if (level == isa::reference) return {};
  const auto code = std::make_shared<peak_code>(type, level);
  return peak_loop{[code] { code->getCode<void (*)()>()(); }, code->operations()};
}

}  // namespace tilepack::bench
