#include "formats/records/parquet_survey.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/count.h"
#include "core/text.h"
#include "core/work.h"
#include "formats/records/parquet_paths.h"
#include "io/location.h"

namespace headrace::parquet {
namespace {

constexpr size_t kSampledRemoteFiles = 16;
// Only values can tell whether inner lists are ragged, or long decimals fit. This much of them is read.
constexpr int64_t kScannedBytes = int64_t{1} << 30;
constexpr int64_t kScannedBytesOfARemoteFile = 2 << 20;
constexpr int64_t kBytesOfAScan = 256 << 10;

const TensorType kText{DType::Bytes};

std::optional<DType> widest(DType one, DType other) {
  if (one == other) return one;
  if (one > other) std::swap(one, other);
  if (one == DType::Bool || other == DType::Bytes) return std::nullopt;
  if (is_float(one)) return other;
  if (is_float(other)) return size_of(one) <= 2 && other != DType::Float64 ? DType::Float32 : DType::Float64;
  if (one == DType::UInt8 && other == DType::Int8) return DType::Int16;
  return other == DType::UInt16 && one != DType::UInt8 ? DType::Int32 : other;
}

// What some files hold in a column.
struct Contents {
  // Each kind gives way to those after it.
  enum class Kind { Untyped, AllNull, Values };

  Kind kind = Kind::Values;
  TensorType type;

  void widen(const Contents& other) {
    if (kind != other.kind) {
      const bool is_weaker = kind < other.kind;
      const Contents weak = is_weaker ? *this : other;
      if (is_weaker) *this = other;
      if (kind == Kind::AllNull && weak.type.shape.rank() > 0) {
        *this = weak;
      } else if (weak.type.shape.rank() > type.shape.rank()) {
        type = kText;
      } else {
        type.shape.loosen(weak.type.shape);
      }
    } else if (kind == Kind::Untyped) {
      const bool is_deeper = other.type.shape.rank() > type.shape.rank();
      type.shape.loosen(is_deeper ? std::exchange(type, other.type).shape : other.type.shape);
    } else if (const auto dtype = widest(type.dtype, other.type.dtype);
               dtype && type.shape.rank() == other.type.shape.rank()) {
      type.dtype = *dtype;
      type.shape.loosen(other.type.shape);
    } else {
      type = kText;
    }
  }
};

struct SeenColumn {
  std::string name;
  std::vector<std::string> parents;
  Contents contents;
  std::string time_unit;
};

struct SeenFile {
  std::vector<SeenColumn> columns;
  std::vector<RowGroup> groups;
  int64_t scanned_bytes = 0;
  std::shared_ptr<const OpenFile> file;
  std::optional<Error> error;
};

// Whether the column has a value that only text can hold. It reads until `scanned` reaches `most`.
bool needs_text(const OpenFile& file, const StoredColumn& column, int64_t most, int64_t& scanned) {
  const FieldPlan plan{{column.name, *column.type}};
  const int64_t before = scanned;
  for (int group = 0; group < std::ssize(file.groups); ++group) {
    const GroupAccess access{
        .file = file, .group = group, .least_read_bytes = is_remote(file.path) ? kBytesOfAScan : 0};
    FieldReader reader(access, plan, column);
    const int64_t rows = file.groups[group].rows;
    const parquet_plugin::Extent extent = file.extent(group, column.leaves.front());
    const int64_t row_bytes = std::max(extent.encoded_bytes, extent.entries) / std::max<int64_t>(rows, 1) + 1;
    for (int64_t row = 0, step = 0; row < rows && !reader.damage(); row += step) {
      if (scanned >= most && scanned > before) return false;
      step = std::clamp<int64_t>(kBytesOfAScan / row_bytes, 1, std::min<int64_t>(rows - row, 4096));
      scanned = add_counts(scanned, step * row_bytes);
      Flaws flaws;
      reader.take(step, false, flaws);
      if (std::ranges::any_of(flaws, [](const auto& flaw) { return flaw.second.is_cured_by_text; }))
        return true;
    }
  }
  return false;
}

class Surveyor {
 public:
  Surveyor(const SourcePaths& files, const ParquetOptions& options)
      : files_(files), options_(options), wanted_(options.columns.begin(), options.columns.end()) {}

