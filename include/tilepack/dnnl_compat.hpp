// A stand-in for dnnl::ukernel::transform. It needs oneDNN's headers, but not its library.
#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <oneapi/dnnl/dnnl_ukernel.hpp>
#include <string>
#include <tilepack/tilepack.hpp>

#ifndef DNNL_EXPERIMENTAL_UKERNEL
#error "tilepack/dnnl_compat.hpp needs a oneDNN that was built with ONEDNN_EXPERIMENTAL_UKERNEL"
#endif

namespace tilepack {
inline namespace v1 {
namespace dnnl_compat {

/// What is zeroed besides the rest of K's last group, which always is.
enum class padding {
  untouched,     ///< Nothing. A brgemm with the same K and N needs no more.
  zero_columns,  ///< The columns from N to the end of the last panel.
  zero_blocks,   ///< Those, and the rows up to a multiple of 16 groups, as `dnnl::reorder` does.
};

namespace detail {

// dnnl::error does not own its message, so that stays a literal, which survives a sliced copy.
class refusal : public dnnl::error {
 public:
  explicit refusal(const tilepack::error& cause)
      : dnnl::error(status_of(cause), "could not create a tilepack transform"), cause_(cause) {}

  const char* what() const noexcept override { return cause_.what(); }

 private:
  static dnnl_status_t status_of(const tilepack::error& cause) {
    if (cause.status() == tilepack::status::unsupported) return dnnl_unimplemented;
    if (cause.status() == tilepack::status::system_failure) return dnnl_out_of_memory;
    return dnnl_invalid_arguments;
  }

  tilepack::error cause_;
};

inline data_type type_of(dnnl::memory::data_type type, const std::string& name) {
  using theirs = dnnl::memory::data_type;
  if (type == theirs::f32) return data_type::f32;
  if (type == theirs::s32) return data_type::s32;
  if (type == theirs::f16) return data_type::f16;
  if (type == theirs::bf16) return data_type::bf16;
  if (type == theirs::s8) return data_type::s8;
  if (type == theirs::u8) return data_type::u8;
  if (type == theirs::f8_e4m3) return data_type::f8_e4m3;
  if (type == theirs::f8_e5m2) return data_type::f8_e5m2;
  if (type == theirs::e8m0) return data_type::f8_e8m0;
  throw error(type == theirs::undef ? status::invalid_argument : status::unsupported,
              name + " is oneDNN's type " + std::to_string(static_cast<int>(type)) +
                  "; use f32, s32, f16, bf16, s8, u8, f8_e4m3, f8_e5m2 or e8m0");
}

inline source_order order_of(dnnl::ukernel::pack_type type) {
  if (type == dnnl::ukernel::pack_type::no_trans) return source_order::k_by_n;
  if (type == dnnl::ukernel::pack_type::trans) return source_order::n_by_k;
  throw error(status::invalid_argument,
              "in_pack_type is " + std::to_string(static_cast<int>(type)) +
                  ", but the source must be plain; use no_trans or trans");
}

// A negative number must not pass for `automatic` or `at_run_time`.
inline dim at_least(dim least, dim value, const std::string& name) {
  if (value >= least) return value;
  throw error(status::invalid_argument, name + " is " + std::to_string(value) + ", but must be " +
                                            std::to_string(least) + " or more");
}

// oneDNN gives every panel room for whole blocks of 16 groups of K.
inline transform_desc with_blocks(transform_desc desc, padding fill) {
  desc.dst.k_align = dim{16} * 32 / element_bits(desc.dst.type);
  desc.dst.panel_stride = resolve(desc).panel_stride;
  if (fill != padding::zero_blocks) desc.dst.k_align = automatic;
  if (fill != padding::untouched) desc.dst.tail = column_tail::zero_filled;
  return desc;
}

}  // namespace detail

/// Packs B for oneDNN's brgemm, in panels of `out_ld` columns. Any `out_ld` and any N will do.
/// Copies share one kernel, which any number of threads may run. Every failure is a `dnnl::error`.
class transform {
 public:
  /// An empty object.
  transform() = default;

  /// oneDNN's constructor. `in_ld` is in elements, and `out_ld` is the columns of a panel. If
  /// `out_dt` differs from `in_dt`, it converts. With `allow_empty`, a failure gives an empty
  /// object and no exception.
  transform(dnnl::memory::dim k, dnnl::memory::dim n, dnnl::ukernel::pack_type in_pack_type,
            dnnl::memory::dim in_ld, dnnl::memory::dim out_ld, dnnl::memory::data_type in_dt,
            dnnl::memory::data_type out_dt, bool allow_empty = false)
      : transform(k, n, in_pack_type, in_ld, out_ld, in_dt, out_dt, padding::untouched,
                  allow_empty) {}

  /// The same, with a choice of zeros and of tilepack's options.
  transform(dnnl::memory::dim k, dnnl::memory::dim n, dnnl::ukernel::pack_type in_pack_type,
            dnnl::memory::dim in_ld, dnnl::memory::dim out_ld, dnnl::memory::data_type in_dt,
            dnnl::memory::data_type out_dt, padding fill, bool allow_empty = false,
            const options& opts = {}) {
    try {
      transform_desc desc;
      desc.k = detail::at_least(0, k, "K");
      desc.n = detail::at_least(0, n, "N");
      desc.src = {detail::type_of(in_dt, "in_dt"), detail::order_of(in_pack_type),
                  detail::at_least(0, in_ld, "in_ld")};
      desc.dst.type = detail::type_of(out_dt, "out_dt");
      desc.dst.panel_width = detail::at_least(1, out_ld, "out_ld");
      packer_ = std::make_shared<const tilepack::transform>(detail::with_blocks(desc, fill), opts);
    } catch (const error& cause) {
      if (!allow_empty) throw detail::refusal(cause);
    } catch (const std::bad_alloc&) {
      if (!allow_empty) throw dnnl::error(dnnl_out_of_memory, "not enough memory for a kernel");
    }
  }

  /// Throws if the object is empty. The constructor has already made the kernel.
  void generate() const { packer(); }

  /// Throws if the object is empty or a pointer is null. The buffers' sizes are trusted.
  void execute(const void* in, void* out) const {
    if (!in || !out) throw dnnl::error(dnnl_invalid_arguments, "in or out is a null pointer");
    packer().execute(in, out);
  }

  /// The last byte that `execute` writes, plus one.
  std::size_t required_bytes() const { return packer().required_bytes(); }

  /// The destination with its last row whole: the size to allocate for brgemm, which on some
  /// CPUs loads whole vectors of a row.
  std::size_t padded_bytes() const { return packer().padded_bytes(); }

  /// The last byte that `execute` reads, plus one.
  std::size_t source_bytes() const { return packer().source_bytes(); }

  /// The bytes from one panel to the next, whatever the padding.
  std::size_t panel_stride_bytes() const {
    const packed_layout& dst = packer().desc().dst;
    return static_cast<std::size_t>(dst.panel_stride * (element_bits(dst.type) / 8));
  }

  /// What does the work, for its descriptor, `selected_isa()`, windows and checked calls.
  const tilepack::transform& packer() const {
    if (!packer_) throw dnnl::error(dnnl_invalid_arguments, "the transform is empty");
    return *packer_;
  }

  /// False for an empty object, on which everything else but copying and comparing throws.
  explicit operator bool() const noexcept { return packer_ != nullptr; }

  /// As with oneDNN's handles, an object equals its copies alone, and empty ones are equal.
  bool operator==(const transform& other) const noexcept { return packer_ == other.packer_; }
  bool operator!=(const transform& other) const noexcept { return !(*this == other); }

 private:
  std::shared_ptr<const tilepack::transform> packer_;
};

}  // namespace dnnl_compat
}  // namespace v1
}  // namespace tilepack
