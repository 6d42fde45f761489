#include <gif_lib.h>

#include <cstring>

#include "kernels/image/codecs/codec.h"

namespace headrace::image {
namespace {

// An animation gives its first frame.
class GifCodec final : public WholeCodec {
 public:
  explicit GifCodec(std::string_view data) : rest_(data) {
    int error = 0;
    file_.reset(DGifOpen(this, read, &error));
    if (!file_) refuse(error);
    GifRecordType record = UNDEFINED_RECORD_TYPE;
    for (check(DGifGetRecordType(file_.get(), &record)); record == EXTENSION_RECORD_TYPE;
         check(DGifGetRecordType(file_.get(), &record)))
      read_extension();
    if (record != IMAGE_DESC_RECORD_TYPE) fail_damaged("GIF", "it has no image");
    check(DGifGetImageDesc(file_.get()));
    const GifImageDesc& frame = file_->Image;
    frame_ = {frame.Top, frame.Left, frame.Height, frame.Width};
    size_ = checked_size(std::max(file_->SHeight, frame_.bottom()), std::max(file_->SWidth, frame_.right()));
    if (frame_.empty()) fail_damaged("GIF", "it has no pixels");

    const ColorMapObject* colours = frame.ColorMap != nullptr ? frame.ColorMap : file_->SColorMap;
    Palette& palette = palette_.emplace();
    for (int index = 0; index < 256; ++index) {
      const auto grey = static_cast<uint8_t>(colours == nullptr ? index : 0);
      const GifColorType colour = colours != nullptr && index < colours->ColorCount
                                      ? colours->Colors[index]
                                      : GifColorType{grey, grey, grey};
      palette[index] = {colour.Red, colour.Green, colour.Blue,
                        static_cast<uint8_t>(index == control_.TransparentColor ? 0 : 255)};
    }
    layout_.channels = control_.TransparentColor >= 0 ? 4 : 3;
  }

  std::string_view decoder() const override { return "GIF, giflib"; }

  Image samples() override {
    Image canvas = Image::allocate(size_, 1);
    if (frame_.size() != size_)
      std::memset(canvas.data, std::max(control_.TransparentColor, 0), size_.pixels());
    const Image frame = canvas.part(frame_);
    CancelCheck cancel;
    const auto read_rows = [&](int first, int step) {
      for (int y = first; y < frame_.height; y += step, cancel.after(frame_.width))
        check(DGifGetLine(file_.get(), frame.row(y), frame_.width));
    };
    read_rows(0, file_->Image.Interlace ? 8 : 1);
    for (int first = 4; file_->Image.Interlace && first > 0; first /= 2) read_rows(first, 2 * first);
    return canvas;
  }

 private:
  static int read(GifFileType* file, GifByteType* out, int size) {
    auto& self = *static_cast<GifCodec*>(file->UserData);
    const size_t count = self.rest_.copy(reinterpret_cast<char*>(out), size);
    self.rest_.remove_prefix(count);
    return static_cast<int>(count);
  }

  void read_extension() {
    int code = 0;
    GifByteType* block = nullptr;
    check(DGifGetExtension(file_.get(), &code, &block));
    if (code == GRAPHICS_EXT_FUNC_CODE && block != nullptr)
      DGifExtensionToGCB(block[0], block + 1, &control_);
    while (block != nullptr) check(DGifGetExtensionNext(file_.get(), &block));
  }

  void check(int status) const {
    if (status != GIF_OK) refuse(file_->Error);
  }
  [[noreturn]] void refuse(int error) const {
    if (rest_.empty()) fail_truncated("GIF");
    fail_damaged("GIF", GifErrorString(error) != nullptr ? GifErrorString(error) : "its codes are invalid");
  }

  std::string_view rest_;
  std::unique_ptr<GifFileType, void (*)(GifFileType*)> file_{
      nullptr, [](GifFileType* file) { DGifCloseFile(file, nullptr); }};
  GraphicsControlBlock control_{.TransparentColor = NO_TRANSPARENT_COLOR};
  Rect frame_;
};

}  // namespace

std::unique_ptr<Codec> open_gif(std::string_view data) { return std::make_unique<GifCodec>(data); }

}  // namespace headrace::image
