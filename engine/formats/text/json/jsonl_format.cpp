#include <algorithm>

#include "formats/text/json/json_fields.h"
#include "formats/text/json/json_file.h"
#include "formats/text/json/json_survey.h"
#include "formats/text/numbers.h"
#include "formats/text/text_formats.h"
#include "formats/typed_fields.h"

namespace headrace {
namespace {

using Kind = JsonValue::Kind;

// A name that is a field's, or the start of one, or both.
struct KnownName {
  int field = -1;
  bool has_members = false;
  bool is_list = false;  // of objects, even where there is only one
};

class JsonlFormat : public RecordFormat {
 public:
  explicit JsonlFormat(TextOptions options) : options_(std::move(options)) {}

  void set_fields(JsonFields chosen) {
    fields = std::move(chosen.fields);
    lists_of_objects_ = std::move(chosen.lists_of_objects);
    for (const JsonField& field : fields) {
      std::vector<int>& around = holders.emplace_back();
      for (size_t end = field.key.find('_'); end != std::string::npos; end = field.key.find('_', end + 1)) {
        const int holder = index_of(field.key.substr(0, end));
        names[holder].has_members = true;
        if (end <= field.parent_size) around.insert(around.begin(), holder);
      }
      const int own = index_of(field.key);
      names[own].field = static_cast<int>(holders.size()) - 1;
    }
  }

  std::unique_ptr<RecordFile> open(const std::string& path) const override;

  std::shared_ptr<const RecordFormat> without(const std::set<std::string>& unread) const override {
    Signature kept;
    JsonFields chosen{.lists_of_objects = lists_of_objects_};
    for (size_t field = 0; field < fields.size(); ++field) {
      if (unread.contains((*signature)[field].name)) continue;
      kept.push_back((*signature)[field]);
      chosen.fields.push_back(fields[field]);
    }
    auto format = std::make_shared<JsonlFormat>(options_);
    format->set_fields(std::move(chosen));
    format->signature = make_signature(std::move(kept));
    format->count = count;
    return format;
  }

  std::vector<JsonField> fields;
  std::vector<std::vector<int>>
      holders;  // for each field, the names of the objects around it, innermost first
  std::vector<KnownName> names;
  KeyFinder finder;  // among `names`

 private:
  int index_of(const std::string& name) {
    if (const int index = finder.find(name); index >= 0) return index;
    finder.add(name);
    names.push_back({.is_list = lists_of_objects_.contains(name)});
    return static_cast<int>(names.size()) - 1;
  }

  TextOptions options_;
  std::set<std::string> lists_of_objects_;
};

// Where a member stands: in the object at `index`, counted across all the lists around it.
struct Place {
  Shape outer;
  int64_t index = 0;
};

// Collects one field. In each record it has a value, or a gap, for each object in the lists around it.
class FieldBuilder {
 public:
  FieldBuilder(const Field& spec, const JsonField& field, const JsonLineParser& parser)
      : column(spec.type.dtype), spec_(spec), field_(field), parser_(parser) {}

  void start_record() { filled_ = 0; }
  bool is_absent() const { return filled_ == 0; }
  const Shape& shape() const { return shape_; }

  void add(const JsonValue& value, const Place& place) {
    if (is_absent()) start_at(place.outer);
    if (outer_rank_ != place.outer.rank() ||
        !std::equal(place.outer.begin(), place.outer.end(), shape_.begin()))
      fail_ragged();
    if (place.index < filled_)
      fail(
          "the record has {} more than once. A member of a nested object is called parent_child, and may "
          "clash with a key.",
          field_.key);
    while (filled_ < place.index) add_gap();

    const int depth = spec_.type.shape.rank() - outer_rank_;
    if (field_.is_json ||
        (value.kind >= Kind::List && depth == 0 && field_.is_stated && spec_.type.dtype == DType::Bytes)) {
      for (const JsonValue& part : std::span(&value, value.inside + 1)) {
        if (part.kind == Kind::Invalid) throw Error(parser_.why_invalid(part));
      }
      column.add(value.raw);
      return end_value({});
    }
    if (value.kind < Kind::List) {
      store(value);
      return end_value(depth == 1 ? Shape{1} : Shape());
    }
    const JsonLayout layout(value);
    if (!layout.is_regular || layout.has_objects) fail_ragged();
    value.for_each_leaf([&](const JsonValue& leaf) { store(leaf); });
    end_value(layout.shape.count() == 0 ? with_inner_axes(layout.shape) : layout.shape);
  }

