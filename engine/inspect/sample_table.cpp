#include "inspect/sample_table.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.h"
#include "function/function.h"
#include "function/syntax/lexer.h"
#include "inspect/field_hints.h"
#include "pipeline/storing/fingerprint.h"
#include "runtime/storage/footprint.h"
#include "runtime/streams/loading_stream.h"

namespace headrace::inspect {
namespace {

constexpr size_t kMostKeptBytes = 512 << 20;
constexpr size_t kLongestSortKey = 256;

bool is_text(const Field& field) { return field.type == TensorType{DType::Bytes, {}}; }

class Matcher {
 public:
  Matcher(const NodeSetup& node, const Query& query)
      : node_(node), query_(query), sought_(lower_ascii(query.search)) {}

  void add(const Chunk& chunk, int64_t position) {
    if (!chunk.failed() && chunk.signature != signature_) adopt(chunk.signature);
    const std::vector<bool> passed = filter(chunk, position);
    for (int64_t row = 0; row < chunk.size; ++row) {
      if (!passed[row] || !(sought_.empty() || has_sought(chunk, row))) continue;
      positions_.push_back(position + row);
      if (!query_.sort_by.empty()) add_key(chunk, row);
    }
  }

  std::vector<int64_t> in_order() {
    if (query_.sort_by.empty()) {
      if (query_.descending) std::ranges::reverse(positions_);
      return std::move(positions_);
    }
    std::vector<int64_t> order(positions_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](int64_t one, int64_t other) {
      return query_.descending ? keys_[other] < keys_[one] : keys_[one] < keys_[other];
    });
    for (int64_t& each : order) each = positions_[each];
    return order;
  }

 private:
  void adopt(const SignaturePtr& signature) {
    signature_ = signature;
    sorted_field_ = find_field(*signature, query_.sort_by);
    sought_classes_.clear();
    const char* label = find_field(*signature, "label") >= 0 ? "label" : "labels";
    label_field_ = find_field(*signature, label);
    for (const std::string& name : class_names_of(node_, label)) sought_classes_.push_back(contains(name));
    if (query_.filter.empty()) return;
    std::string parameters;
    for (const Field& field : *signature) {
      if (fn::is_name(field.name) && field.name != "fields" && mentions(query_.filter, field.name))
        parameters += field.name + ", ";
    }
    function_.emplace(fmt::format("lambda {}**fields: ({})", parameters, query_.filter),
                      FunctionOptions{.directory = node_.parameters.directory(), .condition = true});
    program_ = function_->program_for(signature);
  }

  // An element on which the filter fails does not match.
  std::vector<bool> filter(const Chunk& chunk, int64_t position) const {
    std::vector<bool> passed;
    if (query_.filter.empty() || chunk.failed()) return std::vector<bool>(chunk.size, query_.filter.empty());
    for (const Chunk& answers : program_->run(chunk, {.first_position = position})) {
      if (answers.failed()) passed.push_back(false);
      for (const Column& column : answers.columns) {
        for (const Tensor& part : column.tensors())
          passed.insert(passed.end(), part.values<bool>().begin(), part.values<bool>().end());
      }
    }
    return passed;
  }

  bool contains(std::string_view text) const {
    const auto lower = [](char letter) {
      return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter | 0x20) : letter;
    };
    return !std::ranges::search(text, sought_, {}, lower).empty();
  }

  bool has_sought(const Chunk& chunk, int64_t row) const {
    if (chunk.failed()) return contains(chunk.error->message);
    for (size_t field = 0; field < chunk.columns.size(); ++field) {
      if (!is_text((*signature_)[field])) continue;
      const BytesView& value = text_of(values_of(chunk.columns[field], row));
      if (!value.is_deferred() && !looks_binary(value.view()) && contains(value.view())) return true;
    }
    if (!sought_classes_.empty() && label_field_ >= 0) {
      const Tensor labels = chunk.columns[label_field_].row(row);
      for (int64_t index = 0; index < labels.count(); ++index) {
        const double label = number_at(labels, index);
        if (label >= 0 && label < static_cast<double>(sought_classes_.size()) &&
            sought_classes_[static_cast<size_t>(label)])
          return true;
      }
    }
    // The folders above the pipeline's own would match every sample.
    const std::string origin = chunk.origins.name(row);
    return contains(
        std::string_view(origin).substr(origin.starts_with(own_folder_) ? own_folder_.size() : 0));
  }

  // What has no value comes last.
  void add_key(const Chunk& chunk, int64_t row) {
    Key& key = keys_.emplace_back(query_.descending ? -INFINITY : INFINITY, "");
    if (chunk.failed() || sorted_field_ < 0) return;
    const Field& field = (*signature_)[sorted_field_];
    const Column& column = chunk.columns[sorted_field_];
    if (is_text(field)) {
      key = {0, std::string(text_of(values_of(column, row)).identity().substr(0, kLongestSortKey))};
    } else if (field.type.shape.rank() > 0) {
      key.first = static_cast<double>(values_of(column, row).size());
    } else if (const double number = number_at(field.type.dtype, values_of(column, row).data());
               !std::isnan(number)) {
      key.first = number;
    }
  }

