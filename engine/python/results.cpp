#include "python/results.h"

#include <algorithm>
#include <utility>

#include "core/count.h"

namespace headrace::python {
namespace {

// A view of a tensor in the reply.
struct Stored {
  Shape shape;
  std::string_view values;
};

Stored read_tensor(ReplyReader& reply, const TensorType& type) {
  Stored stored;
  for (int axis = 0; axis < type.shape.rank(); ++axis) stored.shape.push_back(reply.number());
  const int64_t count = stored.shape.count();
  const char* begin = reply.position();
  if (type.dtype == DType::Bytes) {
    for (int64_t value = 0; value < count; ++value) reply.text();
  } else {
    reply.raw(multiply_counts(count, static_cast<int64_t>(size_of(type.dtype))));
  }
  stored.values = {begin, reply.position()};
  return stored;
}

// All the rows go into one buffer, even if their shapes differ.
Column column_of(DType dtype, const std::vector<Stored>& rows) {
  RowShapes shapes;
  size_t bytes = 0;
  for (const Stored& row : rows) {
    shapes.add(row.shape);
    bytes += row.values.size();
  }
  const Tensor all = Tensor::empty(dtype, {shapes.values()});
  if (dtype == DType::Bytes) {
    BytesArena arena(bytes);
    BytesView* out = all.values<BytesView>().data();
    for (const Stored& row : rows) {
      ReplyReader texts(row.values);
      for (int64_t left = row.shape.count(); left > 0; --left) *out++ = arena.copy(texts.text());
    }
    all.keep_contents();
  } else {
    auto* out = reinterpret_cast<char*>(all.data());
    for (const Stored& row : rows) out += row.values.copy(out, row.values.size());
  }
  return shapes.column_of(all);
}

class ReplyParser {
 public:
  explicit ReplyParser(std::string_view records) : reader_(records) {}

  Reply finish() {
    while (!reader_.at_end()) {
      const Record record = reader_.record();
      if (record != Record::Element) flush();
      read(record);
    }
    flush();
    return std::move(reply_);
  }

 private:
  void read(Record record) {
    if (record == Record::Interface) ReplyReader::refuse();
    if (record == Record::Layout) return read_layout();
    if (record == Record::Element) {
      for (size_t field = 0; field < rows_.size(); ++field)
        rows_[field].push_back(read_tensor(reader_, layout_.fields[field].type));
      return;
    }
    if (record == Record::Done) {
      ++reply_.done;
      return;
    }
    std::string code(record == Record::FatalFailure ? reader_.text() : "");
    reply_.ended = record == Record::End || record == Record::LastFailure;
    reply_.raised = record == Record::LastFailure;
    if (record != Record::End)
      reply_.results.push_back(
          {.size = 1,
           .failure = Problem{.message = std::string(reader_.text()), .code = std::move(code)},
           .done_before = reply_.done});
  }

  void read_layout() {
    layout_ = {.whole = reader_.number() != 0};
    for (int64_t left = reader_.number(); left > 0; --left) {
      Field& field = layout_.fields.emplace_back(Field{std::string(reader_.text())});
      const std::optional<DType> dtype = parse_dtype(reader_.text());
      if (!dtype) ReplyReader::refuse();
      field.type.dtype = *dtype;
      for (int64_t axes = reader_.number(kMaxElementRank); axes > 0; --axes)
        field.type.shape.push_back(kUnknownSize);
    }
    rows_.assign(layout_.fields.size(), {});
  }

  void flush() {
    if (rows_.empty() || rows_.front().empty()) return;
    Results& results = reply_.results.emplace_back(layout_);
    results.size = std::ssize(rows_.front());
    results.done_before = reply_.done;
    for (size_t field = 0; field < rows_.size(); ++field)
      results.columns.push_back(column_of(layout_.fields[field].type.dtype, std::exchange(rows_[field], {})));
  }

  ReplyReader reader_;
  Reply reply_;
  Results layout_;
  std::vector<std::vector<Stored>> rows_;  // by field, since the last flush
};

}  // namespace

Reply read_reply(std::string_view records) { return ReplyParser(records).finish(); }

}  // namespace headrace::python
