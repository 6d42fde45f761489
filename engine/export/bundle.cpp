#include <algorithm>

#include "core/text.h"
#include "export/portable.h"
#include "export/python_text.h"
#include "io/file.h"
#include "io/listing.h"
#include "pipeline/document/references.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxModuleBytes = int64_t{64} << 20;

// The top-level modules that `import a.b, c` and `from d import e` name.
std::set<std::string> imports_of(std::string_view source) {
  std::set<std::string> modules;
  for (std::string_view line : lines_of(source)) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.starts_with("from ")) line = line.substr(0, line.find(" import"));
    if (line.starts_with("from ") || line.starts_with("import ")) modules.merge(names_in(line));
  }
  return modules;
}

// Copies the modules that lie beside the pipeline, and those beside it that they import.
class ModuleCopier {
 public:
  ModuleCopier(ExportJob& job, std::vector<ExportFile>& files) : job_(job), files_(files) {}

  bool copy(const std::string& module) {
    const fs::path folder = job_.document.directory();
    std::vector<std::string> names;
    if (module != python_name(module)) return false;
    if (fs::is_regular_file(folder / (module + ".py"))) {
      names.push_back(module + ".py");
    } else if (fs::is_directory(folder / module)) {
      const bool is_package = fs::exists(folder / module / "__init__.py");
      for (const std::string& name : list_files_under(folder / module)) {
        if (name.ends_with(".py") || (is_package && !name.ends_with(".pyc")))
          names.push_back(fs::path(module) / name);
      }
    }
    if (seen_.insert(module).second) {
      for (const std::string& name : names) copy_file(folder, name);
    }
    return !names.empty();
  }

  // Copies the file of a callable such as tools/text.py:encode.
  bool copy_script(const fs::path& path) {
    const std::string name = path.lexically_normal().string();
    if (path.is_absolute() || name.starts_with("..") ||
        !fs::is_regular_file(job_.document.directory() / name))
      return false;
    if (seen_.insert(name.substr(0, name.size() - 3)).second) copy_file(job_.document.directory(), name);
    return true;
  }

 private:
  void copy_file(const fs::path& folder, const std::string& name) {
    const auto size = static_cast<int64_t>(fs::file_size(folder / name));
    if (bytes_ + size > kMaxModuleBytes) {
      return job_.note(
          "", fmt::format("the Python modules take more than {}, so some of their files are left out. "
                          "Copy them yourself.",
                          format_bytes(kMaxModuleBytes)));
    }
    bytes_ += size;
    const Bytes contents = read_file((folder / name).string());
    files_.push_back({name, std::string(contents.view())});
    if (!name.ends_with(".py")) return;
    for (const std::string& module : imports_of(contents.view())) copy(module);
  }

  ExportJob& job_;
  std::vector<ExportFile>& files_;
  std::set<std::string> seen_;
  int64_t bytes_ = 0;
};

// Returns whether any node runs Python.
bool copy_modules(ExportJob& job, const Document& document, std::vector<ExportFile>& files) {
  Variables variables;
  if (const Value* written = document.root().find("variables")) {
    for (const Value::Entry& each : written->entries) {
      if (each.value.is_scalar() && references_in(each.value.text).empty())
        variables.define(each.key, each.value, false, {});
    }
  }
  ModuleCopier copier(job, files);
  for (const auto& node : job.python_nodes()) {
    std::string callable = document.parameter(node.first, "callable")->text;
    try {
      callable = variables.substitute(Value::scalar(callable)).value.text;
    } catch (const Error&) {  // it is then noted as not found
    }
    const size_t ending = callable.rfind(".py:");
    const bool is_script = ending != std::string::npos;
    const std::string module = callable.substr(0, is_script ? ending + 3 : callable.find_first_of(".:"));
    job.note(node.first,
             (is_script ? copier.copy_script(module) : copier.copy(module))
                 ? fmt::format(
                       "the scripts run {}, whose module is in the bundle. The packages that it imports and "
                       "the files that it opens are not.",
                       callable)
                 : fmt::format("{} does not lie beside the pipeline, so install it on the other machine.",
                               module));
  }
  return !job.python_nodes().empty();
}

// Slurm's directives have no quoting to rely on.
std::string job_name(const ExportJob& job) {
  std::string name = job.document.path().stem().string().substr(0, 40);
  std::replace_if(
      name.begin(), name.end(),
      [](char each) { return std::isalnum(static_cast<uint8_t>(each)) == 0 || each < 0; }, '_');
  return name.empty() ? "headrace" : name;
}

std::string instructions(const PortablePipeline& portable, const std::string& script) {
  std::string settings;
  for (const std::string& name : portable.path_variables)
    settings += " --set " + shell_quoted(name + "=PATH");
  std::string text = fmt::format(
      "This folder is a Headrace pipeline, in pipeline.yaml, and the scripts that run it. It needs the "
      "headrace\n"
      "Python package, which brings the command line too; training also needs PyTorch.\n\n"
      "    ./run.sh            runs the pipeline alone, and says what limits it\n"
      "    ./torchrun.sh       trains with {0}: a rank on each GPU, or RANKS=2 ./torchrun.sh\n"
      "    sbatch slurm.sh     does that on each node of a Slurm job; submit it from this folder\n\n"
      "{0} trains a small stand-in model: put your own in its place.\n",
      script);
  if (settings.empty()) return text;
  return text +
         fmt::format(
             "\nThe data is not included. Say where it is under `variables` in pipeline.yaml, or to any "
             "script:\n\n    ./run.sh{}\n",
             settings);
}

}  // namespace

std::vector<ExportFile> bundle_files(ExportJob& job) {
  PortablePipeline portable = make_portable(job);
  std::vector<ExportFile> files{{"pipeline.yaml", portable.document.to_text()}};
  files.insert(files.end(), portable.loaded_files.begin(), portable.loaded_files.end());
  const bool runs_python = copy_modules(job, portable.document, files);

  std::set<std::string> stems;
  for (const ExportFile& file : files) stems.insert(file.path.begin()->stem());
  const std::string script = claim_name(stems, "train") + ".py";
  files.push_back({script, torch_script(job, "pipeline.yaml", true)});
  files.push_back(
      {"run.sh",
       filled_template("run.sh", {{"options", runs_python ? "options=(--allow-python)\n" : "options=()\n"}}),
       true});
  files.push_back(
      {"torchrun.sh", filled_template("torchrun.sh", {{"script", "script=" + script + '\n'}}), true});
  files.push_back({"slurm.sh",
                   filled_template("slurm.sh", {{"name", "#SBATCH --job-name=" + job_name(job) + '\n'}}),
                   true});
  files.push_back({"README.txt", instructions(portable, script)});
  return files;
}

}  // namespace headrace