  using Key = std::pair<double, std::string>;

  const NodeSetup& node_;
  const Query& query_;
  const std::string sought_;
  const std::string own_folder_ = node_.parameters.directory() / "";
  SignaturePtr signature_;
  int sorted_field_ = -1;
  int label_field_ = -1;
  std::vector<bool> sought_classes_;
  std::optional<Function> function_;
  std::shared_ptr<const Program> program_;
  std::vector<int64_t> positions_;
  std::vector<Key> keys_;
};

// Whether the query looks only at what the maps pass on as it is, so that they need not run.
bool needs_no_maps(const NodeSetup& node, const Query& query) {
  const SignaturePtr fields = node.facts.certain_signature();
  if (!fields || mentions(query.filter, "fields")) return false;
  return std::ranges::all_of(*fields, [&](const Field& field) {
    const bool is_used = field.name == query.sort_by || mentions(query.filter, field.name) ||
                         (!query.search.empty() && is_text(field));
    return !is_used || passes_through_maps(node, field.name);
  });
}

}  // namespace

SampleTable::SampleTable(const NodeSetup& node, uint64_t seed)
    : reader_(node, {.seed = seed}), cheap_reader_(before_maps(node), {.seed = seed}) {}

void SampleTable::scan(NodeReader& reader, const NodeReader::Visit& visit, const Progress& progress,
                       const std::stop_token& stop) {
  const bool keeps = &reader.node() == &reader_.node();
  std::unique_lock lock(mutex_);
  const std::map<int64_t, Chunk> kept = keeps ? kept_ : std::map<int64_t, Chunk>();
  Selection rest;
  rest.add(keeps ? kept_end_ : 0, keeps && has_kept_all_ ? 0 : kMostRows);
  lock.unlock();

  int64_t end = 0;
  const auto keep_and_visit = [&](const Chunk& chunk, int64_t position) {
    progress(end = position + chunk.size);
    if (const std::lock_guard keeping(mutex_);
        keeps && position == kept_end_ && kept_bytes_ < kMostKeptBytes) {
      const Chunk& stored = kept_[position] = compacted(chunk);
      kept_bytes_ += stored.byte_size() + overhead_bytes(stored);
      kept_end_ = end;
    }
    return visit(chunk, position);
  };
  reader.read({}, {}, stop, [&] {
    for (const auto& [position, chunk] : kept) {
      throw_if_cancelled();
      keep_and_visit(chunk, position);
    }
  });
  reader.read(rest, keep_and_visit, stop);
  lock.lock();
  has_kept_all_ = has_kept_all_ || (keeps && end == kept_end_);
}

int64_t SampleTable::count(const Progress& progress, const std::stop_token& stop) {
  if (const auto known = reader_.count()) return std::min(*known, kMostRows);
  int64_t count = 0;
  scan(
      cheap_reader_,
      [&](const Chunk& chunk, int64_t position) { return (count = position + chunk.size) > 0; }, progress,
      stop);
  return count;
}

std::vector<int64_t> SampleTable::select(const Query& query, const Progress& progress,
                                         const std::stop_token& stop) {
  NodeReader& reader = needs_no_maps(node(), query) ? cheap_reader_ : reader_;
  Matcher matcher(reader.node(), query);
  scan(
      reader,
      [&](const Chunk& chunk, int64_t position) {
        matcher.add(chunk, position);
        return true;
      },
      progress, stop);
  return matcher.in_order();
}

Chunk SampleTable::kept_at(int64_t position) {
  const std::lock_guard lock(mutex_);
  if (position >= kept_end_) return {};
  const auto& [first, chunk] = *std::prev(kept_.upper_bound(position));
  return chunk.failed() ? chunk : chunk.slice(position - first, 1);
}

std::vector<Chunk> SampleTable::fetch(std::span<const int64_t> positions, const std::stop_token& stop) {
  std::map<int64_t, Chunk> found;
  for (const int64_t position : positions) found[position] = kept_at(position);
  Selection missing;
  for (const auto& [position, chunk] : found) {
    if (chunk.empty()) missing.add(position, position + 1);
  }
  const auto note = [&](const Chunk& chunk, int64_t position) {
    for (int64_t row = 0; row < chunk.size; ++row)
      found[position + row] = chunk.failed() ? chunk : chunk.slice(row, 1);
    return true;
  };
  std::vector<Chunk> elements(positions.size());
  reader_.read(missing, note, stop, [&] {
    for (size_t index = 0; index < positions.size(); ++index) elements[index] = found[positions[index]];
    load_files(elements);
  });
  return elements;
}

}  // namespace headrace::inspect
