// Cuts a tensor into pieces that are packed as small matrices of their own, and says where the
// bytes of each lie in the files. So memory stays bounded, and threads need not take turns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <tilepack/descriptor.hpp>
#include <vector>

#include "src/file/open_file.hpp"
#include "src/file/packed_record.hpp"

namespace tilepack::file {

using buffer = std::vector<std::byte>;

inline dim steps_over(dim extent, dim step) { return (extent - 1) / step + 1; }

/// The least scale group that covers `k` rows.
inline dim whole_column(dim k) { return steps_over(k, 32) * 32; }

/// `k` rows and `n` columns of one of a tensor's matrices.
struct piece {
  dim matrix;
  dim k_begin;
  dim n_begin;
  dim k;
  dim n;
};

/// Where the bytes of a piece's buffer lie in its tensor.
struct placement {
  struct run {
    std::uint64_t buffer_offset;
    std::uint64_t tensor_offset;
    std::uint64_t bytes;
  };
  void add(dim buffer_offset, dim tensor_offset, dim bytes);

  /// Bytes of the buffer that lie nowhere become zero.
  void read(const file_range& tensor, buffer& into) const;
  void write(const buffer& from, const file_range& tensor) const;

  std::size_t buffer_bytes = 0;
  std::vector<run> runs{};
};

/// A row-major array for each K x N matrix of a tensor: its elements, scales or zero points. One
/// cell, such as an element, a word of them or a scale, stands for `cell_k` x `cell_n` elements.
struct cell_array {
  file_range data;
  source_order order;
  dim k;
  dim n;
  dim cell_bytes;
  dim cell_k = 1;
  dim cell_n = 1;

  /// Of one matrix, as it is stored.
  std::vector<std::uint64_t> shape() const;
  placement place(const piece& part) const;
};

/// The plain elements of the tensor that `record` describes, which have `bits` each.
cell_array plain_elements(const file_range& data, const packed_record& record, unsigned bits);

enum class direction { pack, unpack };

struct piece_size {
  dim elements;
  dim least_columns;
};
piece_size usual_size(source_order plain_order, direction way);

class piece_grid {
 public:
  /// No piece cuts a panel, a group or block of K, or a cell of `arrays`. As far as that allows,
  /// it has about that `size`.
  piece_grid(const packed_record& record, std::span<const cell_array> arrays, piece_size size);

  dim count() const { return matrices_ * k_pieces_ * n_pieces_; }
  piece at(dim index) const;

  /// The record's descriptor for the piece alone.
  transform_desc desc_of(const piece& part) const;
  /// Of the matrix that this descriptor packs.
  placement place(const piece& part) const;

 private:
  bool is_run_of_panels(const piece& part) const;

  transform_desc whole_;
  dim matrices_;
  dim matrix_bytes_;
  dim piece_k_;
  dim piece_n_;
  dim k_pieces_ = 1;
  dim n_pieces_ = 1;
};

}  // namespace tilepack::file
