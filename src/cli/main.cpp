// The command line: flags in, an exit status out. The only file that includes CLI11.
#include <strings.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <exception>
#include <iostream>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <tilepack/tilepack.hpp>
#include <vector>

#include "src/cli/demo_command.hpp"
#include "src/cli/message.hpp"
#include "src/cli/pack_command.hpp"
#include "src/cli/unpack_command.hpp"
#include "src/cli/verify_command.hpp"

namespace tilepack::cli {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;

// Not CLI11's integers: they take "010" as octal, and -1 and -2 mean something to the library.
dim parse_positive(std::string_view text, const char* alternative) {
  dim value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size() || value < 1) {
    fail(quote(text), " is not valid; use a whole number from 1 to 2^63 - 1", alternative);
  }
  return value;
}

dim parse_count(std::string_view text) { return parse_positive(text, ""); }

dim parse_extent(std::string_view text) {
  if (::strcasecmp(std::string(text).c_str(), "automatic") == 0) return automatic;
  return parse_positive(text, ", or automatic");
}

std::optional<transform_desc> parse_optional_desc(std::string_view text) {
  return parse_transform_desc(text);
}

std::optional<data_type> parse_optional_type(std::string_view text) {
  return parse_data_type(text);
}

template <typename Value>
CLI::Option* add_value(CLI::App& command, const std::string& flag, const std::string& placeholder,
                       Value& value, Value (*parse)(std::string_view), const std::string& help) {
  const auto store = [flag, &value, parse](const std::string& text) {
    try {
      value = parse(text);
    } catch (const std::runtime_error& cause) {
      throw CLI::ValidationError(flag, cause.what());
    }
  };
  return command.add_option_function<std::string>(flag, store, help)->type_name(placeholder);
}

void add_max_isa(CLI::App& command, options& kernel_options) {
  add_value(command, "--max-isa", "ISA", kernel_options.max_isa, parse_isa,
            "The highest instruction set to use, such as avx2 [best]");
}

void add_layout(CLI::App& command, packed_layout& layout) {
  const char* group = "Layout (N is a number, or automatic)";
  const auto add_extent = [&](const char* flag, dim& value, const char* help) {
    add_value(command, flag, "N", value, parse_extent, help)->group(group);
  };
  add_extent("--panel-width", layout.panel_width, "Columns in a panel; automatic is all [32]");
  add_extent("--k-group", layout.k_group,
             "K values side by side: 1, 2, 4, 8, 16 [what fills 32 bits]");
  add_extent("--k-align", layout.k_align, "Pad K with zeros to a multiple of this [the group]");
  add_extent("--ld", layout.ld, "Columns from one packed row to the next [the panel width]");
  add_extent("--panel-stride", layout.panel_stride, "Elements from panel to panel [dense]");
  add_value(command, "--tail", "TAIL", layout.tail, parse_column_tail,
            "The last panel: zero_filled, untouched or narrowed [zero_filled]")
      ->group(group);
  add_extent("--k-block", layout.k_block,
             "Order the panels within blocks of this many rows [none]");
  add_value(command, "--last-block", "BLOCK", layout.last_block, parse_block_tail,
            "The last of those blocks: shortened or full_stride [shortened]")
      ->group(group);
  add_value(command, "--column-interleave", "RUNS", layout.column_interleave, parse_count,
            "Cut a panel's columns into this many runs, which take turns [1]")
      ->group(group);
}

void add_selection(CLI::App& command, selection& patterns) {
  const auto add_patterns = [&](const char* flag, std::vector<std::string>& to, const char* help) {
    command.add_option(flag, to, help)
        ->type_name("GLOB")
        ->allow_extra_args(false)
        ->group("Tensors (each flag may be repeated)");
  };
  add_patterns("--include", patterns.include, "Pack only tensors whose name matches");
  add_patterns("--exclude", patterns.exclude, "Copy tensors whose name matches");
}

void add_files(CLI::App& command, rewrite_arguments& arguments) {
  command.add_option("IN", arguments.input_path, "The file to read")->required()->type_name("FILE");
  command.add_option("OUT", arguments.output_path, "The file to write or replace")
      ->required()
      ->type_name("FILE");
  command.add_flag("--verify", arguments.verify, "Compare every tensor with the scalar reference");
  add_max_isa(command, arguments.kernel_options);
}

