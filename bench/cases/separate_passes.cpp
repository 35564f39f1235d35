#include "bench/cases/separate_passes.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <optional>
#include <tilepack/tilepack.hpp>
#include <utility>

#include "src/cli/measure/aligned_bytes.hpp"

namespace tilepack::bench {
namespace {

using pass = std::function<void(const operands&)>;

// Where a matrix is between two passes: in a buffer of its own, or else in the call's.
struct place {
  std::optional<aligned_bytes> own{};
  std::size_t dst_offset_bytes = 0;

  const void* read(const operands& at) const { return own ? own->data() : at.src; }
  void* written(const operands& at) const { return own ? own->data() : at.dst + dst_offset_bytes; }
};

place buffer_of(std::size_t bytes) { return {aligned_bytes(bytes)}; }

pass transform_pass(const transform_desc& desc, transform_args args, const place& from,
                    const place& to) {
  const transform kernel(desc);
  if (!desc.scales && desc.gather == index_type::none)
    return [=](const operands& at) { kernel.execute(from.read(at), to.written(at)); };
  if (!desc.scales) args.scales = nullptr;
  if (desc.gather == index_type::none) args.indices = nullptr;
  return [=](const operands& at) mutable {
    args.src = from.read(at);
    args.dst = to.written(at);
    kernel.execute(args);
  };
}

// Copies the stored rows as they lie: groups of 1 in one panel.
transform_desc row_copy(const transform_desc& desc, data_type to) {
  return {stored_rows(desc), row_length(desc), {desc.src.type}, {.type = to, .k_group = 1}};
}

std::size_t offset_bytes(const transform_desc& desc, dim k, dim n) {
  return bytes_of(element_offset(desc, k, n), desc.dst.type);
}

// Builds the passes of one order, each on what the one before left.
class pass_chain {
 public:
  explicit pass_chain(const stage_call& call)
      : call_(call), whole_(call.row().desc), args_(call.args()), rest_(whole_) {
    rest_.dst = resolve(whole_);
    rest_.column_sums = false;
    rest_.sums_factor = 1;
    rest_.sums_at = rest_.dst.sums_at = sums_place::own_array;
  }

  void gather() {
    transform_desc copy = row_copy(rest_, rest_.src.type);
    copy.gather = std::exchange(rest_.gather, index_type::none);
    add("gather", copy, buffer_of(transform::required_bytes(copy)));
    if (rest_.scales) gather_scales();
  }

  void convert_plain() {
    transform_desc copy = row_copy(rest_, rest_.dst.type);
    copy.scales = std::exchange(rest_.scales, std::nullopt);
    if (copy.scales && rest_.src.order == source_order::n_by_k)
      std::swap(copy.scales->k, copy.scales->n);
    add("convert", copy, buffer_of(transform::required_bytes(copy)));
    rest_.src.type = rest_.dst.type;
  }

  void pack_unconverted() {
    transform_desc move = rest_;
    move.dst.type = move.src.type;
    move.scales.reset();
    add("pack", move, buffer_of(transform::required_bytes(move)));
    rest_.kind = transform_kind::convert_packed;
  }

  void write_destination() {
    add(rest_.kind == transform_kind::pack ? "pack" : "convert", rest_,
        {.dst_offset_bytes = offset_bytes(whole_, 0, 0)});
  }

  // Whether the matrix at hand is plain and has the values to sum, and its sums are one run.
  bool can_sum_plain() const {
    return rest_.kind == transform_kind::pack && rest_.src.type == rest_.dst.type &&
           whole_.dst.sums_at != sums_place::after_each_panel;
  }

  void sum_plain() {
    const matmul kernel({1, whole_.n, whole_.k, data_type::u8, rest_.src, data_type::s32});
    add("sum", [kernel, a = factors(), scratch = aligned_bytes(kernel.scratch_bytes()), b = last_,
                c = sums_offset_bytes(0)](const operands& at) {
      kernel.execute(a.data(), b.read(at), at.dst + c, scratch.data());
    });
  }

