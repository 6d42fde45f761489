#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <clocale>
#include <cmath>
#include <csignal>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/manual.h"
#include "core/text.h"
#include "formats/writing/record_writer.h"
#include "pipeline/document/literal.h"

namespace headrace::cli {
namespace {

// CLI11's own conversion would read 010 as octal.
void add_integer(CLI::App& command, const std::string& name, const std::string& help, int64_t least,
                 int64_t most, const std::function<void(int64_t)>& store) {
  command
      .add_option_function<std::string>(
          name,
          [=](const std::string& text) {
            const auto value = parse_integer(text);
            if (!value) throw CLI::ValidationError(name, text + " is not a whole number");
            if (*value < least)
              throw CLI::ValidationError(name, fmt::format("it must be at least {}", least));
            if (*value > most) throw CLI::ValidationError(name, fmt::format("it must be at most {}", most));
            store(*value);
          },
          help)
      ->type_name("N")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void add_size(CLI::App& command, const std::string& name, const std::string& help, int64_t& bytes) {
  const auto read = [name, &bytes](const std::string& text) {
    const std::optional<int64_t> size = parse_size(text);
    if (!size) throw CLI::ValidationError(name, "write a size such as 512MiB or 1.5GiB, not " + text);
    bytes = *size;
  };
  command.add_option_function<std::string>(name, read, help)->type_name("SIZE");
}

Rank parse_rank(const std::string& text) {
  const size_t slash = std::min(text.find('/'), text.size());
  const auto index = parse_integer(text.substr(0, slash));
  const auto count = parse_integer(text.substr(std::min(slash + 1, text.size())));
  if (!index || !count || *index < 0 || *index >= *count || *count > 1'000'000'000)
    throw CLI::ValidationError("--rank",
                               "write a rank from 0 and the number of ranks, as in 0/8, not " + text);
  return {*index, *count};
}

CLI::App& add_file_command(CLI::App& app, const std::string& name, const std::string& help,
                           Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option("FILE", arguments.file, "The pipeline file, or - for standard input")
      ->required()
      ->type_name("");
  command
      .add_option_function<std::vector<std::string>>(
          "--set",
          [&](const std::vector<std::string>& settings) {
            for (const std::string& setting : settings) {
              const size_t equals = setting.find('=');
              if (equals == std::string::npos)
                throw CLI::ValidationError("--set", "write NAME=VALUE, not " + setting);
              arguments.check.overrides.push_back({setting.substr(0, equals), setting.substr(equals + 1)});
            }
          },
          "Set a variable, or node.parameter")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--allow-python", arguments.check.allow_python, "Let the Python nodes run their code");
  command
      .add_option_function<std::string>(
          "--rank", [&](const std::string& text) { arguments.check.given_rank = parse_rank(text); },
          "Be rank R of N, counted from 0, whatever the launcher says")
      ->type_name("R/N");
  command.add_option("--node", arguments.check.output, "Take this node's output instead")->type_name("ID");
  command.add_flag_callback(
      "--no-optimize", [&] { arguments.check.optimize = false; }, "No rewrites, and one element at a time");
  return command;
}

CLI::App& add_cache_command(CLI::App& cache, const std::string& name, const std::string& help,
                            Arguments& arguments) {
  CLI::App& command = add_file_command(cache, name, help, arguments);
  command.get_option("FILE")->description("A cache's folder, or a pipeline file that names some");
  for (const char* unused : {"--node", "--no-optimize", "--allow-python", "--rank"})
    command.remove_option(command.get_option(unused));
  return command;
}

void add_machine_options(CLI::App& command, Arguments& arguments) {
  RunOptions& run = arguments.run;
  add_integer(command, "--threads", "Cores to compute on; waiting is not limited", 1, 1024,
              [&](int64_t n) { arguments.check.threads = run.threads = static_cast<int>(n); });
  add_size(command, "--memory-budget", "Such as 512MiB; the default is half the memory", run.memory_budget);
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  RunOptions& run = arguments.run;
  add_integer(command, "--epochs", "Passes over the data, in place of the consumer's", 1, INT64_MAX,
              [&](int64_t n) { run.epochs = n; });
  add_integer(command, "--limit", "Stop after this many elements", 0, INT64_MAX,
              [&](int64_t n) { run.limit = n; });
  add_integer(command, "--seed", "In place of the file's seed", INT64_MIN, INT64_MAX,
              [&](int64_t n) { run.seed = n; });
  add_machine_options(command, arguments);
  CLI::Option* eager =
      command.add_flag("--eager", arguments.check.eager, "Run functions statement by statement, as written");
  command.add_flag("--lines", arguments.check.log_lines, "Show each statement's values and time")
      ->needs(eager);
  command.add_flag_callback(
      "--no-trace", [&] { run.trace = false; }, "Keep totals only, and no timeline");
  command.add_option("--checkpoint", arguments.checkpoint, "When the run stops, write where it stood")
      ->type_name("FILE");
  CLI::Option* resume =
      command.add_option("--resume", arguments.resume, "Go on from a checkpoint")->type_name("FILE");
  command.add_flag("--ignore-file-times", arguments.ignore_file_times, "Resume on a copy of the data")
      ->needs(resume);
}

void add_from_step(CLI::App& command, Arguments& arguments) {
  add_integer(command, "--from-step", "Start at this element, counted from 0 over all epochs", 0, INT64_MAX,
              [&](int64_t n) { arguments.run.first_step = n; });
  command.get_option("--from-step")->excludes("--resume");
}

void add_formats(CLI::App& command, Arguments& arguments,
                 std::initializer_list<std::tuple<const char*, Format, const char*>> formats) {
  std::vector<CLI::Option*> earlier;
  for (const auto& [name, format, help] : formats) {
    CLI::Option* flag = command.add_flag_callback(
        name, [&arguments, chosen = format] { arguments.format = chosen; }, help);
    for (CLI::Option* other : earlier) flag->excludes(other);
    earlier.push_back(flag);
  }
}

int parse_and_run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Runs and inspects Headrace input pipelines.", "headrace");
  app.set_version_flag("--version", "headrace " HEADRACE_VERSION);
  app.require_subcommand(0, 1);

  CLI::App& run = add_file_command(app, "run", "Run a pipeline, and say what limits it", arguments);
  add_run_options(run, arguments);
  add_from_step(run, arguments);
  run.add_option("--report", arguments.report, "Write the figures as JSON; - for standard output")
      ->type_name("FILE");
  run.add_option("--trace", arguments.trace, "Write the timeline, for the designer or Perfetto")
      ->type_name("FILE")
      ->excludes("--no-trace");
  run.add_flag("--watch", arguments.watch, "Let the designer watch it as it runs")->excludes("--no-trace");
  run.add_option("--save", arguments.save, "Write each element as 000000.npz, 000001.npz, ...")
      ->type_name("DIR");

  CLI::App& print = add_file_command(app, "print", "Print each element as a line of JSON", arguments);
  add_run_options(print, arguments);
  add_from_step(print, arguments);
  print.add_flag("--digest", arguments.digest, "Print a hash of each element instead");
  print
      .add_flag("--origins", arguments.run.names_samples, "Print the file and record of each sample instead")
      ->excludes("--digest");

  CLI::App& stats = add_file_command(
      app, "stats", "Give each field's count, mean, std, range and distinct values", arguments);
  add_run_options(stats, arguments);
  stats.get_option("--epochs")->description("Passes over the data; 1 by default");
  stats.add_option("-o,--output", arguments.statistics, "Write them as JSON; - for standard output")
      ->type_name("OUT");

  std::string against;
  std::string label;
  CLI::App& inspect = add_file_command(
      app, "inspect", "Read all the data, and report its balance, broken files and duplicates", arguments);
  inspect.remove_option(inspect.get_option("--rank"));
  inspect.add_option("--against", against, "Also report what it shares with this node")->type_name("NODE");
  inspect.add_option("--label", label, "The field that holds the classes, if its name does not say")
      ->type_name("FIELD");
  add_integer(inspect, "--threads", "Cores to compute on", 1, 1024,
              [&](int64_t n) { arguments.check.threads = static_cast<int>(n); });
  add_formats(inspect, arguments, {{"--json", Format::Json, "As JSON"}});

  ShardOptions shards;
  std::vector<std::string> shard_formats;
  for (const ShardFormat& format : kShardFormats) shard_formats.emplace_back(format.name);
  CLI::App& write =
      add_file_command(app, "write", "Write one epoch as shards, or finish doing so", arguments);
  write.add_option("--to", shards.format, "The shards' format")
      ->required()
      ->check(CLI::IsMember(shard_formats))
      ->type_name("KIND");
  write.add_option("-o,--output", shards.folder, "Their folder")->required()->type_name("DIR");
  write.add_option("--live", arguments.check.live_callables)->group("");  // from the Python package
  add_size(write, "--shard-size", "About how large each is; 256MiB by default", shards.shard_bytes);
  add_integer(write, "--seed", "In place of the file's seed", INT64_MIN, INT64_MAX,
              [&](int64_t n) { arguments.run.seed = n; });
  add_machine_options(write, arguments);

  CLI::App& check =
      add_file_command(app, "check", "List every problem, or else each node's signature", arguments);
  add_formats(check, arguments, {{"--json", Format::Json, "The problems, as JSON"}});

  CLI::App& explain =
      add_file_command(app, "explain", "Show the plan, its rewrites and each function's graph", arguments);
  add_machine_options(explain, arguments);
  add_formats(explain, arguments,
              {{"--json", Format::Json, "As JSON"},
               {"--dot", Format::Dot, "For Graphviz"},
               {"--cuda", Format::Cuda, "Each map's generated kernels, as CUDA C++"}});

  CLI::App& cache = *app.add_subcommand("cache", "List or remove disk caches");
  cache.require_subcommand(1);
  add_cache_command(cache, "list", "Show each cache, its size and what it was made from", arguments);
  CLI::App& clear = add_cache_command(cache, "clear", "Remove the caches, and no other file", arguments);

  CLI::App& advise =
      add_file_command(app, "advise", "Measure for a moment, then list fixes and their effect", arguments);
  add_run_options(advise, arguments);
  add_formats(advise, arguments, {{"--json", Format::Json, "As JSON"}});
  advise.add_option("--apply", arguments.apply, "Write the pipeline with the fixes that keep its elements")
      ->type_name("OUT");
  advise.add_flag("--allow-changes", arguments.allow_changes,
                  "Also those that change their order, draws or pixels");
  advise
      .add_option("--seconds", arguments.advice_seconds,
                  "How long each of two measurements lasts; 1.5 by default")
      ->check(CLI::Range(0.05, 3600.0))
      ->type_name("S");

  std::string export_kind;
  std::string export_output;
  CLI::App& exporting =
      add_file_command(app, "export", "Write a folder for another machine, or Python code", arguments);
  for (const char* unused : {"--no-optimize", "--rank"})
    exporting.remove_option(exporting.get_option(unused));
  exporting.add_option("--to", export_kind, "A folder with scripts, TensorFlow code, or a training script")
      ->required()
      ->check(CLI::IsMember({"bundle", "tf.data", "torch"}))
      ->type_name("KIND");
  exporting.add_option("-o,--output", export_output, "The folder of a bundle, or else a .py file")
      ->required()
      ->type_name("OUT");

  CLI::App& nodes = *app.add_subcommand("nodes", "List the types of node and their parameters");
  nodes.add_option("TYPE", arguments.node_type, "Only this one")->type_name("");
  add_formats(nodes, arguments,
              {{"--schema", Format::Schema, "A JSON Schema of pipeline files, for editors"},
               {"--markdown", Format::Markdown, "The manual's page of nodes"},
               {"--functions", Format::Functions, "The manual's page of built-in functions"}});

  const CLI::App& completion = *app.add_subcommand("completion", "Print a script for Bash's completion");
  const CLI::App& manual = *app.add_subcommand("manual", "Print the man page");

  try {
    app.parse(argc, argv);
    if (arguments.report == "-" && arguments.trace == "-")
      throw CLI::ValidationError("--trace", "the report is alone on standard output, so name a file");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kInvalid;
  }
  const std::stop_token stop = watch_for_interrupts();
  if (run.parsed()) return run_command(arguments, stop);
  if (print.parsed()) return print_command(arguments, stop);
  if (stats.parsed()) return stats_command(arguments, stop);
  if (inspect.parsed()) return inspect_command(arguments, against, label, stop);
  if (write.parsed()) return write_command(arguments, shards, stop);
  if (check.parsed()) return check_command(arguments, stop);
  arguments.check.explaining = explain.parsed();
  if (arguments.format == Format::Cuda) return explain_cuda_command(arguments, stop);
  if (explain.parsed()) return explain_command(arguments, stop);
  if (cache.parsed()) return cache_command(arguments, clear.parsed());
  if (advise.parsed()) return advise_command(arguments, stop);
  if (exporting.parsed()) return export_command(arguments, export_kind, export_output, stop);
  if (nodes.parsed()) return nodes_command(arguments);
  if (completion.parsed() || manual.parsed()) {
    write_output(manual.parsed() ? man_page(app) : completion_script(app));
    return kDone;
  }
  log_line(app.help());
  return kInvalid;
}

}  // namespace
}  // namespace headrace::cli

int main(int argc, char** argv) {
  using namespace headrace::cli;
  std::setlocale(LC_CTYPE, "C.UTF-8");  // libarchive needs it for field names beyond ASCII
  std::signal(SIGXFSZ, SIG_IGN);        // a limit on file size is then an error like a full disk
  try {
    return parse_and_run(argc, argv);
  } catch (const headrace::Cancelled&) {
    return kInterrupted;
  } catch (const std::exception& error) {
    log_line(std::string("headrace: ") + error.what());
    return kFailed;
  }
}