  // The column of a field of single values. Throws Error if any is bad.
  Tensor read_all(const JsonGrid& grid, size_t index) {
    const Tensor all = unfilled(spec_.type.dtype, grid.rows());
    const scan::Cells cells = grid.column(index);
    if (all.dtype() == DType::Bytes) {
      read_texts(cells, grid.has_escapes(index), all);
    } else if (all.dtype() == DType::Int64) {
      read_numbers(cells, all.values<int64_t>());
    } else if (all.dtype() == DType::Float32) {
      read_numbers(cells, all.values<float>());
    } else if (all.dtype() == DType::Float64) {
      read_numbers(cells, all.values<double>());
    } else {
      for (int64_t row = 0; row < grid.rows(); ++row)
        read_one(cells[row], all.data() + row * all.row_bytes());
    }
    return all;
  }

  // For a record that lacks it.
  void start_at(const Shape& outer) {
    shape_ = outer;
    outer_rank_ = outer.rank();
    places_ = outer.count();
  }

  void complete() {
    const Shape& expected = spec_.type.shape;
    while (filled_ < places_) add_gap();
    if (places_ == 0) end_value(with_inner_axes({}));
    if (!expected.admits(shape_)) {
      fail("{} is {}, which does not suit its type, {}. Correct it, or give the key another type in types.",
           spec_.name, shape_.rank() == 0 ? "a single value" : "a list of shape " + to_string(shape_),
           to_string(spec_.type));
    }
  }

  [[noreturn]] void fail_ragged() const {
    fail(
        "{} is not a tensor: its lists differ in length or depth, or it holds objects. Call it bytes in "
        "types "
        "to get its JSON text, or leave it out with columns.",
        spec_.name);
  }

  ColumnBuilder column;

 private:
  [[gnu::noinline]] void read_one(std::string_view cell, void* out) {
    const JsonValue value = JsonGrid::value_of(cell);
    if (value.kind == Kind::Invalid) fail("a value is not valid JSON.");
    store(value);
    column.move_record_to(out);
  }

  template <typename T>
  void read_numbers(scan::Cells cells, std::span<T> out) {
    for (int64_t row = 0; row < std::ssize(out); ++row) {
      const std::string_view cell = cells[row];
      PlainNumber number;
      const bool is_plain =
          std::is_integral_v<T> ? number.read_whole(cell) : number.read(cell, NumberStyle::Point);
      if (!is_plain || number.is_code(cell.data()) || !number.to(out[row])) read_one(cell, &out[row]);
    }
  }

  void read_texts(scan::Cells cells, bool has_escapes, const Tensor& all) {
    constexpr size_t kOverrun = 64;
    const std::span<BytesView> out = all.values<BytesView>();
    size_t total = 0;
    for (int64_t row = 0; row < std::ssize(out); ++row)
      total += cells[row].size() > BytesView::kMostInline + 2 ? cells[row].size() : 0;
    BytesArena arena(total + BytesView::kMostInline + 2 + kOverrun);
    for (int64_t row = 0; row < std::ssize(out); ++row) {
      const std::string_view cell = cells[row];
      if (cell.front() != '"') {
        read_one(cell, &out[row]);
      } else if (!has_escapes) {
        const std::string_view text = cell.substr(1, cell.size() - 2);
        out[row] = text.size() <= BytesView::kMostInline ? BytesView::of_padded(text) : arena.copy(text);
      } else if (const auto text = unescape_json(cell.begin(), arena.reserve(cell.size() + kOverrun))) {
        out[row] = arena.commit(text->size());
      } else {
        fail("a string has a bad escape.");
      }
    }
    all.keep_contents();
  }

  void end_value(const Shape& inner) {
    if (filled_++ > 0) {
      if (!std::equal(inner.begin(), inner.end(), shape_.begin() + outer_rank_, shape_.end())) fail_ragged();
      return;
    }
    if (outer_rank_ + inner.rank() > kMaxElementRank) fail_ragged();
    for (const int64_t size : inner) shape_.push_back(size);
  }

  // An empty list does not show the sizes of its inner axes.
  Shape with_inner_axes(Shape inner) const {
    const Shape& expected = spec_.type.shape;
    while (outer_rank_ + inner.rank() < expected.rank())
      inner.push_back(std::max<int64_t>(0, expected[outer_rank_ + inner.rank()]));
    return inner;
  }

