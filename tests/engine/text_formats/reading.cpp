#include "tests/engine/text_formats/reading.h"

#include <QStringEncoder>

#include "core/text.h"

namespace headrace::testing {

std::string show(const Chunk& chunk, int64_t element) {
  if (chunk.failed()) return '!' + chunk.error->message;
  std::vector<std::string> fields;
  for (size_t field = 0; field < chunk.columns.size(); ++field) {
    const Tensor tensor = chunk.columns[field].row(element);
    std::vector<std::string> values;
    visit_dtype(tensor.dtype(), [&]<typename T>(std::type_identity<T>) {
      for (const T& value : tensor.values<T>()) {
        if constexpr (std::is_same_v<T, BytesView>) {
          values.emplace_back(value.view());
        } else if constexpr (std::is_arithmetic_v<T>) {
          values.push_back(fmt::format("{}", value));
        } else {
          values.push_back(fmt::format("{}", static_cast<float>(value)));
        }
      }
    });
    const std::string all = join(values, " ");
    fields.push_back((*chunk.signature)[field].name + '=' +
                     (tensor.shape().rank() == 0 ? all : to_string(tensor.shape()) + '(' + all + ')'));
  }
  return join(fields, " ");
}

std::string shown_rows(const Trial& trial) {
  std::vector<std::string> rows;
  rows.reserve(trial.elements.size());
  for (const Chunk& element : trial.elements) rows.push_back(show(element, 0));
  return join(rows, " | ");
}

Reading::Reading(const std::string& type, std::string_view contents, const std::string& parameters) {
  const Scratch scratch;
  scratch.write("data", contents);
  const Trial trial(fmt::format("  s: {{type: {}, path: data, {}}}\n", type, parameters),
                    {.folder = scratch.path()});
  rows = shown_rows(trial);
  if (!trial.elements.empty()) signature = to_string(*trial.elements.front().signature);
  error = trial.error;
  log = trial.log;
  if (trial.profile) skipped = trial.node("s").skipped;
}

std::string as_utf16(const char* utf8, bool big_endian, bool with_mark) {
  QStringEncoder encoder(big_endian ? QStringEncoder::Utf16BE : QStringEncoder::Utf16LE,
                         with_mark ? QStringEncoder::Flag::WriteBom : QStringEncoder::Flag::Default);
  return QByteArray(encoder(QString::fromUtf8(utf8))).toStdString();
}

}  // namespace headrace::testing
