#pragma once

#include <QString>

#include "core/data/tensor.h"

// A tensor's values, for people to read.
namespace headrace::ui {

QString number_text(double number);

// Whether it starts as UTF-8 text would.
bool is_text(std::string_view bytes);
// Text is cut at `longest` characters, and other bytes are told by their size.
QString value_text(const Tensor& tensor, int64_t index, int longest = 100);

// A scalar's value, or the first `most` values in brackets.
QString values_text(const Tensor& tensor, int64_t most);
// A few values as they are; many by their type and range: "uint8[224,224,3] 0 to 255".
QString summary_of(const Tensor& tensor);

}  // namespace headrace::ui
