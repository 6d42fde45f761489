#include "kernels/image/codecs/codec.h"

#include "core/error.h"

namespace headrace::image {

void fail_truncated(std::string_view format) {
  fail("the {} file is truncated: it ends before its image does. Replace it.", format);
}

void fail_damaged(std::string_view format, std::string_view detail) {
  fail("the {} file is damaged or of an unsupported kind ({}). Replace or convert it.", format, detail);
}

}  // namespace headrace::image
