// Packing a tensor in pieces gives the bytes of packing each matrix whole.
#include "src/file/write/pieces.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <random>
#include <tilepack/tilepack.hpp>

namespace tilepack::file {
namespace {

// Throws `error` for some of its choices.
packed_record random_record(std::mt19937& random) {
  const auto below = [&](unsigned count) { return static_cast<dim>(random() % count); };
  const auto one_of = [&](std::vector<dim> values) { return values[random() % values.size()]; };
  constexpr std::array types{data_type::bf16, data_type::f32, data_type::s8, data_type::u4};
  packed_layout layout{.type = types.at(random() % types.size()),
                       .panel_width = one_of({automatic, 4, 6, 16}),
                       .ld = one_of({automatic, automatic, 19}),
                       .panel_stride = one_of({automatic, automatic, automatic, 12, 4001, 6000}),
                       .k_align = one_of({automatic, automatic, 24}),
                       .tail = static_cast<column_tail>(below(3))};
  if (element_bits(layout.type) <= 8 && below(3) != 0) {
    layout.scales = {one_of({32, 64, 192}), data_type::bf16, layout.type == data_type::u4};
  } else {
    layout.k_group = one_of({automatic, 1, 4});
    layout.k_block = one_of({automatic, 8, 24});
    layout.last_block = static_cast<block_tail>(layout.k_block == automatic ? 0 : below(2));
    layout.column_interleave = one_of({1, 1, 2});
  }
  return make_record(dtype_of(data_type::bf16),
                     {1 + random() % 2, 1 + random() % 150, 1 + random() % 150},
                     static_cast<source_order>(below(2)), layout);
}

buffer packed(const transform_desc& desc, const std::byte* source) {
  buffer result(transform::padded_bytes(desc));
  reference::pack(desc, source, result.data());
  return result;
}

TEST(Pieces, AddUpToTheWholeInEveryLayout) {
  int cut_along_both = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    std::mt19937 random(seed);
    packed_record record;
    try {
      record = random_record(random);
    } catch (const error&) {
      continue;
    }
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + to_string(record.packing));
    const std::size_t plain_bytes = transform::source_bytes(record.packing);
    buffer plain(record.matrices() * plain_bytes);
    // From 0.5 to 128, of either sign.
    for (std::size_t i = 0; i < plain.size(); ++i) {
      plain[i] =
          static_cast<std::byte>(i % 2 == 0 ? random() : 0x3F + random() % 4 + random() % 2 * 128);
    }
    buffer expected;
    for (std::size_t i = 0; i < record.matrices(); ++i) {
      const buffer matrix = packed(record.packing, plain.data() + i * plain_bytes);
      expected.insert(expected.end(), matrix.begin(), matrix.end());
      expected.resize((i + 1) * record.matrix_bytes());
    }

    const open_file file(::memfd_create("pieces", 0), "memory");
    const file_range result{&file, plain.size(), expected.size()};
    buffer found(expected.size());
    file.write(0, plain);
    file.write(plain.size(), found);
    const cell_array elements = plain_elements({&file, 0, plain.size()}, record, 16);
    const piece_grid grid(record, {&elements, 1}, {1 + static_cast<dim>(random() % 3000), 20});
    bool is_cut_along_both = false;
    for (dim i = grid.count() - 1; i >= 0; --i) {
      const piece part = grid.at(i);
      is_cut_along_both |= part.k_begin != 0 && part.n_begin != 0;
      buffer bytes;
      elements.place(part).read(elements.data, bytes);
      grid.place(part).write(packed(grid.desc_of(part), bytes.data()), result);
    }
    cut_along_both += is_cut_along_both ? 1 : 0;
    ASSERT_EQ(file.size_bytes(), plain.size() + expected.size());
    file.read(plain.size(), found);
    ASSERT_TRUE(found == expected);
  }
  EXPECT_GT(cut_along_both, 50);
}

}  // namespace
}  // namespace tilepack::file
