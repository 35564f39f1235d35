#include "tests/support/check_sparse.hpp"

#include <cstring>
#include <functional>
#include <optional>
#include <sstream>
#include <utility>
#include <vector>

#include "tests/support/formula.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/sparse_buffer.hpp"

namespace tilepack::test {
namespace {

// What a call must write. Each place is first given the opposite, so that a missing store shows.
class expected_elements {
 public:
  expected_elements(const char* buffer, element_view elements, data_type type)
      : buffer_(buffer), elements_(elements), mask_(~0U >> (32 - element_bits(type))) {}

  void add(dim offset, std::uint32_t value) { add(offset, value, ~value & mask_); }
  void add(dim offset, std::uint32_t value, std::uint32_t before) {
    elements_.set(offset, before);
    wanted_.emplace_back(offset, value);
  }

  std::string first_fault() const {
    for (const auto& [offset, value] : wanted_) {
      if (elements_.get(offset) == value) continue;
      return "element " + std::to_string(offset) + " of " + buffer_ + " is " +
             std::to_string(elements_.get(offset)) + ", not " + std::to_string(value);
    }
    return "";
  }

 private:
  const char* buffer_;
  element_view elements_;
  std::uint32_t mask_;
  std::vector<std::pair<dim, std::uint32_t>> wanted_;
};

// A small matrix, row after row.
class dense_matrix {
 public:
  dense_matrix(dim elements, data_type type) : bytes_(bytes_for(elements, type)), type_(type) {}

  std::uint8_t* data() { return bytes_.data(); }
  element_view view() { return {data(), type_}; }

  // Gives element `number` and the one at `offset` of `sparse` the same value.
  void share(dim number, element_view sparse, dim offset, dim salt = 0) {
    const std::uint32_t value = element_for(offset + salt, type_);
    view().set(number, value);
    sparse.set(offset, value);
  }

