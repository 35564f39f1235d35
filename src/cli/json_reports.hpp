// What `--json` prints: one object on one line. Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include <iosfwd>

#include "src/cli/explanation.hpp"
#include "src/cli/info_command.hpp"
#include "src/cli/rewrite_summary.hpp"
#include "src/cli/verify_command.hpp"

namespace tilepack::cli {

void print_json(std::ostream& out, const explanation& found);
void print_json(std::ostream& out, const machine_report& report);
void print_json(std::ostream& out, const rewrite_summary& done);
void print_json(std::ostream& out, const verify_report& report);

}  // namespace tilepack::cli
