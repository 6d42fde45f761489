#pragma once

#include <optional>

#include "kernels/image/pixels/image.h"
#include "kernels/image/pixels/row_kernels.h"
#include "kernels/image/pixels/taps.h"

namespace headrace::image {

// Resizes one row at a time: across first and then down, as Pillow does, keeping only the filtered rows that
// are still needed. Types other than uint8 and float32 must have one tap an output.
class Resampler {
 public:
  // `source` holds just the inputs of the taps. The arguments must outlive this object.
  Resampler(const Image& source, const Taps& down, const Taps& across, bool mirrored);

  // `y` must not decrease between calls. The row is valid until the next call.
  const uint8_t* row(int y);

 private:
  // Which of the taps' outputs belongs at column `x`.
  int output_at(int x) const { return mirrored_ ? across_.outputs() - 1 - x : x; }
  uint8_t* slot(int index) const { return reinterpret_cast<uint8_t*>(rows_.data()) + index * slot_bytes_; }
  uint8_t* filtered(int source_row) const { return slot(source_row % down_.widest()); }

  void pack_taps();
  void filter_across(const uint8_t* in, uint8_t* out) const;

  const RowKernels& kernels_ = row_kernels();
  const Image& source_;
  const Taps& down_;
  const Taps& across_;
  bool mirrored_;

  size_t slot_bytes_;
  Buffer rows_;  // a ring of rows filtered across, then the output row
  int next_source_row_ = 0;
  std::vector<const uint8_t*> level_rows_;
  std::vector<const float*> float_rows_;
  std::optional<Buffer> packing_;
  PackedTaps packed_{};
  CancelCheck cancel_;
};

}  // namespace headrace::image
