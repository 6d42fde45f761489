#include "runtime/storage/batch_slabs.h"

#include <algorithm>

namespace headrace {

int64_t BatchSlabs::fit(int64_t wanted) const {
  if (left_ > 0) return std::min(wanted, left_);
  return group_ > 1 && wanted > group_ ? wanted / group_ * group_ : wanted;
}

std::vector<Tensor> BatchSlabs::claim(const Signature& signature, int64_t rows) {
  if (group_ <= 1) return {};
  const int64_t in_batch = (claimed_ - dropped_ + rows) % group_;
  claimed_ += rows;
  if (left_ == 0 || signature != signature_) {
    left_ = 0;
    if (in_batch == 0) return {};  // these rows end a batch, so no later rows need to lie beside them
    allocate(signature, rows + group_ - in_batch);
  }
  std::vector<Tensor> destinations;
  destinations.reserve(slabs_.size());
  for (const Tensor& slab : slabs_)
    destinations.push_back(slab.defined() ? slab.rows(used_, rows) : Tensor());
  used_ += rows;
  left_ -= rows;
  if (left_ == 0) slabs_.clear();
  return destinations;
}

void BatchSlabs::allocate(const Signature& signature, int64_t rows) {
  signature_ = signature;
  slabs_.clear();
  int64_t bytes_left = std::min(max_bytes_, kMaxTensorBytes);
  for (const Field& field : signature) {
    const Shape shape = field.type.shape.with_leading(rows);
    const auto most = bytes_left / static_cast<int64_t>(size_of(field.type.dtype));
    const bool suits = field.type.dtype != DType::Bytes && shape.is_known() && shape.count() <= most;
    slabs_.push_back(suits ? Tensor::empty(field.type.dtype, shape) : Tensor());
    if (suits) bytes_left -= static_cast<int64_t>(slabs_.back().byte_size());
  }
  used_ = 0;
  left_ = rows;
}

}  // namespace headrace