  Survey run() {
    if (files_.paths.empty()) return {.count = 0};
    std::map<size_t, SeenFile> remote = sample_of_remote_files();
    survey_.count = 0;
    std::optional<Error> first_error;
    int64_t scanned = 0;
    for (size_t index = 0; index < files_.paths.size(); ++index) {
      throw_if_cancelled();
      const std::string& path = files_.paths[index];
      // Of many remote files, others are tried only while none has been readable.
      if (is_remote(path) && !remote.contains(index) && any_was_read_) {
        survey_.count.reset();
        continue;
      }
      const int64_t least = kScannedBytes / 4 / std::ssize(files_.paths);
      SeenFile seen = remote.contains(index) ? std::move(remote[index])
                                             : look_at(path, std::max(kScannedBytes - scanned, least));
      scanned = add_counts(scanned, seen.scanned_bytes);
      if (!seen.error) {
        add(index, std::move(seen));
        continue;
      }
      // Otherwise the run reports it when it reaches that file.
      if (!any_was_read_ && (!files_.skips_errors || !is_bad_data(seen.error->problem)))
        throw Error(*seen.error);
      if (!first_error) first_error = seen.error;
      survey_.count.reset();
    }
    if (!any_was_read_ && first_error) throw Error(*first_error);
    if (files_.skips_errors) survey_.count.reset();
    add_partitions();
    choose_fields();
    return std::move(survey_);
  }

 private:
  // They are spread over the list, and fetched side by side.
  std::map<size_t, SeenFile> sample_of_remote_files() const {
    std::vector<size_t> all;
    for (size_t index = 0; index < files_.paths.size(); ++index) {
      if (is_remote(files_.paths[index])) all.push_back(index);
    }
    const std::vector<size_t> chosen = evenly_spaced(all, kSampledRemoteFiles);
    std::map<size_t, SeenFile> sample;
    for (const size_t index : chosen) sample[index];
    if (!chosen.empty())
      wait_for_all(chosen.size(),
                   [&](size_t place) { sample.at(chosen[place]) = look_at(files_.paths[chosen[place]], 0); });
    return sample;
  }

  bool is_wanted(const StoredColumn& column) const {
    const auto is_named = [&](const std::string& name) { return wanted_.contains(name); };
    return wanted_.empty() || is_named(column.name) || std::ranges::any_of(column.parents, is_named);
  }

  SeenFile look_at(const std::string& path, int64_t most_scanned) const try {
    const auto file = std::make_shared<const OpenFile>(path);
    if (is_remote(path)) most_scanned = kScannedBytesOfARemoteFile;
    SeenFile seen{.groups = file->groups};
    if (files_.is_for_one_pass && files_.paths.size() == 1) seen.file = file;
    for (const StoredColumn& column : file->columns) {
      const Leaf& leaf = file->leaf_of(column);
      Contents contents{.type = column.type.value_or(kText)};
      if (column.type && leaf.kind == Leaf::Kind::Null) {
        contents.kind = Contents::Kind::Untyped;
      } else if (file->rows == 0 || file->is_all_null(column)) {
        contents.kind = Contents::Kind::AllNull;
      }
      const bool has_inner_lists =
          column.root.kind == Node::Kind::List && column.root.children.front().kind == Node::Kind::List;
      const bool is_open =
          (has_inner_lists && !contents.type.shape.is_known()) || leaf.kind == Leaf::Kind::LongInteger;
      if (column.type && is_open && is_wanted(column) && !options_.types.contains(column.name) &&
          needs_text(*file, column, most_scanned, seen.scanned_bytes)) {
        contents = {.type = kText};
      }
      seen.columns.push_back({column.name, column.parents, contents, leaf.time_unit});
    }
    return seen;
  } catch (const Error& error) {
    return {.error = error};
  }

