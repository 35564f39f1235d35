#include "tests/support/pack_case.hpp"

#include <utility>

namespace tilepack::test {
namespace {

// Splits the case's descriptor into what the constructor and what the call is given.
std::pair<transform_desc, run_time_shape> split(const pack_case& call) {
  transform_desc desc = call.desc;
  run_time_shape shape;
  const auto defer = [&](deferred_field which, dim& field, dim& given) {
    if ((call.deferred & which) != 0) given = std::exchange(field, at_run_time);
  };
  defer(defer_k, desc.k, shape.k);
  defer(defer_n, desc.n, shape.n);
  defer(defer_src_ld, desc.src.ld, shape.src_ld);
  defer(defer_dst_ld, desc.dst.ld, shape.dst_ld);
  defer(defer_panel_stride, desc.dst.panel_stride, shape.panel_stride);
  return {desc, shape};
}

}  // namespace

transform_desc pack_case::desc_to_create() const { return split(*this).first; }

transform_args pack_case::args(const void* src, void* dst) const {
  transform_args made{src, dst, split(*this).second, window.value_or(matrix_window{})};
  made.source_rows = source_rows;
  made.plain_is_window = plain_is_window;
  made.stores = stores;
  return made;
}

bool pack_case::is_accepted() const try {
  transform(desc_to_create(), {isa::reference}).padded_bytes(args(nullptr, nullptr));
  return true;
} catch (const error&) {
  return false;
}

bool pack_case::needs_only_pointers() const {
  return deferred == 0 && stores == store_hint::by_size && !window && !plain_is_window &&
         !has_sums_array() && !desc.scales && !desc.zero_points && desc.gather == index_type::none;
}

std::ostream& operator<<(std::ostream& out, const pack_case& call) {
  out << call.desc << "; deferred " << call.deferred << "; misaligned by "
      << call.misalignment_bytes;
  if (call.window) {
    out << "; rows " << call.window->k_begin << " to " << call.window->k_end << ", columns "
        << call.window->n_begin << " to " << call.window->n_end;
  }
  if (call.plain_is_window) out << "; plain_is_window";
  if (call.source_rows != automatic) out << "; source_rows " << call.source_rows;
  if (call.stores != store_hint::by_size) out << "; stores " << static_cast<unsigned>(call.stores);
  if (call.data_seed != 0) out << "; data_seed " << call.data_seed;
  return out;
}

}  // namespace tilepack::test
