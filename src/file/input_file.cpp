#include "src/file/input_file.hpp"

#include <algorithm>

#include "src/file/message.hpp"

namespace tilepack::file {

input_file::input_file(const std::string& path) : file(path), size_bytes(file.size_bytes()) {
  about(path, [&] {
    data_start =
        data_start_bytes(file.read_start(std::min(size_bytes, length_field_bytes)), size_bytes);
    header = parse_header(file.read_start(data_start), size_bytes);
  });
}

}  // namespace tilepack::file