  void add(size_t index, SeenFile seen) {
    const bool is_first = !std::exchange(any_was_read_, true);
    if (is_first) first_path_ = files_.paths[index];
    survey_.only_file = std::move(seen.file);
    for (SeenColumn& column : seen.columns) {
      if (const auto known = places_.find(column.name); known != places_.end()) {
        SeenColumn& merged = columns_[known->second];
        merged.contents.widen(column.contents);
        if (merged.time_unit.empty()) merged.time_unit = column.time_unit;
        // Where bad files are skipped, one with another column is bad, rather than all those without it.
      } else if (is_first || !wanted_.empty() || !(files_.skips_errors || is_pandas_index(column.name))) {
        places_[column.name] = columns_.size();
        columns_.push_back(std::move(column));
      }
    }
    for (int64_t group = 0; survey_.count && group < std::ssize(seen.groups); ++group) {
      survey_.groups.push_back({*survey_.count, index, group});
      survey_.count = add_counts(*survey_.count, seen.groups[group].rows);
    }
  }

  // A column in the files comes before a folder of the same name.
  void add_partitions() {
    const size_t stored = columns_.size();
    for (const std::string& name : options_.names) {
      for (const Partition& partition : partitions_of(name)) {
        const Contents contents{partition.value ? Contents::Kind::Values : Contents::Kind::Untyped,
                                {partition.integer() ? DType::Int64 : DType::Bytes}};
        const auto [place, is_new] = places_.try_emplace(partition.name, columns_.size());
        if (is_new) columns_.push_back({.name = partition.name, .contents = contents});
        if (place->second >= stored) columns_[place->second].contents.widen(contents);
      }
    }
  }

  void choose_fields() {
    std::multimap<std::string_view, const SeenColumn*> by_name;
    std::vector<const SeenColumn*> chosen;
    std::vector<std::string> names;
    for (const SeenColumn& column : columns_) {
      names.push_back(column.name);
      if (wanted_.empty()) {
        chosen.push_back(&column);
        continue;
      }
      by_name.emplace(column.name, &column);
      for (const std::string& parent : column.parents) by_name.emplace(parent, &column);
    }
    const auto fail_to_find = [&](const char* parameter, const std::string& name) {
      throw Error(Problem{
          .message = fmt::format("{} has no column {}. {}", first_path_, name, suggest_name(name, names)),
          .parameter = parameter});
    };
    for (const std::string& name : options_.columns) {
      const auto [begin, end] = by_name.equal_range(name);
      if (begin == end) fail_to_find("columns", name);
      for (auto match = begin; match != end; ++match) chosen.push_back(match->second);
    }
    for (const auto& [name, type] : options_.types) {
      if (!places_.contains(name)) fail_to_find("types", name);
    }
    std::set<const SeenColumn*> taken;
    for (const SeenColumn* column : chosen) {
      if (taken.insert(column).second) survey_.fields.push_back(plan_of(*column));
    }
    if (survey_.fields.empty()) fail("{} has no columns.", first_path_);
  }

  FieldPlan plan_of(const SeenColumn& column) const {
    const auto stated = options_.types.find(column.name);
    const bool is_stated = stated != options_.types.end();
    const Field field{column.name, is_stated ? stated->second : column.contents.type};
    if (footprint_of(field.type) > kMaxBinaryRecordBytes) {
      fail("column {} of {} is {}: the limit is {} a row.", field.name, first_path_, to_string(field.type),
           format_bytes(kMaxBinaryRecordBytes));
    }
    const Tensor fallback = options_.default_of(field);
    return {field, is_stated, fallback, default_row(field.type, fallback), column.time_unit};
  }

  const SourcePaths& files_;
  const ParquetOptions& options_;
  std::set<std::string> wanted_;
  bool any_was_read_ = false;
  std::string first_path_;
  std::vector<SeenColumn> columns_;
  std::unordered_map<std::string, size_t> places_;  // in columns_
  Survey survey_;
};

}  // namespace

Survey survey(const SourcePaths& files, const ParquetOptions& options) {
  return Surveyor(files, options).run();
}

}  // namespace headrace::parquet
