#pragma once

#include "kernels/image/codecs/codec.h"
#include "kernels/image/pixels/orientation.h"

namespace headrace::image {

struct DecodeOptions {
  int channels = 3;            // 1, 3 or 4; or 0 for all that the file has
  bool orient = true;          // apply the EXIF orientation
  std::optional<DType> dtype;  // uint8 if none is stated
};

// An image file of any format. Bad data throws Error, and whether it does never
// depends on the region asked for.
class EncodedImage {
 public:
  // Reads the header and no pixels. `data` must outlive this object.
  explicit EncodedImage(std::string_view data, DecodeOptions options = {});

  Size size() const { return orientation_.turned(codec_->size()); }

  bool is_turned() const { return orientation_.transpose; }

  // Makes a JPEG decode at a half, a quarter or an eighth of its size: the smallest at which `part` still has
  // `wanted` pixels each way. Returns where that part then lies.
  Rect draft(const Rect& part, Size wanted);

  // The same pixels as that region of the whole image. Only one call may be made.
  Image decode(const Rect& region);
  Image decode() { return decode(Rect::all_of(size())); }
  // See Codec::decoder.
  std::string_view decoder() const { return codec_->decoder(); }

 private:
  std::unique_ptr<Codec> codec_;
  Orientation orientation_;
  DecodeOptions options_;
};

}  // namespace headrace::image
