#include "export/portable.h"

#include <algorithm>

#include "export/python_text.h"
#include "function/syntax/names.h"
#include "io/file.h"
#include "io/location.h"
#include "pipeline/document/references.h"
#include "pipeline/overrides.h"
#include "pipeline/storing/fingerprint.h"
#include "pipeline/variable_uses.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr size_t kNowhere = std::string::npos;

bool is_relative(const std::string& path) {
  return !path.starts_with('/') && path != "~" && !path.starts_with("~/") && !is_remote(path);
}

std::string anchored(const fs::path& base, const std::string& path) {
  if (!is_relative(path)) return path;
  const std::string root = escape_references(fs::canonical(base / ".").string());
  return path.empty() || path == "." ? root : root + '/' + path;
}

bool has_credentials(const std::string& text) { return is_remote(text) && without_credentials(text) != text; }

std::string bare_url(std::string url) {
  url.resize(std::min(url.find('?'), url.size()));
  const size_t host = url.find("://") + 3;
  const size_t user_end = url.rfind('@', url.find('/', host));
  return user_end == kNowhere ? url : url.erase(host, user_end + 1 - host);
}

bool reads_files(const std::string& function) {
  const fn::NameUsage usage = fn::name_usage(function);
  return std::ranges::count(usage.calls, "read_file") > 0 ||
         std::ranges::count(usage.free, "read_file", &fn::FreeName::name) > 0;
}

class PortableRewriter {
 public:
  explicit PortableRewriter(ExportJob& job) : job_(job), result_{job.document} {}

  PortablePipeline finish() {
    write_in_options();
    if (const Value* written = root().find("variables")) variables_ = *written;
    define_variables();
    for (const std::string& id : result_.document.node_ids()) find_uses(id);
    for (Value::Entry& variable : variables_.entries) note_other_uses(variable.value, true);

    for (const Path& path : paths_) rewrite(path);
    for (const auto& [id, source] : readers_) anchor_for_reading(id, source);
    for (Value::Entry& variable : variables_.entries) {
      if (file_of(&variable.value) != nullptr) copy_loaded(variable);
    }
    drop_credentials();
    for (Value::Entry& variable : added_.entries) variables_.set(variable.key, std::move(variable.value));
    if (!variables_.entries.empty()) root().set("variables", variables_);
    return std::move(result_);
  }

 private:
  struct Path {
    std::string node;
    const ParameterSpec* spec;
    Value* value;
    bool from_command_line;
  };

  Value& root() { return result_.document.root(); }

  void write_in_options() {
    for (const Override& change : job_.options.overrides) {
      overridden_.insert(change.name);
      write_override(result_.document, change.name, parse_override(change.value));
    }
    if (!job_.options.output.empty()) root().set("output", Value::scalar(job_.options.output));
  }

  void define_variables() {
    for (const Value::Entry& variable : variables_.entries) {
      names_.insert(variable.key);
      try {
        expanded_.define(variable.key, variable.value, overridden_.contains(variable.key),
                         job_.document.directory());
      } catch (const Error&) {  // its file is missing, which is noted when it cannot be copied
      }
    }
  }

  // Records the variables that are used other than at the start of a path, since those must keep their
  // values.
  void note_other_uses(Value& value, bool may_start_a_path) {
    for_each_scalar(value, [&](const Value& scalar) {
      const bool starts_a_path = may_start_a_path && !leading_reference(scalar.text).empty();
      const std::vector<std::string_view> references = references_in(scalar.text);
      for (size_t i = starts_a_path ? 1 : 0; i < references.size(); ++i) other_uses_.emplace(references[i]);
    });
  }

