// Runs a program to its end.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace tilepack::test {

using strings = std::vector<std::string>;

struct finished_child {
  pid_t id = 0;
  strings out;  // lines
  strings err;
  strings environment;  // all that it was given
};

// The child has default signal actions, and this process's environment with `variables` in place
// of any TILEPACK_ or LC_ ones. Throws unless it exits with 0.
finished_child run_child(strings command, const strings& variables = {});

strings lines_of_file(const std::string& path);

}  // namespace tilepack::test
