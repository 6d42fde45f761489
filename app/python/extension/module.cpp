#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "app/python/extension/documents.h"
#include "app/python/extension/lent_tensor.h"
#include "app/python/extension/session.h"
#include "cuda/load/driver.h"
#include "pipeline/document/literal.h"
#include "python/process.h"

namespace headrace::python {
namespace {

using namespace nb::literals;

// Paths come as bytes, since they need not be UTF-8.
std::string text_of(nb::handle bytes) {
  const auto held = nb::cast<nb::bytes>(bytes);
  return {held.c_str(), held.size()};
}

std::vector<std::string> sys_path() {
  const nb::object encode = nb::module_::import_("os").attr("fsencode");
  std::vector<std::string> folders;
  for (const nb::handle entry : nb::module_::import_("sys").attr("path")) {
    if (nb::isinstance<nb::str>(entry)) folders.push_back(text_of(encode(entry)));
  }
  return folders;
}

void open_session(Session* self, const nb::bytes& path, const nb::dict& overrides, const std::string& node,
                  std::optional<uint64_t> seed, int threads, int64_t memory_budget, bool allow_python,
                  const nb::bytes& python, bool watch, bool takes_gpu_tensors, size_t alignment,
                  std::optional<std::pair<int64_t, int64_t>> rank, int64_t local_ranks, bool evens_steps,
                  std::optional<std::string> text, std::map<std::string, std::vector<std::string>> places,
                  const std::map<std::string, std::string>& live) {
  SessionOptions options{.check = {.output = node,
                                   .threads = threads,
                                   .allow_python = allow_python,
                                   .python = text_of(python),
                                   .local_ranks = local_ranks,
                                   .reader_evens_steps = evens_steps},
                         .run = {.seed = seed,
                                 .threads = threads,
                                 .memory_budget = memory_budget,
                                 .sink_takes_gpu_elements = takes_gpu_tensors},
                         .watch = watch,
                         .alignment = alignment,
                         .text = std::move(text),
                         .places = std::move(places)};
  options.check.live_callables.insert(live.begin(), live.end());
  for (const auto& [name, value] : overrides)
    options.check.overrides.push_back({text_of(name), text_of(value)});
  if (rank) options.check.given_rank = {rank->first, rank->second};
  const std::vector<std::string> folders = sys_path();
  cuda::search_python_packages({folders.begin(), folders.end()});
  if (allow_python) share_module_path(folders);
  new (self) Session(text_of(path), std::move(options));
}

std::optional<std::pair<int64_t, int64_t>> launched_rank() {
  try {
    const Rank rank = rank_from_launcher();
    return std::pair(rank.index, rank.count);
  } catch (const Error&) {  // the check reports it, if the rank matters
    return std::nullopt;
  }
}

void bind_session(nb::module_& module) {
  nb::class_<Progress>(module, "Progress")
      .def(nb::init<>())
      .def_ro("epoch", &Progress::epoch)
      .def_rw("in_epoch", &Progress::in_epoch)
      .def_rw("in_all", &Progress::in_all)
      .def_prop_ro("legs",
                   [](const Progress& self) {
                     size_t segments = 0;
                     for (const auto& [id, node] : self.resumed) segments += node.segments.size();
                     return segments;
                   })
      .def("copy", [](const Progress& self) { return self; })
      .def("start_of", &Progress::start_of);

  nb::class_<Session>(module, "Session")
      .def("__init__", open_session, "path"_a, "overrides"_a, "node"_a, "seed"_a.none(), "threads"_a,
           "memory_budget"_a, "allow_python"_a, "python"_a, "watch"_a, "takes_gpu_tensors"_a, "alignment"_a,
           "rank"_a.none(), "local_ranks"_a, "evens_steps"_a, "text"_a.none(), "places"_a, "live"_a)
      .def("facts", &Session::facts)
      .def("begin_epoch", &Session::begin_epoch)
      .def("seek", &Session::seek)
      .def("at_end", &Session::at_end)
      .def("next", &Session::next)
      .def("end_epoch", &Session::end_epoch)
      .def("close", &Session::close)
      .def("progress", &Session::progress)
      .def("save", &Session::save)
      .def("restore", &Session::restore)
      .def("report", &Session::report)
      .def("skipped", &Session::skipped);
}

}  // namespace
}  // namespace headrace::python

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro chooses it
NB_MODULE(_engine, module) {
  nanobind::set_leak_warnings(false);  // frameworks and daemon threads keep batches until the process ends
  module.attr("version") = HEADRACE_VERSION;
  module.def("is_forked", headrace::python::is_forked);
  module.def("parse_size", [](const std::string& text) { return headrace::parse_size(text); });
  module.def("launched_rank", headrace::python::launched_rank);
  module.def("choose_gpu", headrace::cuda::choose_gpu, nanobind::arg("ordinal").none());
  headrace::python::bind_tensor(module);
  headrace::python::bind_session(module);
  headrace::python::bind_documents(module);
}
