#include <cstring>
#include <optional>
#include <vector>

#include "tests/support/check_sparse.hpp"
#include "tests/support/formula.hpp"
#include "tests/support/only_named.hpp"
#include "tests/support/sparse_buffer.hpp"
#include "tests/support/sparse_elements.hpp"

namespace tilepack::test {
namespace {

// The formulas would draw an index for every row, and there may be billions.
pack_case without_gather(pack_case call) {
  call.desc.gather = index_type::none;
  return call;
}

class sparse_pack {
 public:
  sparse_pack(const pack_case& call, isa level)
      : call_(call),
        desc_(call.desc),
        level_(level),
        formula_(without_gather(call)),
        window_(formula_.window),
        packer_(call.desc_to_create(), {level}),
        sizes_(packer_.buffer_bytes(call.args(nullptr, nullptr))) {}

  sparse_verdict check() {
    if (packer_.selected_isa() != level_) return {"ran as " + to_string(packer_.selected_isa())};
    write_indices();
    if (desc_.kind == transform_kind::unpack) {
      prepare_unpacking();
    } else {
      prepare_packing();
    }
    transform_args args = call_.args(src_.data(), dst_.data());
    if (call_.has_sums_array()) args.column_sums = reinterpret_cast<std::int32_t*>(sums_.data());
    if (desc_.scales) args.scales = scales_.data();
    if (desc_.zero_points) args.zero_points = zero_points_.data();
    if (desc_.gather != index_type::none) args.indices = indices_.data();
    sparse_verdict verdict = verdict_of_calls(level_, [&] {
      call_.needs_only_pointers() ? packer_.execute(args.src, args.dst) : packer_.execute(args);
    });
    if (verdict.fault.empty()) verdict.fault = written_.first_fault();
    if (verdict.fault.empty()) verdict.fault = sum_bytes_.first_fault();
    return verdict;
  }

 private:
  dim first_row() const { return formula_.stored_row({window_.k_begin, window_.n_begin}); }
  dim end_row() const { return formula_.stored_row({window_.k_end, window_.n_end}); }
  dim index_of(dim row) const {
    return call_.source_rows - 1 -
           (row - first_row()) * (call_.source_rows / (end_row() - first_row()));
  }
  position in_buffer(position at) const {
    if (desc_.gather == index_type::none) return at;
    return formula_.rows_are_k() ? position{index_of(at.k), at.n} : position{at.k, index_of(at.n)};
  }

  void write_indices() const {
    if (desc_.gather == index_type::none) return;
    const dim width = desc_.gather == index_type::s32 ? 4 : 8;
    for (dim row = first_row(); row < end_row(); ++row) {
      const dim index = index_of(row);
      std::memcpy(indices_.data() + row * width, &index, static_cast<std::size_t>(width));
    }
  }

  void prepare_unpacking() {
    each_element(window_, [&](position at, dim /*number*/) {
      const dim offset = formula_.packed.offset(at.k, at.n);
      const std::uint32_t value = element_for(offset, desc_.dst.type);
      src_.as(desc_.dst.type, desc_.dst.nibbles).set(offset, value);
      written_.add(formula_.plain_offset(in_buffer(at)), value);
    });
  }

  // The window alone, with a scale and a zero point for each element.
  transform_desc dense_desc() const {
    transform_desc dense{window_.k_end - window_.k_begin,
                         window_.n_end - window_.n_begin,
                         {desc_.src.type},
                         {desc_.dst.type},
                         desc_.column_sums,
                         desc_.sums_factor};
    if (desc_.scales) dense.scales = block_values{desc_.scales->type, 1, 1};
    if (desc_.zero_points) dense.zero_points = block_values{desc_.zero_points->type, 1, 1};
    return dense;
  }

  dense_matrix share_values(const std::optional<block_values>& values, const sparse_buffer& array,
                            dim elements, dim salt) const {
    if (!values) return {0, data_type::u8};
    dense_matrix dense(elements, values->type);
    each_element(window_, [&](position at, dim number) {
      dense.share(number, array.as(values->type), formula_.value_offset(*values, in_buffer(at)),
                  salt);
    });
    return dense;
  }

  void prepare_packing() {
    const transform_desc dense = dense_desc();
    dense_matrix source(dense.k * dense.n, desc_.src.type);
    const element_view elements = src_.as(desc_.src.type, desc_.src.nibbles);
    each_element(window_, [&](position at, dim number) {
      source.share(number, elements,
                   desc_.kind == transform_kind::pack ? formula_.plain_offset(in_buffer(at))
                                                      : formula_.packed.offset(at.k, at.n));
    });
    dense_matrix scales = share_values(desc_.scales, scales_, dense.k * dense.n, 1000);
    dense_matrix zeros = share_values(desc_.zero_points, zero_points_, dense.k * dense.n, 2000);

    const packed_formula places(dense);
    dense_matrix packed(places.padded_k * dense.n, desc_.dst.type);
    std::vector<std::int32_t> sums(static_cast<std::size_t>(dense.n));
    reference::pack(
        dense,
        only_named(
            dense,
            {source.data(), packed.data(), {}, {}, sums.data(), scales.data(), zeros.data()}));

    const element_view results = packed.view();
    each_element(formula_.padded_window(), [&](position at, dim /*number*/) {
      const bool is_padding = at.k >= window_.k_end || at.n >= window_.n_end;
      written_.add(
          formula_.packed.offset(at.k, at.n),
          is_padding ? 0
                     : results.get(places.offset(at.k - window_.k_begin, at.n - window_.n_begin)));
    });
    if (desc_.column_sums) expect_sums(sums);
  }

  // A window that does not start at row 0 adds to what is there.
  void expect_sums(const std::vector<std::int32_t>& sums) {
    dim n = window_.n_begin;
    for (const std::int32_t sum : sums) {
      const dim first = formula_.packed.sum_offset_bytes(n++);
      for (dim byte = 0; byte < 4; ++byte) {
        sum_bytes_.add(first + byte, static_cast<std::uint8_t>(sum >> (8 * byte)),
                       window_.k_begin == 0 ? 0xA5 : 0);
      }
    }
  }

  nibble_order nibbles_written() const {
    return desc_.kind == transform_kind::unpack ? desc_.src.nibbles : desc_.dst.nibbles;
  }

  const pack_case& call_;
  const transform_desc& desc_;
  isa level_;
  call_formula formula_;
  matrix_window window_;
  transform packer_;
  transform_bytes sizes_;
  sparse_buffer src_{sizes_.src};
  sparse_buffer dst_{sizes_.dst};
  sparse_buffer sums_{sizes_.column_sums};
  sparse_buffer scales_{sizes_.scales};
  sparse_buffer zero_points_{sizes_.zero_points};
  sparse_buffer indices_{sizes_.indices};
  expected_elements written_{"dst", dst_.as(desc_.dst.type, nibbles_written()), desc_.dst.type};
  expected_elements sum_bytes_{"the sums' bytes",
                               (formula_.sums_lie_in_dst() ? dst_ : sums_).as(data_type::u8),
                               data_type::u8};
};

}  // namespace

sparse_verdict check_sparse(const pack_case& call, isa level) {
  return with_the_case<sparse_pack>(call, level);
}

}  // namespace tilepack::test
