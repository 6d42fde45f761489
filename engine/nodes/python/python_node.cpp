#include "nodes/python/python_node.h"

#include "core/text.h"
#include "io/location.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

python::Launch launch_of(const NodeSetup& node) {
  const Parameters& parameters = node.parameters;
  const fs::path beside = is_remote(parameters.directory().native()) ? "." : parameters.directory() / ".";
  python::Launch launch{.folder = fs::weakly_canonical(fs::absolute(beside)),
                        .callable = parameters.text("callable"),
                        .timeout_seconds = parameters.number("timeout_s")};
  if (const auto live = node.options->live_callables.find(launch.callable);
      live != node.options->live_callables.end())
    launch.pickle = live->second;
  if (parameters.has("interpreter")) {
    const std::string& named = parameters.text("interpreter");
    launch.interpreter = named.find('/') == std::string::npos ? named : resolve_path(launch.folder, named);
  } else if (!node.options->python.empty()) {
    launch.interpreter = node.options->python;
    launch.module_path = python::shared_module_path();
  } else {
    const char* named = std::getenv("HEADRACE_PYTHON");
    launch.interpreter = named != nullptr && *named != '\0' ? named : "python3";
  }
  return launch;
}

// A module that loads a pipeline when imported would start workers that import it again, without end.
void refuse_within_an_import() {
  if (const char* module = std::getenv("HEADRACE_IMPORTING")) {
    fail(
        "a worker is importing {}, which itself loads a pipeline. Put that under `if __name__ == "
        "\"__main__\":`, "
        "or move the function to a module of its own.",
        module);
  }
}

}  // namespace

std::vector<ParameterSpec> python_parameters(std::string callable_help, std::vector<ParameterSpec> others) {
  std::vector<ParameterSpec> all{
      {.name = "callable",
       .help = std::move(callable_help) +
               " The module is beside the pipeline file, or installed; a path ending in "
               ".py works too.",
       .starter = "module:function"},
      {.name = "arguments",
       .type = ParameterType::ByName,
       .help = "Constant keyword arguments for it, as in {path: train.h5}.",
       .when_absent = "none"},
      {.name = "fields",
       .type = ParameterType::TextList,
       .help = "Names for the parts of a tuple that it gives. A nested dict's values get names such as "
               "target.boxes.",
       .when_absent = "its parameters' names, or field_0, field_1 and so on"},
      {.name = "signature",
       .type = ParameterType::ByName,
       .help =
           R"(Each field of the result and its type, as in {tokens: "int32[?]"}. Values are converted to it.)",
       .when_absent = "learnt from a first call"},
      {.name = "interpreter",
       .help = "The Python that runs it, such as .venv/bin/python. It needs NumPy.",
       .when_absent = "the caller's, HEADRACE_PYTHON or python3",
       .decides_elements = false},
      {.name = "timeout_s",
       .type = ParameterType::Number,
       .help = "After so many seconds on one element, it is taken to hang, and the run fails.",
       .default_value = std::to_string(python::kUsualTimeoutSeconds),
       .minimum = 0,
       .decides_elements = false}};
  all.insert(all.begin() + 1, others.begin(), others.end());
  return all;
}

std::shared_ptr<python::Pool> workers_of(const NodeSetup& node) {
  return node.state->get_shared<python::Pool>([&] {
    const Parameters& parameters = node.parameters;
    for (const auto& [name, field] : parameters.item_fields()) {
      if (name != "arguments")
        fail_parameter(name, name + " cannot depend on the item. Pass the item in arguments.");
    }
    const std::string& callable = parameters.text("callable");
    about_parameter("callable", ProblemKind::Design, [&] {
      const size_t colon = callable.rfind(':');
      if (colon == std::string::npos || colon == 0 || colon + 1 == callable.size())
        fail("callable must be written module:function, as in text:tokenise, not {}.", callable);
      require_python(*node.options, callable);
      refuse_within_an_import();
    });
    if (parameters.number("timeout_s") == 0) fail_parameter("timeout_s", "timeout_s must be more than 0.");
    return std::make_shared<python::Pool>(launch_of(node));
  });
}

void start_a_worker(const NodeSetup& node) {
  if (node.runs_python()) workers_of(node)->lease(1, nullptr);
}

}  // namespace headrace