 private:
  std::vector<std::uint8_t> bytes_;
  data_type type_;
};

sparse_verdict run(isa level, const std::function<void()>& calls) {
  const auto seen = run_on_machine(level, calls);
  return seen ? sparse_verdict{seen->fault, seen->streaming_stores} : sparse_verdict{};
}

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
    args.column_sums = reinterpret_cast<std::int32_t*>(sums_.data());
    args.scales = scales_.data();
    args.zero_points = zero_points_.data();
    args.indices = indices_.data();
    sparse_verdict verdict = run(level_, [&] {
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
        dense, {source.data(), packed.data(), {}, {}, sums.data(), scales.data(), zeros.data()});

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

// An operand of the output stage, whole and for the range's columns alone.
struct column_operand {
  column_operand(std::size_t bytes, data_type type, const gemm_range& range, dim salt)
      : sparse(bytes), dense(range.n_end - range.n_begin, type) {
    if (bytes == 0) return;
    for (dim n = range.n_begin; n < range.n_end; ++n) {
      dense.share(n - range.n_begin, sparse.as(type), bytes == sizeof(float) ? 0 : n, salt);
    }
  }

  sparse_buffer sparse;
  dense_matrix dense;
};

class sparse_product {
 public:
  sparse_product(const product_case& call, isa ceiling)
      : call_(call),
        desc_(call.desc),
        ceiling_(ceiling),
        range_{call.range.m_begin, or_default(call.range.m_end, desc_.m), call.range.n_begin,
               or_default(call.range.n_end, desc_.n)},
        product_(create_with_shape(call, {ceiling}, args_.shape)),
        sizes_(product_.sizes(args_)) {}

  sparse_verdict check() {
    if (product_.selected_isa() != expected_isa(desc_.a_type, ceiling_)) {
      return {"ran as " + to_string(product_.selected_isa())};
    }
    expect_c();
    std::vector<char> scratch(product_.scratch_bytes());
    args_ = {a_.data(), b_.data(), c_.data(), scratch.data(), args_.shape, call_.range};
    args_.output = operands([](column_operand& operand) { return operand.sparse.data(); });
    sparse_verdict verdict = run(ceiling_, [&] { product_.execute(args_); });
    if (verdict.fault.empty()) verdict.fault = written_.first_fault();
    return verdict;
  }

 private:
  dim rows() const { return range_.m_end - range_.m_begin; }
  dim columns() const { return range_.n_end - range_.n_begin; }

  template <class Array>
  output_operands operands(Array array_of) {
    static constexpr std::int32_t multiplier = 0x5A000000;
    static constexpr std::int32_t shift = 10;
    return {.a_zero_point = 3,
            .column_sums = reinterpret_cast<const std::int32_t*>(array_of(column_sums_)),
            .b_zero_points = reinterpret_cast<const std::int32_t*>(array_of(b_zero_points_)),
            .bias = array_of(bias_),
            .multipliers = &multiplier,
            .shifts = &shift,
            .scales = reinterpret_cast<const float*>(array_of(scales_))};
  }

  dense_matrix share_a() const {
    dense_matrix a(rows() * desc_.k, desc_.a_type);
    each_element({range_.m_begin, range_.m_end, 0, desc_.k}, [&](position at, dim number) {
      a.share(number, a_.as(desc_.a_type), at.k * or_default(desc_.lda, desc_.k) + at.n);
    });
    return a;
  }

  // The padding of a packed B is zero already.
  dense_matrix share_b() const {
    const call_formula places({call_.b_desc()});
    const packed_formula dense_places({desc_.k, columns(), {desc_.b.type}, {desc_.b.type}});
    dense_matrix b(dense_places.padded_k * columns(), desc_.b.type);
    each_element({0, desc_.k, range_.n_begin, range_.n_end}, [&](position at, dim number) {
      if (call_.plain_b) return b.share(number, b_.as(desc_.b.type), places.plain_offset(at), 1000);
      b.share(dense_places.offset(at.k, at.n - range_.n_begin), b_.as(desc_.b.type),
              places.packed.offset(at.k, at.n), 1000);
    });
    return b;
  }

  void expect_c() {
    const matrix_window owned{range_.m_begin, range_.m_end, range_.n_begin, range_.n_end};
    dense_matrix a = share_a();
    dense_matrix b = share_b();
    dense_matrix c(rows() * columns(), desc_.c_type);
    const auto old_c = [&](dim number) { return element_for(number, desc_.c_type); };
    each_element(owned, [&](position /*at*/, dim number) { c.view().set(number, old_c(number)); });

    gemm_desc dense = desc_;
    dense.m = rows();
    dense.n = columns();
    dense.b = {desc_.b.type};
    dense.lda = dense.ldc = automatic;
    gemm_args args{a.data(), b.data(), c.data()};
    args.output = operands([](column_operand& operand) { return operand.dense.data(); });
    if (call_.plain_b) {
      reference::multiply(as_matmul(dense, {desc_.b.type}), args);
    } else {
      reference::multiply(dense, args);
    }
    each_element(owned, [&](position at, dim number) {
      written_.add(at.k * or_default(desc_.ldc, desc_.n) + at.n, c.view().get(number),
                   old_c(number));
    });
  }

  const product_case& call_;
  const gemm_desc& desc_;
  isa ceiling_;
  gemm_range range_;
  gemm_args args_;
  multiplication product_;
  gemm_sizes sizes_;
  sparse_buffer a_{sizes_.a_bytes};
  sparse_buffer b_{sizes_.b_bytes};
  sparse_buffer c_{sizes_.c_bytes};
  column_operand column_sums_{sizes_.column_sums_bytes, data_type::s32, range_, 2000};
  column_operand b_zero_points_{sizes_.b_zero_points_bytes, data_type::s32, range_, 3000};
  column_operand bias_{sizes_.bias_bytes,
                       desc_.output.bias == bias_type::f32 ? data_type::f32 : data_type::s32,
                       range_, 4000};
  column_operand scales_{sizes_.scales_bytes, data_type::f32, range_, 5000};
  expected_elements written_{"C", c_.as(desc_.c_type), desc_.c_type};
};

template <class Check, class Case>
sparse_verdict with_the_case(const Case& call, isa level) {
  sparse_verdict verdict;
  try {
    verdict = Check(call, level).check();
  } catch (const error& refusal) {
    verdict.fault = std::string("refused: ") + refusal.what();
  }
  if (verdict.fault.empty()) return verdict;
  std::ostringstream report;
  report << verdict.fault << "\n  on " << level << ": " << call;
  return {report.str()};
}

}  // namespace

sparse_verdict check_sparse(const pack_case& call, isa level) {
  return with_the_case<sparse_pack>(call, level);
}

sparse_verdict check_sparse(const product_case& call, isa ceiling) {
  return with_the_case<sparse_product>(call, ceiling);
}

}  // namespace tilepack::test
