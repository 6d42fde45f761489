#include "kernels/image/codec.h"

#include "core/error.h"

namespace headrace::image {
namespace {

constexpr std::string_view kRemedy = "Replace the file, or set on_error: skip.";

}  // namespace

void fail_truncated(std::string_view format) {
  fail("the {} file is truncated: it ends before its image does. {}", format, kRemedy);
}

void fail_damaged(std::string_view format, std::string_view detail) {
  fail("the {} file is damaged or of an unsupported kind ({}). {}", format, detail, kRemedy);
}

}  // namespace headrace::image