  void find_uses(const std::string& id) {
    const NodeDescriptor* descriptor = job_.catalogue.find(result_.document.type_of(id));
    for (Value::Entry& parameter : root().find("nodes")->find(id)->entries) {
      const ParameterSpec* spec = descriptor->find(parameter.key);
      if (spec == nullptr || spec->name == "note") continue;
      if (spec->type == ParameterType::Function) {
        Value::Entry whole = parameter;
        if (const Value* shared = root().find("functions")) whole.value.text.insert(0, shared->text + '\n');
        functions_ += whole.value.text + '\n';
        const std::set<std::string> names = variables_used_by(result_.document, whole);
        if (reads_files(whole.value.text)) {
          readers_.emplace_back(id, names);
        } else {
          other_uses_.insert(names.begin(), names.end());
        }
        continue;
      }
      const bool is_path = spec->type == ParameterType::Files || spec->type == ParameterType::Folder;
      note_other_uses(parameter.value, is_path);
      if (is_path)
        paths_.push_back({id, spec, &parameter.value, overridden_.contains(id + '.' + spec->name)});
    }
  }

  void list_variable(const std::string& name) {
    std::vector<std::string>& listed = result_.path_variables;
    if (std::find(listed.begin(), listed.end(), name) == listed.end()) listed.push_back(name);
  }

  fs::path base_of(bool from_command_line) const {
    return from_command_line ? fs::path() : job_.document.directory();
  }

  bool can_anchor(const std::string& name) {
    Value* variable = variables_.find(name);
    if (variable == nullptr || variable->is_map() || other_uses_.contains(name)) return false;
    bool can = true;
    for_each_scalar(*variable, [&](const Value& scalar) {
      const std::string inner = leading_reference(scalar.text);
      can = can && (inner.empty() || can_anchor(inner));
    });
    return can;
  }

  void anchor(const std::string& name) {
    for_each_scalar(*variables_.find(name), [&](Value& scalar) {
      if (const std::string inner = leading_reference(scalar.text); !inner.empty()) return anchor(inner);
      scalar.text = anchored(base_of(overridden_.contains(name)), scalar.text);
      list_variable(name);
    });
  }

  // Returns a reference to a variable with this value, and adds that variable if there is none yet.
  std::string path_reference(const std::string& value, const std::string& stem) {
    const auto found = std::find_if(added_.entries.begin(), added_.entries.end(),
                                    [&](const Value::Entry& each) { return each.value.text == value; });
    std::string name = found != added_.entries.end() ? found->key : claim_name(names_, stem);
    // A checkpoint depends on each variable whose name is a word in a function, and the data must be free to
    // move.
    while (mentions(functions_, name)) name = claim_name(names_, stem);
    added_.set(name, Value::scalar(value));
    list_variable(name);
    return reference_to(name);
  }

  void rewrite(const Path& path) {
    Variables::Result whole;
    try {
      whole = expanded_.substitute_paths(*path.value, path.from_command_line);
    } catch (const Error&) {
      return;  // it uses a variable whose file is missing
    }
    bool is_none = path.spec->when_absent && path.value->text == "none";
    bool spell_out = false;
    bool was_relative = false;
    for_each_scalar(whole.value, [&](const Value& scalar) {
      spell_out = spell_out || has_credentials(scalar.text);
      was_relative = was_relative || is_relative(scalar.text);
    });
    for_each_scalar(*path.value, [&](const Value& scalar) {
      const std::string name = leading_reference(scalar.text);
      spell_out = spell_out || (!name.empty() && !can_anchor(name));
    });
    if (is_none || whole.value.is_null()) return;
    if (spell_out && whole.item_fields.empty()) {
      *path.value = whole.value;
      for_each_scalar(*path.value, [](Value& scalar) { scalar.text = escape_references(scalar.text); });
    }
    for_each_scalar(*path.value, [&](Value& scalar) { rewrite(path, scalar.text, was_relative); });

    const CheckedNode* checked = job_.pipeline.find(path.node);
    if (was_relative && checked != nullptr && !checked->facts.source.path_prefixes.empty())
      job_.note(path.node, "its `path` field now starts with the whole folder, as the variable has it.");
  }

