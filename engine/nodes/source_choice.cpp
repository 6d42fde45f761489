#include "nodes/source_choice.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "io/listing.h"
#include "nodes/data_sets.h"
#include "nodes/source_guesses.h"
#include "runtime/control.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using namespace data_sets;

class Proposals {
 public:
  explicit Proposals(const Document& design)
      : design_(design),
        base_(design.directory().empty() ? "" : (fs::absolute(design.directory()) / "").string()) {}

  void add_files(const Files& files) {
    const std::map<Kind, Files> kinds = by_kind(files);
    if (const auto unknown = kinds.find(Kind::Unknown); unknown != kinds.end())
      refuse(fmt::format("no source reads {}.", file_name_of(unknown->second.front())));
    for (const auto& [kind, of_kind] : kinds) add_kind(kind, of_kind);
  }

  // What a folder holds most of is its data; the rest is taken for read-me files, indexes and annotations.
  void add_folder(const std::string& folder) {
    Files files = list_files_under(folder);
    std::erase_if(files, [](const std::string& file) { return file.starts_with("__MACOSX/"); });
    if (files.empty()) fail("the folder {} holds no files.", folder);
    for (std::string& file : files) file.insert(0, folder + '/');
    std::ranges::sort(files);
    std::map<Kind, Files> kinds = by_kind(files);
    kinds.erase(Kind::Unknown);
    kinds.erase(Kind::Python);
    if (kinds.empty())
      refuse(
          fmt::format("no source reads the files in {}, such as {}.", folder, file_name_of(files.front())));
    const auto& [kind, data] = *std::ranges::max_element(kinds, {}, [](const auto& each) {
      return each.second.size() / (each.first == Kind::Text ? 4.0 : 1.0);
    });
    if (kind != Kind::Photos && kind != Kind::Sounds) return add_kind(kind, data);
    const auto tables = kinds.find(Kind::Csv);
    if (tables != kinds.end() && add_tables_of_files(folder, tables->second, kind, data)) return;
    // Annotations name their photos, and `images` and `masks` are no classes.
    Files lists = kinds.contains(Kind::Jsonl) ? kinds.at(Kind::Jsonl) : Files();
    std::erase_if(lists, [&](const std::string& list) {
      if (list.rfind('/') != folder.size()) return true;
      constexpr size_t kFirstRecordsBytes = 1024;
      const std::string start = start_of_file(list).substr(0, kFirstRecordsBytes);
      return std::ranges::none_of(
          data, [&](const std::string& file) { return start.find(file_name_of(file)) != std::string::npos; });
    });
    if (!lists.empty()) return add_kind(Kind::Jsonl, lists);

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
      if (kind == Kind::Photos) {
        add(name, "image_folder", {part});
      } else {
        add_set(name, kind, of_part);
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
  [[noreturn]] static void refuse(const std::string& reason) {
    fail(
        "{} There are sources for photos (JPEG, PNG, WebP, BMP), audio (WAV, FLAC, Ogg), CSV, JSON Lines, "
        "Parquet, TFRecord, tar, NumPy, IDX and text, also as gzip or zstd. Unpack or convert other data.",
        reason);
  }

  void add_kind(Kind kind, const Files& files) {
    if (kind == Kind::Python) {
      for (const std::string& file : files) add_generator(file);
      return;
    }
    const Groups sets = data_sets_of(kind, files);
    for (const auto& [name, of_set] : sets) add_set(sets.size() > 1 ? name : "", kind, of_set);
  }

  void add_set(const std::string& name, Kind kind, const Files& files) {
    add(name, source_type_for(kind), patterns_for(files));
    if (kind == Kind::Photos || kind == Kind::Sounds) add_loader(name, kind, "path):\n", "\"path\": path");
    if (kind == Kind::Binary) describe_tokens(files.front());
    if (kind != Kind::Idx && !(kind == Kind::Numpy && extension_of(files.front()) == "npy")) return;
    // Named apart, so that they can be zipped.
    for (const std::string& word : words_of(file_name_of(files.front()))) {
      if (word == "images" || word == "labels") set("field", word.substr(0, 5));
      if (word == "x" || word == "y") set("field", word);
    }
  }

  void describe_tokens(const std::string& file) {
    const TokenLayout layout = guess_token_layout(file);
    set("dtype", layout.dtype);
    set("length", std::to_string(layout.length));
    if (layout.header_bytes > 0) set("header_bytes", std::to_string(layout.header_bytes));
    set("field", "tokens");
    set("note", "The file does not say what it holds, so dtype and length are guesses.");
  }

  void add_generator(const std::string& file) {
    const std::string function = first_generator(file);
    if (function.empty())
      fail("{} has no function that yields, which is what a Python source needs.", file_name_of(file));
    start_chain("python_source", "python_source");
    set("callable", as_written(file) + ':' + function);
  }

  // Tables at the top of the folder, such as labels.csv, that have a row for each photo or recording.
  bool add_tables_of_files(const std::string& folder, Files tables, Kind kind, Files files) {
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
      add_loader(columns.size() > 1 ? name : "", kind,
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
  void add_loader(const std::string& name, Kind kind, const std::string& opening, const std::string& kept) {
    const bool photo = kind == Kind::Photos;
    const std::string id = nodes_.unused_id((name.empty() ? "" : name + '_') + (photo ? "photos" : "sounds"));
    nodes_.add_node(id, "map");
    nodes_.set_parameter(id, "input", Value::scalar(std::exchange(ends_.back(), id)));
    set("fn", fmt::format("def load({0}    {1} = {2}\n    return {{{3}, \"{1}\": {1}}}\n", opening,
                          photo ? "image" : "sound",
                          photo ? "read_file(path)" : "decode_audio(read_file(path), 16000)", kept));
  }

  // A function's paths follow Save As and --set only if they start from a variable.
  std::string add_variable(const std::string& folder) {
    Value& root = nodes_.root();
    if (root.find("variables") == nullptr) root.set("variables", Value::map());
    const Value* taken = design_.root().find("variables");
    std::string name = "data";
    for (int number = 2; root.find("variables")->find(name) || (taken && taken->find(name)); ++number)
      name = fmt::format("data_{}", number);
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

  void add(const std::string& name, const std::string& type, const std::vector<std::string>& paths) {
    Value list = Value::list();
    for (const std::string& path : paths) list.items.push_back(Value::scalar(as_written(path)));
    start_chain(id_for(name, type), type);
    nodes_.set_parameter(ends_.back(), type == "list_files" ? "pattern" : "path",
                         paths.size() == 1 ? list.items.front() : list);
  }

  std::string as_written(std::string path) const {
    if (path + '/' == base_) return ".";
    if (path.starts_with(base_)) path.erase(0, base_.size());
    if (path.starts_with('~')) path.insert(0, "./");
    for (size_t at = 0; (at = path.find("${", at)) != std::string::npos; at += 3) path.insert(at, "$");
    return path;
  }

  const Document& design_;
  std::string base_;
  Document nodes_;
  std::vector<std::string> ends_;  // of the chains, in their order
};

}  // namespace

Document propose_sources(const std::vector<std::string>& paths, const Document& design,
                         const std::stop_token& stop) {
  StopControl control(stop);
  const WorkScope scope({&control, {}});
  Proposals proposals(design);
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
