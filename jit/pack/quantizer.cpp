// Each group is read twice, and only the first time from memory:
//
//     word_reader -> extremes_stage -> choose_scales
//     word_reader -> decoder -> times the reciprocal -> encode -> store
#include "jit/pack/quantizer.hpp"

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>

#include "jit/emit/decoder.hpp"
#include "jit/emit/encoder.hpp"
#include "jit/pack/scale_finder.hpp"
#include "jit/pack/word_reader.hpp"
#include "src/core/cache_lines.hpp"

namespace tilepack::jit {
namespace {

using packing::quantize_call;

class quantizer_generator {
 public:
  explicit quantizer_generator(const packing::quantizer_key& key)
      : key_(key),
        form_{.type = key.source, .lines_are_columns = key.order == source_order::n_by_k},
        step_rows_(to_int32(8 * cache_line_bytes / form_.bits())),
        backend_(make_backend(function_, key.target)),
        columns_(function_, *backend_, key.columns),
        source_stride_(field(offsetof(quantize_call, source_stride))) {}

  std::vector<std::uint8_t> run() {
    assembler& code = function_.code();
    const general_register groups_left = field(offsetof(quantize_call, groups));
    const general_register scales = field(offsetof(quantize_call, scales));
    const general_register zero_points = field(offsetof(quantize_call, zero_points));
    const Xbyak::Label next_group = code.L();
    pack_group(choose_scales(columns_, key_, measure_group(), scales, zero_points));
    code.add(function::argument(0), call_field(offsetof(quantize_call, source_step)));
    code.add(function::argument(1), call_field(offsetof(quantize_call, packed_step)));
    code.add(scales, call_field(offsetof(quantize_call, scales_step)));
    code.add(zero_points, call_field(offsetof(quantize_call, zero_points_step)));
    code.dec(groups_left);
    code.jnz(next_group);
    return function_.finish();
  }

 private:
  general_register field(std::size_t offset_bytes) {
    general_register loaded = function_.new_general();
    function_.code().mov(loaded, call_field(offset_bytes));
    return loaded;
  }

  // A cache line of each stored row of a step. Into L2: in L1 they would often share one set.
  void prefetch_ahead(const Xbyak::Reg64& step) {
    const general_register start = field(offsetof(quantize_call, prefetch_distance));
    function_.code().add(start, step);
    const cursor ahead(function_, start);
    line_addresses rows(function_, ahead, value::in_register(source_stride_));
    for (int row = 0; row < (form_.lines_are_columns ? columns_.most() : step_rows_); ++row) {
      function_.code().prefetcht1(function_.code().ptr[rows.at(row)]);
    }
  }

  // A loop down a group, in which `take` gets each word of a step.
  template <class Take>
  void for_each_word(bool may_give_halves, bool prefetches, Take take) {
    assembler& code = function_.code();
    const general_register rows_left = field(offsetof(quantize_call, rows));
    const general_register start = function_.new_general();
    code.mov(start, function::argument(0));
    cursor position(function_, start);
    const value stride = value::in_register(source_stride_);
    walked_buffers buffers;
    buffers[packing::role::source] = {form_, &position, stride, 0, 0};

    const Xbyak::Label next_step = code.L();
    if (prefetches) prefetch_ahead(start);
    tile_buffer source(function_, buffers, packing::role::source);
    word_reader reader(columns_, source);
    for (int row = 0; row < step_rows_;) {
      for (word& loaded : reader.read(row, step_rows_ - row, may_give_halves)) {
        row += loaded.rows;
        take(word(std::move(loaded)));
      }
    }
    position.advance(form_.lines_are_columns ? value(form_.units(1)) : stride, step_rows_);
    position.settle(0);
    code.sub(rows_left, immediate(step_rows_));
    code.jnz(next_step);
  }

  extremes_stage::reach measure_group() {
    const Xbyak::Reg64 call = function::argument(2);
    extremes_stage extremes(columns_, key_.source, call + offsetof(quantize_call, known));
    for_each_word(false, false, [&](const word& next) { extremes.include(next); });
    extremes.store(call + offsetof(quantize_call, reached));
    return extremes.finish();
  }

  void pack_group(const group_factors& factors) {
    constexpr std::size_t rows_encoded_together = 4;
    const general_register to = function_.new_general();
    function_.code().mov(to, function::argument(1));
    std::optional<vector_list> batch(std::in_place);
    for_each_word(decodes_as_f16(key_.source), true, [&](const word& next) {
      decoder rows(columns_, key_.source, next, false);
      for (int row = 0; row < next.rows; ++row) {
        scale(columns_.all(batch->emplace_back(rows.next_row())), factors);
      }
      if (batch->size() < rows_encoded_together) return;
      write(std::move(*batch), next.first_row + next.rows, to);
      batch.emplace();
    });
  }

  void scale(const Xbyak::Xmm& x, const group_factors& factors) {
    function_.code().vmulps(x, x, columns_.all(factors.reciprocal));
    if (!factors.zero_point) return;
    backend_->round_floats(x);
    function_.code().vaddps(x, x, columns_.all(*factors.zero_point));
  }

  // Stores each word of elements as it fills, and moves `to` on.
  void write(vector_list rows, int end_row, const Xbyak::Reg64& to) {
    const data_type_row& type = row_of(key_.elements);
    if (type.bits == 8 && !type.is_integer()) make_nans_plain(columns_, rows);
    const int first_row = end_row - static_cast<int>(rows.size());
    for (word& part : encode(columns_, key_.elements, std::move(rows), first_row,
                             {.plain_nans = true, .are_scaled = true})) {
      if (filling_) {
        columns_.merge(*filling_, part.bits);
      } else {
        filling_.emplace(std::move(part.bits));
      }
      if ((part.first_row + part.rows) * type.bits % word_bits != 0) continue;
      backend_->store(to, *filling_, backend_->leading(columns_.count(), word_bytes));
      function_.code().add(to, call_field(offsetof(quantize_call, packed_stride)));
      filling_.reset();
    }
  }

  const packing::quantizer_key& key_;
  packing::buffer_form form_;
  int step_rows_;  // a cache line of a column
  function function_;
  std::unique_ptr<vector_backend> backend_;
  tile_columns columns_;
  general_register source_stride_;
  std::optional<vector_register> filling_;  // a word of elements that still lacks rows
};

}  // namespace

std::vector<std::uint8_t> generate(const packing::quantizer_key& key) {
  // On the heap: the code buffer is too large for the small stacks of some thread pools.
  return std::make_unique<quantizer_generator>(key)->run();
}

}  // namespace tilepack::jit
