#include "src/cli/explanation.hpp"

#include <bit>
#include <iomanip>
#include <ostream>
#include <sstream>
#include <tilepack/text.hpp>
#include <utility>

#include "src/cli/message.hpp"

namespace tilepack::cli {
namespace {

// A line for the extents, for each side, and for each array.
void print_fields(std::ostream& out, const any_desc& desc) {
  std::istringstream pairs(text_of(desc));
  std::string last_owner = "none";
  for (std::string pair; pairs >> pair;) {
    const std::string owner = pair.substr(0, pair.find('.') + 1);
    out << (owner == last_owner ? " " : "\n  ") << pair;
    last_owner = owner;
  }
  out << '\n';
}

void print_sizes(std::ostream& out, const explained_call& call) {
  const auto print = [&](const char* name, std::size_t bytes, const char* meaning) {
    out << "  " << std::left << std::setw(18) << name << std::right << std::setw(12) << bytes
        << "  " << meaning << '\n';
  };
  out << "\nSizes";
  if (call.source_rows != automatic) out << ", with --source-rows " << call.source_rows;
  out << '\n';
  print("required_bytes", call.sizes.dst, "the last byte written, plus one");
  print("source_bytes", call.sizes.src, "the last byte read, plus one");
  print("padded_bytes", call.padded_bytes, "the packed matrix with whole rows and panels");
  if (call.sizes.column_sums != 0)
    print("column_sums_bytes", call.sizes.column_sums, "their own array");
  if (call.sizes.scales != 0) print("scales", call.sizes.scales, "bytes read");
  if (call.sizes.zero_points != 0) print("zero_points", call.sizes.zero_points, "bytes read");
  if (call.sizes.indices != 0) print("indices", call.sizes.indices, "bytes read");
}

void print_call(std::ostream& out, const transform_desc& desc,
                const std::optional<explained_call>& call) {
  if (!call) {
    out << "\nThe sizes and the picture depend on each call. To see one, add"
        << (desc.k == at_run_time ? " --call-k N" : "")
        << (desc.n == at_run_time ? " --call-n N" : "") << '\n';
    return;
  }
  if (call->resolved != desc) {
    out << "\nIn this call";
    print_fields(out, call->resolved);
  }
  print_sizes(out, *call);
}

void print_plan(std::ostream& out, const explanation& found) {
  out << "\nPlan for " << found.kernel.level << " (" << found.why_this_level << ")\n";
  if (found.kernel.code.empty()) {
    out << "  scalar C++, with no generated code and no masks\n";
    return;
  }
  std::istringstream lines(found.kernel.plan);
  std::string line;
  std::getline(lines, line);
  out << "  " << line << "; " << found.kernel.code.size() << " bytes of code\n";
  if (!std::holds_alternative<transform_desc>(found.resolved)) {
    while (std::getline(lines >> std::ws, line)) out << "  " << line << '\n';
    return;
  }
  int pass = 0;
  while (std::getline(lines >> std::ws, line)) out << "  pass " << pass++ << ": " << line << '\n';
  if (pass == 0) return;
  out << "  Loops read from the outside in, down to the tile; halves are a tail cut into powers of "
         "two.\n";
  if (found.kernel.plan.find('?') == std::string::npos) return;
  out << "  This kernel serves any shape. Each call fills in the ? and picks a pass for each "
         "block,\n"
         "  by its size, its stride and the alignment of the destination.\n";
}

void print_move(std::ostream& out, const vector_move& move) {
  if (move.mask == 0) {
    for (std::size_t i = 0; i < move.piece_bytes.size(); ++i)
      out << (i == 0 ? "" : "+") << move.piece_bytes[i];
    return;
  }
  out << "mask " << (move.mask_varies ? "up to 0x" : "0x") << std::hex << move.mask << std::dec
      << " (" << std::popcount(move.mask) << " x " << move.element_bytes << ')';
}

// All of a tile's line that follows its rows.
std::string columns_and_moves(const tile_moves& tile) {
  std::ostringstream out;
  out << " x " << (tile.columns_vary ? "up to " : "") << tile.columns << ':';
  const char* separator = " ";
  for (const bool stores : {false, true}) {
    const char* heading = stores ? "stores " : "loads ";
    for (const vector_move& move : tile.moves) {
      if (move.is_store != stores) continue;
      out << (*heading != '\0' ? separator : ", ") << heading;
      print_move(out, move);
      heading = "";
      separator = "; ";
    }
  }
  return out.str();
}

void print_masks(std::ostream& out, const kernel_info& kernel) {
  if (kernel.masks.empty()) return;
  out << "\nMasks, for each tile of K x N. "
      << (kernel.level < isa::avx512
              ? "AVX2 uses none: a tail is smaller tiles, and exact pieces of these bytes\n"
              : "A mask enables (elements x bytes); a bare number is unmasked bytes\n");
  // Neighbours that differ in their rows alone share a line.
  std::string rows;
  for (auto tile = kernel.masks.begin(); tile != kernel.masks.end(); ++tile) {
    rows.append(rows.empty() ? "" : " or ")
        .append(tile->rows_vary ? "up to " : "")
        .append(std::to_string(tile->rows));
    const std::string rest = columns_and_moves(*tile);
    const auto next = tile + 1;
    if (next != kernel.masks.end() && next->pass == tile->pass && columns_and_moves(*next) == rest)
      continue;
    out << "  pass " << tile->pass << ", " << std::exchange(rows, "") << rest << '\n';
  }
}

void print_destination(std::ostream& out, const explained_call& call) {
  const transform_desc& desc = call.resolved;
  if (call.destination.lines.empty()) {
    out << "\nDestination: the matrix is empty, so all of it is left alone\n";
    return;
  }
  const bool unpacks = writes_plain(desc);
  const bool has_sums = !unpacks && desc.column_sums && desc.dst.sums_at != sums_place::own_array;
  out << "\nDestination, in " << (unpacks ? desc.src.type : desc.dst.type)
      << " elements: k,n is that element, 0 is zeroed, and a dot is left alone\n";
  if (has_sums) out << "  sumN is the sum of column N, in 4 bytes\n";
  if (const auto& scales = desc.dst.scales; scales && !unpacks) {
    out << "  sK,N is the " << scales->type << " scale of column N from row K on"
        << (scales->zero_points ? ", and zK,N its zero point, in 1 byte\n" : "\n");
  }
  if (call.destination.element_bits == 4) {
    const bool low_first =
        (unpacks ? desc.src.nibbles : desc.dst.nibbles) == nibble_order::low_first;
    out << "  two elements share a byte, the first in its " << (low_first ? "low" : "high")
        << " half\n";
  }
  if (unpacks && desc.gather != index_type::none) out << "  as if each indices[i] were i\n";
  print_picture(out, call.destination,
                [](dim k, dim n) { return std::to_string(k) + "," + std::to_string(n); });
}

}  // namespace

void print_text(std::ostream& out, const explanation& found) {
  out << "Resolved fields";
  print_fields(out, found.resolved);
  if (const auto* desc = std::get_if<transform_desc>(&found.resolved)) {
    print_call(out, *desc, found.call);
  }
  print_plan(out, found);
  print_masks(out, found.kernel);
  if (found.call) print_destination(out, *found.call);
  if (found.dump) {
    out << "\nWrote the kernel. Constants may follow its ret. To read it:\n  "
        << printable(found.dump->command) << '\n';
  }
}

}  // namespace tilepack::cli
