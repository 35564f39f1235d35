#include <tilepack/cpu.hpp>

#include "src/cpu/host.hpp"

namespace tilepack {
inline namespace v1 {

cpu_info describe_cpu() {
  const cpu::description& host = cpu::host();
  cpu_info info{host.name.data(),  host.best(),       {},
                host.level1_bytes, host.level2_bytes, host.last_level_bytes};
  // Makers pad the name with spaces at either end.
  info.name.erase(info.name.find_last_not_of(' ') + 1);
  info.name.erase(0, info.name.find_first_not_of(' '));
  for (std::size_t i = 0; i < cpu::feature_names.size(); ++i) {
    info.features.push_back(
        {cpu::feature_names.at(i), host.features.has(static_cast<cpu::feature>(i))});
  }
  return info;
}

}  // namespace v1
}  // namespace tilepack
