#include "nodes/detection/source_choice.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "io/listing.h"
#include "nodes/detection/annotated_sets.h"
#include "nodes/detection/data_sets.h"
#include "nodes/detection/source_guesses.h"
#include "pipeline/document/references.h"
#include "runtime/scheduling/control.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using namespace data_sets;

class Proposals {
 public:
  Proposals(const Document& design, const Catalogue& catalogue)
      : design_(design),
        formats_(formats_in(catalogue)),
        base_(design.directory().empty() ? "" : (fs::absolute(design.directory()) / "").string()) {}

  void add_files(Files files) {
    for (const std::string& file : add_annotated_sets(files)) std::erase(files, file);
    const auto [known, unknown] = by_format(files, formats_);
    if (!unknown.empty()) refuse(fmt::format("no source reads {}.", file_name_of(unknown.front())));
    for (const auto& [format, of_format] : known) add_format(format, of_format);
  }

  // What a folder holds most of is its data; the rest is taken for read-me files, indexes and annotations.
  void add_folder(const std::string& folder) {
    Files files = list_files_under(folder);
    std::erase_if(files, [](const std::string& file) { return file.starts_with("__MACOSX/"); });
    if (files.empty()) fail("the folder {} holds no files.", folder);
    for (std::string& file : files) file.insert(0, folder + '/');
    std::ranges::sort(files);
    if (!add_annotated_sets(files).empty()) return;
    std::map<Format, Files> kinds = by_format(files, formats_).known;
    std::erase_if(kinds, [](const auto& each) { return each.first.content == FileContent::Code; });
    if (kinds.empty())
      refuse(
          fmt::format("no source reads the files in {}, such as {}.", folder, file_name_of(files.front())));
    const auto most = std::ranges::max_element(kinds, {}, [](const auto& each) {
      return each.second.size() / (each.first.content == FileContent::Text ? 4.0 : 1.0);
    });
    const Format& format = most->first;
    const Files& data = most->second;
    if (!is_media(format.content)) return add_format(format, data);
    for (const auto& [other, of_other] : kinds) {
      if (other.content == FileContent::Table && add_tables_of_files(folder, of_other, format.content, data))
        return;
      if (other.content == FileContent::JsonLines && add_annotations(folder, other, of_other, data)) return;
    }

    Groups parts;
    for (const std::string& file : data) {
      const size_t slash = file.find('/', folder.size() + 1);
      parts[slash == std::string::npos ? folder : file.substr(0, slash)].push_back(file);
    }
    const bool split = std::ranges::all_of(parts, [&folder](const auto& part) {
      const std::vector<std::string> words = words_of(file_name_of(part.first));
      return part.first != folder && words.size() == 1 && names_a_split(words.front());
    });
    if (!split) parts = {{folder, data}};
    for (const auto& [part, of_part] : parts) {
      const std::string name = split ? lower_ascii(file_name_of(part)) : "";
      if (format.content == FileContent::Photos) {
        start_chain(id_for(name, "image_folder"), "image_folder");
        set("path", as_written(part));
      } else {
        add_set(name, format, of_part);
      }
    }
  }

  Document finish() {
    const auto trains = [](const std::string& id) { return id.starts_with("train"); };
    if (ends_.size() > 1 && std::ranges::count_if(ends_, trains) == 1)
      nodes_.root().set("output", Value::scalar(*std::ranges::find_if(ends_, trains)));
    return std::move(nodes_);
  }

 private:
  [[noreturn]] void refuse(const std::string& reason) const {
    std::vector<std::string> names;
    names.reserve(formats_.size());
    for (const Format& format : formats_) names.emplace_back(format.kind->name);
    fail("{} There are sources for {}. Each file may be compressed. Unpack or convert other data.", reason,
         join(names, ", "));
  }

  // Returns the files that they are read from.
  Files add_annotated_sets(const Files& files) {
    Files used;
    for (const AnnotatedSet& each : annotated_sets(files)) {
      start_chain(id_for(each.name, each.type), each.type);
      set("path", as_written(each.path));
      if (!each.images.empty()) set("images", as_written(each.images));
      for (const auto& [parameter, value] : each.settings)
        nodes_.set_parameter(ends_.back(), parameter, value);
      used.push_back(each.path);
    }
    return used;
  }

  void add_format(const Format& format, const Files& files) {
    if (format.content == FileContent::Code) {
      for (const std::string& file : files) add_set("", format, {file});
      return;
    }
    const Groups sets = data_sets_of(format.content, files);
    for (const auto& [name, of_set] : sets) add_set(sets.size() > 1 ? name : "", format, of_set);
  }

  void add_set(const std::string& name, const Format& format, const Files& files) {
    Value paths = Value::list();
    for (const std::string& pattern : patterns_for(files))
      paths.items.push_back(Value::scalar(as_written(pattern)));
    start_chain(id_for(name, format.source->type), format.source->type);
    nodes_.set_parameter(ends_.back(), format.source->parameters.front().name,
                         paths.items.size() == 1 ? paths.items.front() : paths);
    if (format.kind->suggest != nullptr) {
      for (const auto& [parameter, value] : format.kind->suggest(files.front(), as_written(files.front())))
        nodes_.set_parameter(ends_.back(), parameter, value);
    }
    if (is_media(format.content)) add_loader(name, format.content, "path):\n", "\"path\": path");
  }

