#pragma once

#include <cstddef>
#include <numeric>
#include <vector>

namespace tilepack::test {

// 1, 2, 3 and so on, as bit patterns.
template <class Element>
std::vector<Element> counting(std::size_t count) {
  std::vector<Element> elements(count);
  std::iota(elements.begin(), elements.end(), Element{1});
  return elements;
}

}  // namespace tilepack::test
