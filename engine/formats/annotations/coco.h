#pragma once

#include <functional>
#include <memory>

#include "core/data/tensor.h"
#include "formats/annotations/objects.h"
#include "io/random_access.h"

namespace headrace::coco {

struct Parts {
  bool boxes = false;
  bool masks = false;
  bool keypoints = false;
  bool captions = false;

  bool has_objects() const { return boxes || masks || keypoints; }
};

// A COCO annotation file. It is checked whole, but only about 50 bytes of each annotation are kept: masks,
// keypoints and captions are read again when they are wanted. Of a remote or compressed file, their text is
// kept too.
class Annotations : public Objects {
 public:
  // Gives `add_image` each image's file name, in order. Throws Error, naming the file. With `skips`, an image
  // with a bad annotation is left out instead.
  Annotations(std::string path, Parts parts, bool skips,
              const std::function<void(std::string_view)>& add_image);

  struct Image {
    std::string id;
    int64_t height = 0;
    int64_t width = 0;
  };

  // Each is undefined unless it is asked for.
  struct Details {
    Tensor masks;      // uint8[objects, height, width]
    Tensor keypoints;  // float32[objects, keypoints, 3]
    Tensor captions;   // bytes[objects]
  };
  Details details(int64_t image, Parts wanted) const;

  std::vector<Image> images;
  bool has_text_ids = false;
  std::vector<uint8_t> crowds;  // by object

 private:
  class Indexer;
  struct Place {
    int64_t offset;
    int64_t size;
  };

  std::string path_;
  std::vector<Place> places_;  // by object, in the file or else in `texts_`
  std::unique_ptr<RandomAccessFile> file_;
  std::string texts_;
};

}  // namespace headrace::coco
