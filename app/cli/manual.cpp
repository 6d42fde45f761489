#include "app/cli/manual.h"

#include <fmt/format.h>

#include <regex>

#include "core/text.h"

namespace headrace::cli {
namespace {

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

std::string roff(const std::string& text) {
  return "\\&" + std::regex_replace(text, std::regex("[-\\\\]"), "\\$&");
}

void describe(const CLI::App& command, const std::string& words, std::string& page) {
  page += fmt::format(".SS {}\n{}.\n", words, roff(command.get_description()));
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    const std::string value =
        option->get_expected_min() > 0 && option->nonpositional() ? option->get_type_name() : "";
    page += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(option->get_name(true, !option->get_positional())),
                        roff(value), roff(option->get_description()));
  }
  for (const CLI::App* inner : commands_of(command)) describe(*inner, words + ' ' + inner->get_name(), page);
}

// Adds a shell `case` for each command, the longest first.
void offer(const CLI::App& command, const std::string& words, std::string& cases) {
  std::vector<std::string> commands;
  for (const CLI::App* inner : commands_of(command)) {
    commands.push_back(inner->get_name());
    offer(*inner, words + inner->get_name() + ' ', cases);
  }
  std::vector<std::string> options;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) options.push_back("--" + name);
  }
  cases += fmt::format("    '{}'*) commands='{}' options='{}' ;;\n", words, join(commands, " "),
                       join(options, " "));
}

}  // namespace

std::string man_page(const CLI::App& app) {
  std::string page = fmt::format(
      ".TH HEADRACE 1 \"\" \"Headrace {}\"\n.SH NAME\nheadrace \\- run and inspect input pipelines\n"
      ".SH SYNOPSIS\n.B headrace\n.I COMMAND\n.RI [ OPTIONS ]\n.SH COMMANDS\n",
      HEADRACE_VERSION);
  for (const CLI::App* command : commands_of(app))
    describe(*command, "headrace " + command->get_name(), page);
  return page +
         ".SH EXIT STATUS\n0 when done, 1 when the data or the run failed, 2 for bad usage or an invalid "
         "pipeline, "
         "and 130 when interrupted.\n.SH SEE ALSO\nThe manual in /usr/share/doc/headrace.\n";
}

std::string completion_script(const CLI::App& app) {
  std::string cases;
  offer(app, "", cases);
  return fmt::format(R"(_headrace() {{
  local commands options word=${{COMP_WORDS[COMP_CWORD]}}
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} " in
{}  esac
  [[ $word != -* ]] || commands=$options
  COMPREPLY=($(compgen -W "$commands" -- "$word"))
}}
complete -o default -F _headrace headrace
)",
                     cases);
}

}  // namespace headrace::cli