  // Lists at the top of the folder that name its photos, whose sub-folders `images` and `masks` are then no
  // classes.
  bool add_annotations(const std::string& folder, const Format& format, Files lists, const Files& files) {
    std::erase_if(lists, [&](const std::string& list) {
      if (list.rfind('/') != folder.size()) return true;
      constexpr size_t kFirstRecordsBytes = 1024;
      const std::string start = start_of_file(list).substr(0, kFirstRecordsBytes);
      return std::ranges::none_of(files, [&](const std::string& file) {
        return start.find(file_name_of(file)) != std::string::npos;
      });
    });
    if (!lists.empty()) add_format(format, lists);
    return !lists.empty();
  }

  // Tables at the top of the folder, such as labels.csv, that have a row for each photo or recording.
  bool add_tables_of_files(const std::string& folder, Files tables, FileContent content, Files files) {
    std::erase_if(tables, [&folder](const std::string& table) {
      return table.rfind('/') != folder.size() || file_name_of(table).find("submission") != std::string::npos;
    });
    if (tables.size() > kMostSources) return false;
    for (std::string& file : files) file.erase(0, folder.size() + 1);
    std::map<std::string, FileColumn> columns;
    for (const std::string& table : tables) {
      const std::optional<FileColumn> column = find_file_column(table, files);
      // Those would mean something else in a function's text.
      if (column &&
          (column->name + column->prefix + column->suffix).find_first_of("{}\\\"") == std::string::npos)
        columns.emplace(file_name_of(table), *column);
    }
    if (columns.empty()) return false;
    const std::string variable = add_variable(folder);
    for (const auto& [table, column] : columns) {
      const std::string name = join(words_of(table.substr(0, table.find('.'))), "_");
      start_chain(id_for(name, "csv"), "csv");
      set("path", fmt::format("${{{}}}/{}", variable, table));
      describe_table(column);
      add_loader(columns.size() > 1 ? name : "", content,
                 fmt::format("**row):\n    name = row[\"{}\"]\n    path = f\"{{{}}}/{}{{name}}{}\"\n",
                             column.name, variable, column.prefix, column.suffix),
                 "**row");
    }
    return true;
  }

  void describe_table(const FileColumn& column) {
    Value types;
    types.set(column.name, Value::scalar("bytes"));  // so that 0042 stays as it is spelt
    nodes_.set_parameter(ends_.back(), "types", types);
    if (column.delimiter == '|') set("quote", "none");
    if (column.made_up_names.empty()) return;
    Value names = Value::list();
    for (const std::string& name : column.made_up_names) names.items.push_back(Value::scalar(name));
    nodes_.set_parameter(ends_.back(), "names", names);
    set("delimiter", column.delimiter == '\t' ? "tab" : std::string(1, column.delimiter));
  }

  // `opening` is the function from its parameters on, as far as giving `path` a value.
  void add_loader(const std::string& name, FileContent content, const std::string& opening,
                  const std::string& kept) {
    const auto [noun, field, value] =
        content == FileContent::Photos ? std::array{"photos", "image", "read_file(path)"}
        : content == FileContent::Videos
            ? std::array{"clips", "clip", R"(decode_video(read_file(path), frames=16, start="spread"))"}
            : std::array{"sounds", "sound", "decode_audio(read_file(path), 16000)"};
    const std::string id = nodes_.unused_id((name.empty() ? "" : name + '_') + noun);
    nodes_.add_node(id, "map");
    nodes_.set_parameter(id, "input", Value::scalar(std::exchange(ends_.back(), id)));
    set("fn", fmt::format("def load({0}    {1} = {2}\n    return {{{3}, \"{1}\": {1}}}\n", opening, field,
                          value, kept));
  }

  // A function's paths follow Save As and --set only if they start from a variable.
  std::string add_variable(const std::string& folder) {
    Value& root = nodes_.root();
    if (root.find("variables") == nullptr) root.set("variables", Value::map());
    const Value* taken = design_.root().find("variables");
    const std::string name = unused_name("data", [&](const std::string& each) {
      return root.find("variables")->find(each) || (taken && taken->find(each));
    });
    Value path = Value::scalar(as_written(folder));
    path.quoted = true;  // a folder may be called 2024
    root.find("variables")->set(name, path);
    return name;
  }

  static std::string id_for(const std::string& name, const std::string& type) {
    return name.empty() ? type : names_a_split(name) ? name + "_data" : name;
  }

  void start_chain(const std::string& id, const std::string& type) {
    nodes_.add_node(ends_.emplace_back(nodes_.unused_id(id)), type);
  }

  // On the latest node.
  void set(const std::string& parameter, const std::string& text) {
    nodes_.set_parameter(ends_.back(), parameter, Value::scalar(text));
  }

  std::string as_written(std::string path) const {
    if (path + '/' == base_) return ".";
    if (path.starts_with(base_)) path.erase(0, base_.size());
    if (path.starts_with('~')) path.insert(0, "./");
    return escape_references(path);
  }

  const Document& design_;
  std::vector<Format> formats_;
  std::string base_;
  Document nodes_;
  std::vector<std::string> ends_;  // of the chains, in their order
};

}  // namespace

Document propose_sources(const std::vector<std::string>& paths, const Document& design,
                         const Catalogue& catalogue, const std::stop_token& stop) {
  StopControl control(stop);
  const WorkScope scope({&control, {}});
  Proposals proposals(design, catalogue);
  std::set<std::string> files;
  for (const std::string& each : paths) {
    std::string path = fs::absolute(each);
    if (path.size() > 1 && path.ends_with('/')) path.pop_back();
    std::error_code error;
    if (fs::is_directory(path, error)) {
      proposals.add_folder(path);
    } else if (error) {
      fail("cannot read {}: {}.", path, error.message());
    } else {
      files.insert(path);
    }
  }
  proposals.add_files({files.begin(), files.end()});
  return proposals.finish();
}

}  // namespace headrace
