// The command line: flags in, an exit status out. The only file that includes CLI11.
#include <strings.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <exception>
#include <iostream>
#include <map>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <tilepack/tilepack.hpp>
#include <vector>

#include "src/cli/bench_command.hpp"
#include "src/cli/demo_command.hpp"
#include "src/cli/descriptor_flags.hpp"
#include "src/cli/explain_command.hpp"
#include "src/cli/info_command.hpp"
#include "src/cli/json_reports.hpp"
#include "src/cli/message.hpp"
#include "src/cli/pack_commands.hpp"
#include "src/cli/verify_command.hpp"

namespace tilepack::cli {
namespace {

constexpr int exit_failure = 1;
constexpr int exit_usage = 2;
constexpr const char* version_line = "tilepack " TILEPACK_PROGRAM_VERSION;

// Not CLI11's integers: they take "010" as octal, and -1 and -2 mean something to the library.
dim parse_at_least(dim least, std::string_view text, const char* alternative) {
  dim value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc{} || parsed.ptr != text.data() + text.size() || value < least) {
    fail(quote(text), " is not valid; use a whole number from ", least, " to 2^63 - 1",
         alternative);
  }
  return value;
}

dim parse_count(std::string_view text) { return parse_at_least(1, text, ""); }
dim parse_size(std::string_view text) { return parse_at_least(0, text, ""); }

bool spells(std::string_view text, const char* name) {
  return ::strcasecmp(std::string(text).c_str(), name) == 0;
}

dim parse_extent(std::string_view text) {
  if (spells(text, "automatic") || spells(text, "auto")) return automatic;
  return parse_at_least(1, text, ", or automatic");
}

std::optional<any_desc> parse_optional_desc(std::string_view text) {
  return parse_any_desc(std::string(text));
}

std::optional<data_type> parse_packed_type(std::string_view text) {
  if (spells(text, "fp8")) return data_type::f8_e4m3;
  return spells(text, "mxfp4") ? data_type::f4_e2m1 : parse_data_type(text);
}

std::optional<dim> parse_group_size(std::string_view text) {
  const dim size = parse_extent(text);
  if (size != automatic && size % 32 != 0) fail(size, " is not valid; use a multiple of 32");
  return size;
}

std::optional<source_order> parse_optional_order(std::string_view text) {
  return parse_source_order(text);
}

std::optional<isa> parse_optional_isa(std::string_view text) { return parse_isa(text); }

std::optional<std::string> keep_text(std::string_view text) { return std::string(text); }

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

CLI::App& add_command(CLI::App& app, const char* name, const char* description) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.set_version_flag("--version", version_line);
  return command;
}

const CLI::Option* add_json(CLI::App& command) {
  return command.add_flag("--json")->description("Print one JSON object and nothing else");
}

bool is_on(const CLI::Option* flag) { return flag->count() != 0 && flag->as<bool>(); }

template <typename Report>
void print(const Report& report, const CLI::Option* json_flag) {
  is_on(json_flag) ? print_json(std::cout, report) : print_text(std::cout, report);
}

