// What this process holds, as /proc tells it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace tilepack::test {

struct mapping {
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  std::string permissions;  // such as "r-xs"
  std::string name;         // empty for anonymous memory

  bool is_slab() const;
};

std::vector<mapping> mappings();
std::vector<mapping> slabs();

// Open descriptors, and those of them that belong to slabs.
std::vector<int> descriptors();
std::vector<int> slab_descriptors();

// Whether the page table has this address, so that a core could fetch from it.
bool is_in_page_table(const void* address);

// Resident heap and stacks, and every slab's pages, whether or not they have been run.
std::size_t resident_bytes();

}  // namespace tilepack::test
