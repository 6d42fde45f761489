#include <algorithm>
#include <array>
#include <cstdio>

#include "core/error.h"
#include "core/work.h"
#include "kernels/image/codecs/jpeg.h"

// It needs <cstdio> first.
#include <jpeglib.h>

namespace headrace::image {

std::string encode_jpeg(const Image& image, int quality, bool progressive) {
  if (image.size.empty() || std::max(image.size.height, image.size.width) > JPEG_MAX_DIMENSION)
    fail("a JPEG file has from 1 to {} pixels a side, not [{}, {}].", JPEG_MAX_DIMENSION, image.size.height,
         image.size.width);
  struct Compressor : jpeg_compress_struct {
    ~Compressor() { jpeg_destroy_compress(this); }

    jpeg_error_mgr errors{};
    jpeg_destination_mgr output{};
    std::string file;
  } jpeg{};
  jpeg.err = jpeg_std_error(&jpeg.errors);
  jpeg.errors.error_exit = [](j_common_ptr caller) {
    std::array<char, JMSG_LENGTH_MAX> message{};
    caller->err->format_message(caller, message.data());
    fail("the image cannot be encoded as JPEG: {}.", message.data());
  };
  jpeg_create_compress(&jpeg);
  jpeg.dest = &jpeg.output;
  jpeg.output.empty_output_buffer = [](j_compress_ptr caller) -> boolean {
    auto& self = *static_cast<Compressor*>(caller);
    const size_t full = self.file.size();
    self.file.resize(2 * full + 4096);
    self.output.next_output_byte = reinterpret_cast<JOCTET*>(&self.file[full]);
    self.output.free_in_buffer = self.file.size() - full;
    return TRUE;
  };
  jpeg.output.init_destination = [](j_compress_ptr caller) { caller->dest->empty_output_buffer(caller); };
  jpeg.output.term_destination = [](j_compress_ptr /*caller*/) {};
  jpeg.image_height = image.size.height;
  jpeg.image_width = image.size.width;
  jpeg.input_components = image.channels;
  jpeg.in_color_space = image.channels == 1 ? JCS_GRAYSCALE : image.channels == 3 ? JCS_RGB : JCS_EXT_RGBX;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  for (CancelCheck cancel; jpeg.next_scanline < jpeg.image_height; cancel.after(image.row_bytes())) {
    JSAMPROW row = image.row(static_cast<int>(jpeg.next_scanline));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  return jpeg.file.substr(0, jpeg.file.size() - jpeg.output.free_in_buffer);
}

}  // namespace headrace::image
