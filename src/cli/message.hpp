// The commands fail as the file library does.
#pragma once

#include "src/file/message.hpp"

namespace tilepack::cli {

using file::fail;
using file::fail_with_errno;
using file::failure;
using file::printable;
using file::quote;

}  // namespace tilepack::cli