  // An absent list has no items, unless its default is a list or `types` fixes its length.
  void add_gap() {
    constexpr int64_t kMostFilled = kMaxTextRecordBytes / sizeof(double);
    if (field_.fallback && field_.fallback->is_list && outer_rank_ == 0 && !field_.fallback->values.empty()) {
      for (const std::string& value : field_.fallback->values) column.add(value);
      return end_value({std::ssize(field_.fallback->values)});
    }
    const Shape inner = with_inner_axes({});
    if (inner.count() > kMostFilled / places_)
      fail("{} has no value, and is too large to fill with its default.", spec_.name);
    if (inner.rank() > 0 && inner.count() > 0 && !field_.fallback)
      throw Error(no_value(spec_.name, spec_.type.dtype));
    for (int64_t count = inner.count(); count > 0; --count) store_missing(outer_rank_ > 0);
    end_value(inner);
  }

  void store_missing(bool is_item) {
    if (field_.fallback && !field_.fallback->is_list) return column.add(field_.fallback->values.front());
    if (spec_.type.dtype == DType::Bytes) return column.add({});
    throw Error((is_item ? "an item of " : "") + no_value(spec_.name, spec_.type.dtype));
  }

  template <typename T>
  bool store_plain(const PlainNumber& number) {
    T value = 0;
    if (!number.to(value)) return false;
    column.add_value(value);
    return true;
  }

  void store(const JsonValue& value) {
    const DType dtype = spec_.type.dtype;
    if (value.kind == Kind::Null) return store_missing(true);
    if (value.kind == Kind::Invalid) throw Error(parser_.why_invalid(value));
    if (dtype == DType::Bytes) return column.add(value.text);
    if (PlainNumber number;
        number.scan(value.raw.data(), '.', '.') && number.end == value.raw.data() + value.raw.size() &&
        (dtype == DType::Int64     ? store_plain<int64_t>(number)
         : dtype == DType::Float32 ? store_plain<float>(number)
                                   : dtype == DType::Float64 && store_plain<double>(number)))
      return;
    // A type that was inferred from a sample converts nothing.
    const bool suits = field_.is_stated ||
                       (value.kind != Kind::Text && (value.kind == Kind::Bool) == (dtype == DType::Bool));
    std::array<std::byte, sizeof(double)> stored{};
    const Stored outcome = !suits ? Stored::NotANumber
                           : value.kind == Kind::Bool
                               ? store_number(int64_t{value.raw == "true" ? 1 : 0}, dtype, stored.data())
                               : store_number(value.text, NumberStyle::Point, dtype, stored.data());
    if (outcome != Stored::Done)
      fail("{} in {} {}. Correct it, or give the key another type in types.", excerpt(value.text), spec_.name,
           describe(outcome, dtype));
    column.add({reinterpret_cast<const char*>(stored.data()), size_of(dtype)});
  }

  const Field& spec_;
  const JsonField& field_;
  const JsonLineParser& parser_;
  // These describe the current record.
  Shape shape_;
  int outer_rank_ = 0;
  int64_t places_ = 0;
  int64_t filled_ = 0;
};

// Parses one block.
class RecordParser {
 public:
  RecordParser(const JsonlFormat& format, const TextBlock& block)
      : format_(format),
        finder_(format.finder),
        parser_(
            block.text.view(), [this](std::string_view key) { return finder_.find(key) >= 0; }, true),
        holders_(format.names.size()) {
    builders_.reserve(format.fields.size());
    for (size_t field = 0; field < format.fields.size(); ++field)
      builders_.emplace_back((*format.signature)[field], format.fields[field], parser_);
  }

  std::vector<Chunk> parse(const TextBlock& block, const JsonRecords& records) {
    if (std::optional<Chunk> table = parse_by_column(block, records)) return {std::move(*table)};
    Chunk good{format_.signature};
    std::vector<BadRecord> bad;
    records.for_each(block, [&](std::string_view record, int64_t line, const char* flaw) {
      try {
        if (flaw != nullptr) throw Error(flaw);
        if (block.has_undecodable(record)) fail("{} {}", excerpt(record), is_not_in(block.encoding));
        read(parser_.parse(record));
      } catch (const Error& error) {
        for (FieldBuilder& builder : builders_) builder.column.drop_record();
        return bad.push_back({good.size, line, error.what()});
      }
      for (FieldBuilder& builder : builders_) builder.column.keep_record(builder.shape());
      good.origins.append(block.names, line);
      ++good.size;
    });
    good.columns.reserve(builders_.size());
    for (const FieldBuilder& builder : builders_) good.columns.push_back(builder.column.finish());
    return with_bad_records(good, bad, block.names);
  }

 private:
  // The objects under one name, in the record that last had it.
  struct Holder {
    int64_t record = 0;
    Shape shape;
    bool is_ragged = false;
  };