CLI::Option* add_max_isa(CLI::App& command, options& kernel_options) {
  return add_value(command, "--max-isa", "ISA", kernel_options.max_isa, parse_isa,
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

void add_selection(CLI::App& command, file::selection& patterns) {
  const auto add_patterns = [&](const char* flag, std::vector<std::string>& to, const char* help) {
    command.add_option(flag, to, help)
        ->type_name("GLOB")
        ->allow_extra_args(false)
        ->group("Tensors (each flag may be repeated)");
  };
  add_patterns("--include", patterns.include,
               "Pack only tensors whose name matches, embeddings too");
  add_patterns("--exclude", patterns.exclude, "Copy tensors whose name matches");
}

// Returns OUT.
CLI::Option* add_files(CLI::App& command, rewrite_arguments& arguments, const char* force_help) {
  file::write_options& writing = arguments.writing;
  command.add_option("IN", arguments.input_path, "A safetensors file, or a model's folder")
      ->required()
      ->type_name("PATH");
  CLI::Option* output =
      command
          .add_option("OUT", writing.output_path, "The file to write, or for a folder the folder")
          ->type_name("PATH");
  command.add_flag("--force", writing.force, force_help);
  command.add_flag("--verify", writing.verify,
                   "Compare each kernel's result with the scalar reference");
  add_max_isa(command, writing.kernel_options);
  return output;
}

void add_pack_command(CLI::App& app, pack_arguments& arguments) {
  CLI::App& command = add_command(app, "pack", "Pack the weights of a model and copy the rest");
  file::pack_request& request = arguments.request;
  const CLI::Option* output =
      add_files(command, arguments.files, "Replace files at OUT even if they are not packed");
  command.add_flag("--dry-run", arguments.files.is_dry_run,
                   "List what would happen to each tensor, and write nothing");
  add_value(command, "--type", "TYPE", request.type, parse_packed_type,
            "int4, int8, fp8 or mxfp4 to quantize; f32, f16 or bf16 to convert [each its own]");
  add_value(command, "--group-size", "N", request.group_size, parse_group_size,
            "Values along K that share a scale; automatic is all [32]");
  add_value(command, "--order", "ORDER", request.order, parse_optional_order,
            "n_by_k (Linear weights) or k_by_n (GPT-2's Conv1D) [as config.json says, or n_by_k]");
  command.add_flag("--keep-order", request.keeps_order,
                   "Record the order of the input's tensors, for unpack");
  add_layout(command, request.layout);
  add_selection(command, request.tensors);
  command.footer(
      "Example:\n"
      "  tilepack pack model packed --type int4\n"
      "  tilepack pack model.safetensors packed.safetensors --verify");
  command.callback([&arguments, output, json_flag = add_json(command)] {
    if (output->empty() && !arguments.files.is_dry_run) throw CLI::RequiredError("OUT");
    print(run_pack(arguments), json_flag);
  });
}

void add_unpack_command(CLI::App& app, rewrite_arguments& arguments) {
  CLI::App& command =
      add_command(app, "unpack", "Give back the tensors of a model that pack wrote");
  add_files(command, arguments, "Replace files at OUT even if they are not empty")->required();
  command.footer("Example:\n  tilepack unpack packed unpacked");
  command.callback(
      [&arguments, json_flag = add_json(command)] { print(run_unpack(arguments), json_flag); });
}

void add_demo_command(CLI::App& app, options& kernel_options) {
  CLI::App& command =
      add_command(app, "demo", "Draw a small packing, then time a large one beside memcpy");
  add_max_isa(command, kernel_options);
  command.footer("Example:\n  tilepack demo --max-isa avx2");
  command.callback([&kernel_options] { run_demo(kernel_options); });
}

void add_verify_command(CLI::App& app, verify_arguments& arguments) {
  CLI::App& command =
      add_command(app, "verify",
                  "Hold generated code against the reference on every instruction set of this CPU");
  CLI::Option* seed =
      add_value(command, "--seed", "N", arguments.seed, parse_count, "Chooses the sweep [1]");
  CLI::Option* cases =
      add_value(command, "--cases", "N", arguments.cases, parse_count,
                "Random transforms in the sweep; fewer also mean fewer products [600]");
  add_value(command, "--desc", "TEXT", arguments.only, parse_optional_desc,
            "Check this descriptor alone, as a failing sweep prints it")
      ->excludes(seed, cases);
  add_max_isa(command, arguments.kernel_options);
  command.footer(
      "Example:\n"
      "  tilepack verify --cases 50\n"
      "  tilepack verify --desc 'k=33 n=17 src.type=bf16 dst.panel_width=16'\n"
      "  tilepack verify --desc 'm=4 k=33 n=17 a_type=u8 dst.type=s8'");
  command.callback([&arguments, json_flag = add_json(command)] {
    if (!is_on(json_flag)) return run_verify(arguments, std::cout);
    const verify_report report = check_kernels(arguments);
    print_json(std::cout, report);
    require_success(report);
  });
}

// The descriptor is read only when all of its parts are there.
struct explain_flags {
  std::string text;
  std::map<std::string, std::string> fields;
  explain_arguments arguments;
};

void add_descriptor(CLI::App& command, explain_flags& flags) {
  command.add_option("--desc", flags.text, "field=value pairs, to which flags may add others")
      ->type_name("TEXT");
  for (const descriptor_flag& flag : descriptor_flags()) {
    const auto store = [&flags, &flag](const std::string& value) {
      flags.fields[flag.field] = value;
    };
    const auto switch_on = [store] { store("true"); };
    CLI::Option* added =
        flag.placeholder == nullptr
            ? command.add_flag_callback(flag.names, switch_on, flag.help)
            : command.add_option_function<std::string>(flag.names, store, flag.help)
                  ->type_name(flag.placeholder);
    added->group(flag.group);
  }
}

void add_call(CLI::App& command, explain_arguments& arguments) {
  const auto add_size = [&](const char* flag, dim& value, const char* help) {
    add_value(command, flag, "N", value, parse_size, help)
        ->group("One call, for the sizes and the picture");
  };
  add_size("--call-k", arguments.shape.k, "For --k at_run_time");
  add_size("--call-n", arguments.shape.n, "For --n at_run_time");
  add_size("--call-src-ld", arguments.shape.src_ld, "For --src-ld at_run_time [dense]");
  add_size("--call-ld", arguments.shape.dst_ld, "For --ld at_run_time [dense]");
  add_size("--call-panel-stride", arguments.shape.panel_stride,
           "For --panel-stride at_run_time [dense]");
  add_size("--source-rows", arguments.source_rows, "Rows of a gathered buffer [the matrix's]");
}

void add_explain_command(CLI::App& app, explain_flags& flags) {
  CLI::App& command = add_command(
      app, "explain", "Show a product's plan, or a transform's sizes, plan, masks and picture");
  explain_arguments& arguments = flags.arguments;
  add_descriptor(command, flags);
  add_call(command, arguments);
  add_value(command, "--isa", "ISA", arguments.level, parse_optional_isa,
            "Show this level's kernel, even if the CPU lacks it [what runs here]")
      ->excludes(add_max_isa(command, arguments.kernel_options));
  command.add_flag("--full", arguments.draws_all, "Leave nothing out of the picture");
  CLI::Option* dump = add_value(command, "--dump", "FILE", arguments.dump_path, keep_text,
                                "Write the kernel's code, for objdump");
  command.add_flag("--force", arguments.force, "Replace that file even if it is not empty")
      ->needs(dump);
  command.footer(
      "Example:\n"
      "  tilepack explain --k 5 --n 7 --type bf16 --panel-width 4\n"
      "  tilepack explain --m 32 --k 64 --n 64 --type bf16 --panel-width 32 --isa amx\n"
      "  tilepack explain --desc 'k=33 n=17 src.type=int8' --isa avx512 --dump kernel.bin");
  command.callback([&flags, json_flag = add_json(command)] {
    try {
      flags.arguments.desc = descriptor_from(flags.text, flags.fields);
    } catch (const std::runtime_error& cause) {
      throw CLI::ValidationError(cause.what());
    }
    print(explain(flags.arguments), json_flag);
  });
}

void add_info_command(CLI::App& app, options& kernel_options) {
  CLI::App& command = add_command(app, "info", "Say what the CPU offers, what is used, and why");
  add_max_isa(command, kernel_options);
  command.footer("Example:\n  tilepack info --json");
  command.callback([&kernel_options, json_flag = add_json(command)] {
    print(examine_machine(TILEPACK_PROGRAM_VERSION, kernel_options), json_flag);
  });
}

void add_bench_command(CLI::App& app, bench_arguments& arguments) {
  CLI::App& command = add_command(app, "bench", "Time packing and multiplying at each level");
  command.add_option("--filter", arguments.filter, "Only cases whose name contains this");
  add_max_isa(command, arguments.kernel_options);
  command.footer("Example:\n  tilepack bench --filter bf16/64x64x64");
  command.callback([&arguments, json_flag = add_json(command)] {
    print(run_bench(TILEPACK_PROGRAM_VERSION, arguments), json_flag);
  });
}

int report(std::string_view message, int exit_status) {
  std::cerr << "tilepack: " << printable(message) << '\n';
  return exit_status;
}

int run(int argc, char** argv) {
  CLI::App app("Packs matrices into the VNNI layouts that x86 dot products read.", "tilepack");
  app.set_version_flag("--version", version_line);
  app.ignore_case();
  app.require_subcommand(0, 1);  // With 1, a misspelt command would be reported as a missing one.
  app.footer("Example:\n  tilepack pack model.safetensors packed.safetensors");
  pack_arguments pack;
  add_pack_command(app, pack);
  rewrite_arguments unpack;
  add_unpack_command(app, unpack);
  explain_flags explain;
  add_explain_command(app, explain);
  options info;
  add_info_command(app, info);
  verify_arguments verify;
  add_verify_command(app, verify);
  bench_arguments bench;
  add_bench_command(app, bench);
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