  void rewrite(const Path& path, std::string& text, bool is_relative) {
    const std::string name = leading_reference(text);
    const fs::path base = base_of(path.from_command_line || overridden_.contains(name));
    const std::string stem = path.spec->decides_elements ? "data" : "cache";
    if (name.starts_with(kItemPrefix)) return;
    if (!name.empty()) {
      if (can_anchor(name)) return anchor(name);
      if (is_relative) text = path_reference(anchored(base, ""), stem) + '/' + text;
      return;
    }
    const size_t open = text.find_first_of("*?[{$");
    if (has_credentials(text) && references_in(text).empty()) {
      text = path_reference(text, stem);
    } else if (path.spec->type == ParameterType::Folder && open == kNowhere) {
      text = path_reference(anchored(base, text), stem);
    } else if (const size_t slash = text.rfind('/', open); slash == kNowhere) {
      text = path_reference(anchored(base, ""), stem) + '/' + text;
    } else if (slash > 0 && text[slash - 1] != '/') {
      text = path_reference(anchored(base, text.substr(0, slash)), stem) + text.substr(slash);
    }
  }

  // A function works out its paths as it runs, so only those that start with a variable can follow the data.
  void anchor_for_reading(const std::string& id, const std::set<std::string>& names) {
    for (const Value::Entry& variable : expanded_.all().entries) {
      const std::string& text = variable.value.text;
      std::error_code absent;
      if (names.contains(variable.key) && !text.empty() && can_anchor(variable.key) &&
          fs::exists(base_of(overridden_.contains(variable.key)) / text, absent))
        anchor(variable.key);
    }
    job_.note(id,
              "a relative path that it gives read_file now starts from the bundle's folder. Start such a "
              "path with a variable, or copy those files there.");
  }

  void copy_loaded(Value::Entry& variable) {
    Value& file = *variable.value.find("file");
    try {
      const std::string path =
          resolve_path(job_.document.directory(),
                       expanded_.substitute_paths(file, overridden_.contains(variable.key)).value.text);
      if (is_remote(path)) return;
      const fs::path copy = fs::path("files") / (claim_name(copies_, python_name(variable.key)) + ".json");
      result_.loaded_files.push_back({copy, std::string(read_file_up_to(path, kMaxYamlBytes).view())});
      file.text = copy.string();
    } catch (const Error& error) {
      job_.note("", fmt::format("the file of the variable {} is not in the bundle: {}", variable.key,
                                error.what()));
    }
  }

  void drop_credentials() {
    std::vector<std::string> urls;
    for (Value* section : {&variables_, &added_}) {
      for (Value::Entry& variable : section->entries) {
        for_each_scalar(variable.value, [&](Value& scalar) {
          if (!has_credentials(scalar.text)) return;
          urls.push_back(std::exchange(scalar.text, bare_url(scalar.text)));
          job_.note("",
                    fmt::format("the user, password and query of the URL in {0} are left out. Give the whole "
                                "URL with --set {0}=URL.",
                                variable.key));
        });
      }
    }
    for (Value::Entry& variable : variables_.entries) {
      const std::string& text = variable.value.text;
      const auto is_secret_of = [&](const std::string& url) {
        return url.find(text) != kNowhere && bare_url(url).find(text) == kNowhere;
      };
      constexpr size_t kShortestSecret = 4;
      if (text.size() < kShortestSecret || std::none_of(urls.begin(), urls.end(), is_secret_of)) continue;
      variable.value = Value::scalar("left-out");
      job_.note("", fmt::format("the value of {} is left out, as it is part of a URL's credentials.",
                                variable.key));
    }
  }

  ExportJob& job_;
  PortablePipeline result_;
  Value variables_ = Value::map();  // as written
  Value added_ = Value::map();
  Variables expanded_;
  std::vector<Path> paths_;
  std::vector<std::pair<std::string, std::set<std::string>>> readers_;  // functions that call read_file
  std::set<std::string> overridden_;
  std::set<std::string> other_uses_;
  std::set<std::string> names_;  // the variables, old and new
  std::string functions_;        // the text of every function
  std::set<std::string> copies_;
};

}  // namespace

PortablePipeline make_portable(ExportJob& job) { return PortableRewriter(job).finish(); }

}  // namespace headrace
