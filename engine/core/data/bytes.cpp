#include "core/data/bytes.h"

namespace headrace {

Bytes::Bytes(std::string_view text) : owner_(std::make_shared<Buffer>(text.size())) {
  auto* data = reinterpret_cast<char*>(owner_->data());
  view_ = {data, text.copy(data, text.size())};
}

}  // namespace headrace
