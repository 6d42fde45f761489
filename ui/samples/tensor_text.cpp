#include "ui/samples/tensor_text.h"

#include <QStringList>
#include <algorithm>
#include <cmath>

#include "ui/style/text.h"

namespace headrace::ui {
namespace {

QString quoted_value(const Tensor& tensor, int64_t index) {
  const bool quote =
      tensor.dtype() == DType::Bytes && is_text(tensor.values<BytesView>()[index].loaded().view());
  return quote ? '"' + value_text(tensor, index, 60).replace('\n', "\\n") + '"' : value_text(tensor, index);
}

QString nested_values(const Tensor& tensor, int64_t& most) {
  QStringList parts;
  int64_t row = 0;
  for (; row < tensor.shape()[0] && most > 0; ++row) {
    parts << (tensor.shape().rank() == 1 ? quoted_value(tensor, row) : nested_values(tensor.row(row), most));
    if (tensor.shape().rank() == 1 || tensor.count() == 0) --most;
  }
  if (row < tensor.shape()[0]) parts << "…";
  return '[' + parts.join(", ") + ']';
}

}  // namespace

QString number_text(double number) {
  const bool whole = number == std::trunc(number) && std::abs(number) < 1e15;
  return whole ? QString::number(number, 'f', 0)
               : QString::number(number, 'g', std::abs(number) < 1000 ? 4 : 7);
}

bool is_text(std::string_view bytes) {
  constexpr size_t kBytesTried = 400;
  QString start = qstring(bytes.substr(0, kBytesTried));
  if (bytes.size() > kBytesTried) start.chop(3);  // the cut may have split a character
  return !start.contains(QChar::ReplacementCharacter) && !start.contains(QChar::Null);
}

QString value_text(const Tensor& tensor, int64_t index, int longest) {
  if (tensor.dtype() == DType::Int64) return QString::number(tensor.values<int64_t>()[index]);
  if (tensor.dtype() == DType::Bool) return tensor.values<bool>()[index] ? "True" : "False";
  if (tensor.dtype() != DType::Bytes) return number_text(number_at(tensor, index));
  const Bytes bytes = tensor.values<BytesView>()[index].loaded();
  if (!is_text(bytes.view())) return '<' + bytes_text(std::ssize(bytes.view())) + '>';
  const QString text = qstring(bytes.view().substr(0, 4 * size_t(longest + 1)));
  return text.size() > longest ? text.left(longest) + "…" : text;
}

QString values_text(const Tensor& tensor, int64_t most) {
  return tensor.shape().rank() == 0 ? quoted_value(tensor, 0) : nested_values(tensor, most);
}

QString summary_of(const Tensor& tensor) {
  constexpr int64_t kFew = 8;
  if (tensor.count() <= kFew) return values_text(tensor, kFew);
  const QString type = qstring(to_string(tensor.type())) + ' ';
  if (tensor.dtype() == DType::Bytes) return type + values_text(tensor, kFew);
  if (tensor.dtype() == DType::UInt8) {  // a photo has tens of millions
    uint8_t least = 255;
    uint8_t most = 0;
    for (const uint8_t value : tensor.values<uint8_t>()) {
      least = std::min(least, value);
      most = std::max(most, value);
    }
    return type + number_text(least) + " to " + number_text(most);
  }
  double low = INFINITY;
  double high = -low;
  bool has_nan = false;
  for (int64_t index = 0, count = tensor.count(); index < count; ++index) {
    const double value = number_at(tensor, index);
    has_nan = has_nan || std::isnan(value);
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (low > high) return type + "all NaN";
  return type + number_text(low) + " to " + number_text(high) + (has_nan ? ", with NaN" : "");
}

}  // namespace headrace::ui
