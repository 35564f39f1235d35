#include "src/cli/picture.hpp"

#include <algorithm>
#include <cstddef>
#include <iomanip>
#include <ostream>
#include <set>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

// What fits on a screen.
constexpr std::size_t most_lines = 32;
constexpr dim most_cells_in_line = 16;
constexpr dim most_cells = dim{most_lines} * most_cells_in_line;

constexpr dim most_full_elements = 1 << 18;

// Where the first lines begin, up to one more than `most`.
std::set<dim> first_lines(const destination_map& map, dim end, std::size_t most) {
  std::set<dim> begins;
  for (dim at = 0; at < end && begins.size() <= most; at = map.line_at(at).end) begins.insert(at);
  return begins;
}

// The start, and both sides of each kind of seam: between panels, blocks, rows and their padding.
std::set<dim> telling_lines(const destination_map& map, const transform_desc& desc, dim end) {
  std::set<dim> begins = first_lines(map, end, 1);
  const auto add_around = [&](dim offset) {
    const map_line line = map.line_at(offset);
    for (const dim near : {line.begin - 1, line.begin, line.end}) {
      if (near >= 0 && near < end) begins.insert(map.line_at(near).begin);
    }
  };
  const packed_layout layout = resolve(desc);
  add_around(map.offset_of(desc.k - 1, 0));
  add_around(map.offset_of(0, desc.n - 1));
  add_around(map.offset_of(desc.k - 1, desc.n - 1));
  add_around(end - 1);
  if (writes_plain(desc)) return begins;
  if (layout.panel_width < desc.n) add_around(map.offset_of(0, layout.panel_width));
  if (layout.k_block != automatic && layout.k_block < desc.k) {
    add_around(map.offset_of(layout.k_block, 0));
  }
  return begins;
}

// Numbered along the line: its start, its end, and both sides of each edge.
std::set<dim> cells_to_show(const map_line& line, detail shown) {
  const dim count = (line.end - line.begin) / line.cell_width;
  std::set<dim> numbers;
  const auto add = [&](dim first, dim end) {
    for (dim i = std::max<dim>(first, 0); i < std::min(end, count); ++i) numbers.insert(i);
  };
  add(0, shown == detail::full || count <= most_cells_in_line ? count : 6);
  add(count - 2, count);
  if (line.kind == line_kind::sums) return numbers;
  for (const dim edge : line.edges) {
    const dim number = (edge - line.begin) / line.cell_width;
    add(number - 2, number + 2);
  }
  return numbers;
}

std::string text_of_cell(const map_cell& cell, const element_label& label) {
  if (cell.holds == content::element) return label(cell.k, cell.n);
  if (cell.holds == content::sum) return "sum" + std::to_string(cell.n);
  if (cell.holds == content::scale) return 's' + label(cell.k, cell.n);
  if (cell.holds == content::zero_point) return 'z' + label(cell.k, cell.n);
  return cell.holds == content::zero ? "0" : ".";
}

std::string bytes_text(dim bits) { return std::to_string(bits / 8) + (bits % 8 == 0 ? "" : ".5"); }

}  // namespace

picture draw_destination(const transform_desc& desc, detail shown, dim least_bytes) {
  if (desc.k == 0 || desc.n == 0) return {};
  const destination_map map(desc);
  const dim end = std::max(map.size(), least_bytes * 8 / map.bits());
  if (shown == detail::full && end > most_full_elements) {
    fail("the destination spans ", end, " elements, but --full draws at most ", most_full_elements,
         "; leave it out, or use a smaller k or n");
  }
  std::set<dim> begins =
      first_lines(map, end, shown == detail::full ? most_full_elements : most_lines);
  if (shown == detail::elided && begins.size() > most_lines) begins = telling_lines(map, desc, end);

  picture drawn{map.bits(), {}};
  for (const dim begin : begins) {
    picture_line& line = drawn.lines.emplace_back(picture_line{map.line_at(begin), {}});
    line.place.end = std::min(line.place.end, end);
    if (line.place.kind == line_kind::gap) continue;
    for (const dim number : cells_to_show(line.place, end <= most_cells ? detail::full : shown)) {
      line.cells.push_back(map.cell_at(line.place, begin + number * line.place.cell_width));
    }
  }
  return drawn;
}

void print_picture(std::ostream& out, const picture& drawn, const element_label& label) {
  if (drawn.lines.empty()) return;
  const auto bytes = [&](dim elements) { return bytes_text(elements * drawn.element_bits); };
  std::size_t cell_width = 2;
  std::size_t offset_width = 0;
  for (const picture_line& line : drawn.lines) {
    offset_width = std::max(offset_width, bytes(line.place.begin).size());
    for (const map_cell& cell : line.cells) {
      if (cell.holds != content::sum)
        cell_width = std::max(cell_width, text_of_cell(cell, label).size());
    }
  }

  dim drawn_to = 0;
  for (const auto& [place, cells] : drawn.lines) {
    if (place.begin != drawn_to) {
      out << std::string(offset_width + 8, ' ') << ": " << bytes(place.begin - drawn_to)
          << " bytes not shown\n";
    }
    out << "  byte " << std::setw(static_cast<int>(offset_width)) << bytes(place.begin) << " |";
    if (place.kind == line_kind::gap)
      out << ' ' << bytes(place.end - place.begin) << " bytes left alone";
    dim next = place.begin;
    dim printed = 0;
    for (const map_cell& cell : cells) {
      // A long line goes on below.
      if (printed != 0 && printed % most_cells_in_line == 0)
        out << '\n' << std::string(offset_width + 8, ' ') << '|';
      ++printed;
      if (cell.offset != next) out << " (" << (cell.offset - next) / place.cell_width << " more)";
      out << ' ' << std::setw(static_cast<int>(cell_width)) << text_of_cell(cell, label);
      next = cell.offset + place.cell_width;
    }
    out << '\n';
    drawn_to = place.end;
  }
}

}  // namespace tilepack::cli
