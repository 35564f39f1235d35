// A list that never allocates. Every tile makes several, and malloc took a tenth of generating.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <utility>

namespace tilepack::jit {

template <class Item, std::size_t Capacity>
class short_list {
 public:
  short_list() {}  // NOLINT(modernize-use-equals-default): the union has no default
  short_list(short_list&& other) noexcept : size_(other.size_) {
    std::uninitialized_move(other.begin(), other.end(), begin());
  }
  short_list(const short_list&) = delete;
  short_list& operator=(const short_list&) = delete;
  short_list& operator=(short_list&&) = delete;
  ~short_list() { std::destroy(begin(), end()); }

  Item& emplace_back(Item&& item) {
    if (size_ == Capacity) throw std::logic_error("tilepack: a tile holds too many vectors");
    return *std::construct_at(begin() + size_++, std::move(item));
  }

  std::size_t size() const { return size_; }
  Item* begin() { return items; }
  Item* end() { return items + size_; }
  const Item* begin() const { return items; }
  const Item* end() const { return items + size_; }
  Item& front() { return items[0]; }
  Item& operator[](std::size_t index) { return items[index]; }
  const Item& operator[](std::size_t index) const { return items[index]; }

 private:
  union {
    Item items[Capacity];
  };
  std::size_t size_ = 0;
};

}  // namespace tilepack::jit
