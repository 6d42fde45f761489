#include "formats/text/columns.h"

#include <algorithm>

#include "core/text.h"
#include "formats/text/numbers.h"
#include "formats/text/text_file.h"

namespace headrace {
namespace {

// This is a data error, because the files decide whether the parameter is right. An interleave may then skip
// the item.
[[noreturn]] void fail_about(const char* parameter, std::string message) {
  throw Error(Problem{.message = std::move(message), .kind = ProblemKind::Data, .parameter = parameter});
}

}  // namespace

NameIndex::NameIndex(std::span<const std::string> names) {
  for (int index = 0; index < std::ssize(names); ++index) {
    if (const auto [place, added] = exact_.emplace(names[index], index); !added) place->second = kRepeated;
    if (const auto [place, added] = folded_.emplace(lower_ascii(names[index]), index); !added)
      place->second = kRepeated;
  }
}

int NameIndex::find(const std::string& name) const {
  if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
  const auto found = folded_.find(lower_ascii(name));
  return found == folded_.end() ? kAbsent : found->second;
}

std::vector<ChosenColumn> choose_columns(const ColumnOptions& options, std::span<const std::string> available,
                                         const std::string& where) {
  const std::span<const std::string> names = options.columns.empty() ? available : options.columns;
  const NameIndex in_file(available);
  const NameIndex in_choice(names);
  const auto no_such_column = [&](const char* parameter, const std::string& name) {
    fail_about(parameter, fmt::format("{} has no column {}. {}", where, name, suggest_name(name, available)));
  };

  std::vector<ChosenColumn> chosen;
  chosen.reserve(names.size());
  for (const std::string& name : names) {
    chosen.push_back({name, in_file.find(name)});
    if (chosen.back().source == NameIndex::kRepeated) fail_about("columns", repeated_column(where, name));
    if (in_choice.find(name) == NameIndex::kRepeated)
      fail_about("columns", fmt::format("columns has {} twice.", name));
  }
  const auto attach = [&](const char* parameter, const auto& named, auto member) {
    for (const auto& [name, value] : named) {
      if (const int index = in_choice.find(name); index >= 0) {
        chosen[index].*member = &value;
      } else if (in_file.find(name) < 0) {
        no_such_column(parameter, name);
      }
    }
  };
  attach("types", options.types.named, &ChosenColumn::type);
  attach("defaults", options.defaults.named, &ChosenColumn::own_default);
  for (ChosenColumn& column : chosen) {
    if (options.types.all) column.type = &*options.types.all;
    if (column.source < 0 && column.own_default == nullptr) no_such_column("columns", column.name);
  }
  return chosen;
}

DType type_with_default(std::optional<DType> found, const ChosenColumn& column, const ColumnOptions& options,
                        bool has_gaps, bool is_wide) {
  const StatedDefault* stated = column.own_default;
  if (stated == nullptr && has_gaps && options.defaults.all) stated = &*options.defaults.all;
  if (stated != nullptr && !stated->values.empty() &&
      (!found || (found == DType::Int64 && stated->natural_type == DType::Float32)))
    found = stated->natural_type;
  return found == DType::Float32 && is_wide ? DType::Float64 : found.value_or(DType::Bytes);
}

std::optional<Fallback> fallback_for(const ChosenColumn& column, const TensorType& type,
                                     const ColumnOptions& options) {
  const bool own = column.own_default != nullptr;
  if (!own && (!options.defaults.all ||
               (options.defaults.all->natural_type == DType::Bytes) != (type.dtype == DType::Bytes)))
    return std::nullopt;
  const StatedDefault& stated = own ? *column.own_default : *options.defaults.all;
  Fallback fallback{stated.values, stated.is_list};
  const Shape& shape = type.shape;
  if (stated.is_list &&
      (stated.values.empty()
           ? std::ranges::count(shape, kUnknownSize) == 0
           : shape.rank() != 1 || (shape.is_known() && shape[0] != std::ssize(stated.values)))) {
    fail_about("defaults", fmt::format("the default of {} is a list of {}, which does not suit {}.",
                                       column.name, stated.values.size(), to_string(type)));
  }
  if (type.dtype == DType::Bytes) return fallback;
  for (std::string& value : fallback.values) {
    std::string stored(size_of(type.dtype), '\0');
    const Stored outcome =
        store_number(value, NumberStyle::Point, type.dtype, reinterpret_cast<std::byte*>(stored.data()));
    if (outcome != Stored::Done) {
      if (!own) return std::nullopt;  // the column may well have no gaps
      fail_about("defaults",
                 fmt::format("the default of {}, {}, {}. Change it, or the column's type in types.",
                             column.name, excerpt(value), describe(outcome, type.dtype)));
    }
    value = std::move(stored);
  }
  return fallback;
}

std::string repeated_column(std::string_view where, std::string_view name) {
  return fmt::format("{} has more than one column called {}. Rename one, or leave them out with columns.",
                     where, name);
}

std::string no_value(std::string_view name, DType dtype) {
  return fmt::format("{0} has no value. Give it one in defaults, such as {{{0}: {1}}}.", name,
                     dtype == DType::Bytes ? "\"\"" : "0");
}

void ColumnBuilder::add(std::string_view stored) {
  if (dtype_ == DType::Bytes) return add_value(arena_.copy(stored));
  std::memcpy(extend(stored.size()), stored.data(), stored.size());
}

Column ColumnBuilder::finish() const {
  const Tensor flat = Tensor::empty(dtype_, {shapes_.values()});
  std::copy_n(values_.data(), flat.byte_size(), flat.data());
  flat.keep_contents();
  return shapes_.column_of(flat);
}

}  // namespace headrace
