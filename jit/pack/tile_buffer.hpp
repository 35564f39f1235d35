// Where the rows and columns of one tile lie in one buffer.
#pragma once

#include <optional>
#include <span>

#include "jit/emit/cursor.hpp"
#include "src/pack/plan/kernel_key.hpp"

namespace tilepack::jit {

// A buffer as the loops move through it. Its strides count the form's address units.
struct walked_buffer {
  packing::buffer_form form;
  cursor* position;
  value line;
  value panel;
  value band;

  // If not empty, each row of a tile has its f32 value here.
  std::span<const vector_register> held_values{};

  value prefetch_limit = 0;  // see prefetch.hpp

  // Those of `packing::column_wrap`, or 0.
  value wrap_from = 0;
  value wrap_by = 0;

  // A gathered buffer stays where it is from line to line. Its indices move instead.
  value line_advance() const { return form.gathered_rows != 0 ? value(0) : line; }
};

using walked_buffers = packing::for_each_role<std::optional<walked_buffer>>;

class tile_buffer {
 public:
  tile_buffer(function& owner, const walked_buffers& all, std::size_t role);

  const packing::buffer_form& form() const { return buffer_.form; }
  std::span<const vector_register> held_values() const { return buffer_.held_values; }
  const value& line() const { return buffer_.line; }
  bool varies_with_rows() const;
  bool varies_with_columns() const;

  // Valid until the next is asked for.
  Xbyak::RegExp at(int row, int column);

  // Gives up its register, as it must after code that may have been jumped over.
  void forget();

 private:
  Xbyak::RegExp gathered_at(int line, int offset);
  Xbyak::RegExp wrapped(const Xbyak::RegExp& address);

  function& owner_;
  const walked_buffer& buffer_;
  const std::optional<walked_buffer>& indices_;
  line_addresses lines_;
  std::optional<general_register> found_;  // for a line that is gathered, or may wrap
  int found_line_ = -1;
};

}  // namespace tilepack::jit