  // A gemm knows neither blocks of K nor sums between panels, so it takes them one by one.
  void sum_packed() {
    const packed_layout& layout = rest_.dst;
    const dim rows = layout.k_block == automatic ? whole_.k : layout.k_block;
    const dim columns =
        whole_.dst.sums_at == sums_place::after_each_panel ? layout.panel_width : whole_.n;
    const aligned_bytes a = factors();
    for (dim k = 0; k < whole_.k; k += rows) {
      const dim stride =
          element_offset(whole_, k, layout.panel_width) - element_offset(whole_, k, 0);
      const gemm kernel({.m = 1,
                         .n = columns,
                         .k = std::min(rows, whole_.k - k),
                         .a_type = data_type::u8,
                         .b = {layout.type, layout.k_group, layout.panel_width, layout.ld, stride},
                         .c_type = data_type::s32,
                         .accumulate = k != 0});
      const aligned_bytes scratch(kernel.scratch_bytes());
      for (dim n = 0; n < whole_.n; n += columns)
        passes_.emplace_back([kernel, a, scratch, b = offset_bytes(whole_, k, n),
                              c = sums_offset_bytes(n)](const operands& at) {
          kernel.execute(a.data(), at.dst + b, at.dst + c, scratch.data());
        });
    }
    name_ += ", sum";
  }

  pass_order finished() const {
    return {name_, make_packer([passes = passes_, scales = scales_](const operands& at) {
              for (const pass& run : passes) run(at);
            })};
  }

 private:
  void add(const char* name, pass run) {
    name_.append(name_.empty() ? "" : ", ").append(name);
    passes_.push_back(std::move(run));
  }

  void add(const char* name, const transform_desc& desc, const place& to) {
    add(name, transform_pass(desc, args_, last_, to));
    last_ = to;
  }

  // A scale for each source row moves with its row. That is not timed, in the passes' favour.
  void gather_scales() {
    transform_desc copy{stored_rows(whole_), 1, {data_type::f32}, {data_type::f32}};
    copy.gather = whole_.gather;
    scales_ = aligned_bytes(transform::required_bytes(copy));
    transform_args args = args_;
    args.src = std::exchange(args.scales, nullptr);
    args.dst = scales_.data();
    reference::pack(copy, args);
    args_.scales = scales_.data();
  }

  // The one row of A whose product with B is the sums.
  aligned_bytes factors() const {
    const aligned_bytes row(static_cast<std::size_t>(whole_.k));
    std::memset(row.data(), whole_.sums_factor, static_cast<std::size_t>(whole_.k));
    return row;
  }

  // Of a column that begins a run of sums.
  std::size_t sums_offset_bytes(dim n) const {
    if (whole_.dst.sums_at == sums_place::own_array) return call_.sums_offset_bytes();
    if (whole_.dst.sums_at == sums_place::before_data) return 0;
    return offset_bytes(whole_, 0, n) + bytes_of(rest_.dst.panel_stride, rest_.dst.type) -
           bytes_of(rest_.dst.panel_width, data_type::s32);
  }

  const stage_call& call_;
  const transform_desc& whole_;
  transform_args args_;
  transform_desc rest_;  // From the matrix at `last_` to the destination, without sums.
  place last_;
  aligned_bytes scales_{0};
  std::string name_;
  std::vector<pass> passes_;
};

std::optional<pass_order> in_order(const stage_call& call, bool converts_last, bool sums_first) {
  const stage& row = call.row();
  if ((converts_last && !row.converts()) || (sums_first && !row.desc.column_sums)) return {};
  pass_chain chain(call);
  if (row.gathers()) chain.gather();
  if (converts_last)
    chain.pack_unconverted();
  else if (row.converts())
    chain.convert_plain();
  if (sums_first) {
    if (!chain.can_sum_plain()) return {};
    chain.sum_plain();
  }
  chain.write_destination();
  if (row.desc.column_sums && !sums_first) chain.sum_packed();
  return chain.finished();
}

}  // namespace

std::vector<pass_order> separate_passes(const stage_call& call) {
  std::vector<pass_order> orders;
  for (const bool converts_last : {false, true})
    for (const bool sums_first : {false, true})
      if (auto order = in_order(call, converts_last, sums_first))
        orders.push_back(std::move(*order));
  return orders;
}

}  // namespace tilepack::bench