  // Returns nothing unless the block is a flat table with no bad value. The parser by records words all
  // errors.
  std::optional<Chunk> parse_by_column(const TextBlock& block, const JsonRecords& records) {
    const auto is_scalar = [](const Field& field) { return field.type.shape.rank() == 0; };
    if (!std::ranges::all_of(*format_.signature, is_scalar) ||
        std::ranges::any_of(format_.fields, &JsonField::is_json))
      return std::nullopt;
    const std::optional<JsonGrid> grid = records.grid_of(block);
    if (!grid) return std::nullopt;
    std::vector<int> columns(format_.names.size(), -1);  // by name
    for (int column = 0; const std::string& key : grid->keys()) {
      if (const int name = finder_.find(key); name >= 0) columns[name] = column;
      ++column;
    }
    Chunk table{.signature = format_.signature,
                .size = grid->rows(),
                .origins = Origins(block.names, block.first_line, grid->rows())};
    for (size_t field = 0; field < builders_.size(); ++field) {
      const int column = columns[finder_.find(format_.fields[field].key)];
      if (column < 0 ||
          std::ranges::any_of(format_.holders[field], [&](int name) { return columns[name] >= 0; }))
        return std::nullopt;
      try {
        table.columns.emplace_back(builders_[field].read_all(*grid, column));
      } catch (const Error&) {
        return std::nullopt;
      }
    }
    return table;
  }

  void read(const JsonValue& record) {
    ++record_;
    for (FieldBuilder& builder : builders_) builder.start_record();
    const Place top;
    record.for_each_child([&](const JsonValue& member) { visit(member, member.key, top); });
    for (size_t field = 0; field < builders_.size(); ++field) {
      FieldBuilder& builder = builders_[field];
      const Shape* outer = nullptr;
      for (const int name : format_.holders[field]) {
        const Holder& holder = holders_[name];
        if (holder.record != record_) continue;
        if (holder.is_ragged) builder.fail_ragged();
        if (outer == nullptr) outer = &holder.shape;
      }
      if (builder.is_absent()) builder.start_at(outer != nullptr ? *outer : top.outer);
      builder.complete();
    }
  }

  void visit(const JsonValue& value, std::string_view name, const Place& place) {
    const int index = finder_.find(name);
    if (index < 0 || value.kind == Kind::Null) return;
    const KnownName& known = format_.names[index];
    if (known.field >= 0) builders_[known.field].add(value, place);
    if (known.has_members) visit_members(value, index, name, place);
  }

  void visit_members(const JsonValue& value, int index, std::string_view name, const Place& place) {
    JsonLayout layout(value);
    if (format_.names[index].is_list && layout.shape.rank() == 0) layout.shape = {1};
    Holder& holder = holders_[index];
    const bool is_first = std::exchange(holder.record, record_) != record_;
    holder.is_ragged = (holder.is_ragged && !is_first) || !layout.is_regular || layout.has_text ||
                       layout.has_others || place.outer.rank() + layout.shape.rank() > kMaxElementRank;
    if (holder.is_ragged) return;
    Place inner{place.outer, place.index * layout.shape.count()};
    for (const int64_t size : layout.shape) inner.outer.push_back(size);
    holder.is_ragged = !is_first && holder.shape != inner.outer;
    holder.shape = inner.outer;
    std::string member_name(name);
    member_name += '_';
    value.for_each_leaf([&](const JsonValue& object) {
      object.for_each_child([&](const JsonValue& member) {
        member_name.resize(name.size() + 1);
        visit(member, member_name += member.key, inner);
      });
      ++inner.index;
    });
  }

  const JsonlFormat& format_;
  KeyFinder finder_;
  JsonLineParser parser_;
  std::vector<FieldBuilder> builders_;
  std::vector<Holder> holders_;
  int64_t record_ = 0;
};

std::unique_ptr<RecordFile> JsonlFormat::open(const std::string& path) const {
  auto file = std::make_unique<TextFile>(path, options_);
  file->parse_by([this, records = JsonRecords(*file)](const TextBlock& block) {
    return RecordParser(*this, block).parse(block, records);
  });
  return file;
}

}  // namespace

std::shared_ptr<RecordFormat> jsonl_format(const TableFiles& files, const TextOptions& options,
                                           const ColumnOptions& columns) {
  auto format = std::make_shared<JsonlFormat>(options);
  format->set_fields(infer_json_fields(files, options, columns, *format));
  return format;
}

}  // namespace headrace
