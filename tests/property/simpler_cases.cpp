#include "tests/property/simpler_cases.hpp"

#include <optional>

namespace tilepack::test {
namespace {

bool is_valid(const pack_case& call) try {
  transform(call.desc_to_create(), {isa::reference}).buffer_bytes(call.args(nullptr, nullptr));
  return true;
} catch (const error&) {
  return false;
}

// Tries other values in the fields of one case, and puts each back.
class simplifier {
 public:
  explicit simplifier(const pack_case& call) : call_(call) {}

  std::vector<pack_case> run() {
    transform_desc& desc = call_.desc;
    if (call_.window) {
      pack_case whole = call_;
      whole.window.reset();
      keep_if_valid(whole);
    }
    try_without_stages();
    try_value(call_.deferred, 0U);
    try_value(call_.misalignment_bytes, std::size_t{0});
    try_value(call_.stores, store_hint::by_size);
    try_value(desc.dst, packed_layout{desc.dst.type});
    for (dim* field :
         {&desc.src.ld, &desc.dst.k_block_stride, &desc.dst.panel_stride, &desc.dst.ld,
          &desc.dst.k_block, &desc.dst.k_align, &desc.dst.panel_width, &desc.dst.k_group}) {
      try_value(*field, automatic);
      try_smaller(*field);
    }
    if (call_.window) {
      matrix_window& window = *call_.window;
      for (dim* end : {&window.k_end, &window.n_end}) try_value(*end, automatic);
      for (dim* edge : {&window.k_begin, &window.k_end, &window.n_begin, &window.n_end}) {
        try_smaller(*edge);
      }
    }
    try_smaller(desc.k);
    try_smaller(desc.n);
    for (unsigned field = 1; field < defer_all; field *= 2) {
      try_value(call_.deferred, call_.deferred & ~field);
    }
    try_value(desc.dst.tail, column_tail::untouched);
    try_value(desc.src.order, source_order::k_by_n);
    return found_;
  }

 private:
  void try_simpler(block_values& values) {
    for (dim* field : {&values.ld, &values.k, &values.n}) try_value(*field, automatic);
    try_value(values.transposed, false);
  }

  void try_without_stages() {
    transform_desc& desc = call_.desc;
    try_value(call_.plain_is_window, false);
    try_value(desc.gather, index_type::none);
    try_value(desc.dst.sums_at, sums_place::own_array);
    try_value(desc.sums_factor, 1);
    try_value(desc.column_sums, false);
    for (std::optional<block_values>* values : {&desc.scales, &desc.zero_points}) {
      try_value(*values, {});
      if (*values) try_simpler(**values);
    }
    try_value(desc.src.type, desc.dst.type);
    try_value(desc.dst.column_interleave, dim{1});
    try_value(desc.src.nibbles, nibble_order::low_first);
    try_value(desc.dst.nibbles, nibble_order::low_first);
  }

  void keep_if_valid(const pack_case& call) {
    if (is_valid(call)) found_.push_back(call);
  }

  template <class T>
  void try_value(T& field, T value) {
    if (field == value) return;
    const T present = field;
    field = value;
    keep_if_valid(call_);
    field = present;
  }

  // Powers of two are among the steps because they keep a tail as it is.
  void try_smaller(dim& field) {
    for (dim step = field; step > 0; step /= 2) try_value(field, field - step);
    for (dim step = 2; step < field; step *= 2) try_value(field, field - step);
  }

  pack_case call_;
  std::vector<pack_case> found_;
};

}  // namespace

std::vector<pack_case> simpler_cases(const pack_case& call) { return simplifier(call).run(); }

}  // namespace tilepack::test