void add_pack_command(CLI::App& app, pack_arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("pack", "Pack the 2-D tensors of a safetensors file and copy the rest");
  add_files(command, arguments.files);
  add_value(command, "--order", "ORDER", arguments.request.order, parse_source_order,
            "n_by_k (Linear weights) or k_by_n (GPT-2's Conv1D) [n_by_k]");
  add_value(command, "--type", "TYPE", arguments.request.type, parse_optional_type,
            "Convert the float tensors that are packed, such as to bf16 [each keeps its own]");
  command.add_flag("--keep-order", arguments.request.keeps_order,
                   "Record the order of the input's tensors, for unpack");
  add_layout(command, arguments.request.layout);
  add_selection(command, arguments.request.tensors);
  command.footer(
      "Example:\n"
      "  tilepack pack model.safetensors packed.safetensors --exclude '*embed*' --verify");
  command.callback([&arguments] { run_pack(arguments); });
}

void add_unpack_command(CLI::App& app, rewrite_arguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("unpack", "Give back the tensors of a file that pack wrote");
  add_files(command, arguments);
  command.footer("Example:\n  tilepack unpack packed.safetensors model.safetensors");
  command.callback([&arguments] { run_unpack(arguments); });
}

void add_demo_command(CLI::App& app, options& kernel_options) {
  CLI::App& command =
      *app.add_subcommand("demo", "Draw a small packing, then time a large one beside memcpy");
  add_max_isa(command, kernel_options);
  command.footer("Example:\n  tilepack demo --max-isa avx2");
  command.callback([&kernel_options] { run_demo(kernel_options); });
}

void add_verify_command(CLI::App& app, verify_arguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "verify", "Hold generated code against the reference on every instruction set of this CPU");
  CLI::Option* seed =
      add_value(command, "--seed", "N", arguments.seed, parse_count, "Chooses the sweep [1]");
  CLI::Option* cases = add_value(command, "--cases", "N", arguments.cases, parse_count,
                                 "Random descriptors in the sweep [3000]");
  add_value(command, "--desc", "TEXT", arguments.only, parse_optional_desc,
            "Check this descriptor alone, as a failing sweep prints it")
      ->excludes(seed, cases);
  add_max_isa(command, arguments.kernel_options);
  command.footer(
      "Example:\n"
      "  tilepack verify\n"
      "  tilepack verify --desc 'k=33 n=17 src.type=bf16 dst.panel_width=16'");
  command.callback([&arguments] { run_verify(arguments, std::cout); });
}

int report(std::string_view message, int exit_status) {
  std::cerr << "tilepack: " << printable(message) << '\n';
  return exit_status;
}

int run(int argc, char** argv) {
  CLI::App app("Packs matrices into the VNNI layouts that x86 dot products read.", "tilepack");
  app.set_version_flag("--version", "tilepack " TILEPACK_PROGRAM_VERSION);
  app.require_subcommand(0, 1);  // With 1, a misspelt command would be reported as a missing one.
  app.footer("Example:\n  tilepack pack model.safetensors packed.safetensors");
  pack_arguments pack;
  add_pack_command(app, pack);
  rewrite_arguments unpack;
  add_unpack_command(app, unpack);
  verify_arguments verify;
  add_verify_command(app, verify);
  options demo;
  add_demo_command(app, demo);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    app.exit(request);
  } catch (const CLI::ParseError& cause) {
    return report(std::string(cause.what()) + " (see --help)", exit_usage);
  }
  if (!std::cout.flush()) fail_with_errno("write", "standard output");
  return 0;
}

}  // namespace
}  // namespace tilepack::cli

int main(int argc, char** argv) {
  namespace cli = tilepack::cli;
  try {
    return cli::run(argc, argv);
  } catch (const std::bad_alloc&) {
    return cli::report("not enough memory", cli::exit_failure);
  } catch (const std::exception& cause) {
    return cli::report(cause.what(), cli::exit_failure);
  }
}
