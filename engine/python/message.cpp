#include "python/message.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "core/error.h"

namespace headrace::python {
namespace {

constexpr size_t kFirstBytes = 64 << 10;
const std::string kWhat = "memory for a Python worker";

}  // namespace

SharedMemory::SharedMemory() : file_(memfd_create("headrace", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  // The file is sealed against shrinking, because reading the lost pages here would crash.
  if (fcntl(file_.number(), F_ADD_SEALS, F_SEAL_SHRINK) != 0) fail_with_errno("share", kWhat);
  reserve(kFirstBytes);
}

SharedMemory::~SharedMemory() { munmap(data_, size_); }

std::byte* SharedMemory::reserve(size_t size) {
  if (size <= size_) return data_;
  struct stat status {};
  fstat(file_.number(), &status);
  auto whole = static_cast<size_t>(status.st_size);
  if (whole < size) {
    whole = std::max(size, 2 * whole);
    if (ftruncate(file_.number(), static_cast<off_t>(whole)) != 0) fail_with_errno("enlarge", kWhat);
  }
  void* data = data_ == nullptr ? mmap(nullptr, whole, PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), 0)
                                : mremap(data_, size_, whole, MREMAP_MAYMOVE);
  if (data == MAP_FAILED) fail_with_errno("map", kWhat);
  size_ = whole;
  return data_ = static_cast<std::byte*>(data);
}

void RequestWriter::add_raw(const void* data, size_t size) {
  if (size > 0) std::memcpy(memory_.reserve(size_ + size) + size_, data, size);
  size_ += size;
}

void RequestWriter::add_text(std::string_view text) {
  add_number(std::ssize(text));
  add_raw(text.data(), text.size());
}

void RequestWriter::add_column(const Column& column) {
  add_number(column.is_dense() ? 1 : 0);
  for (int64_t row = 0; row < (column.is_dense() ? 1 : column.size()); ++row) {
    const Tensor tensor = column.is_dense() ? column.dense() : column.row(row);
    for (const int64_t size : tensor.shape()) add_number(size);
    if (tensor.dtype() != DType::Bytes) {
      add_raw(tensor.data(), tensor.byte_size());
      continue;
    }
    for (const BytesView& value : tensor.values<BytesView>()) add_text(value.view());
  }
}

void ReplyReader::refuse() {
  fail("the Python worker's memory has been corrupted, so its reply makes no sense.");
}

std::string_view ReplyReader::raw(int64_t size) {
  if (size > std::ssize(rest_)) refuse();
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

int64_t ReplyReader::number(int64_t most) {
  int64_t number = 0;
  std::memcpy(&number, raw(sizeof number).begin(), sizeof number);
  if (number < 0 || number > most) refuse();
  return number;
}

}  // namespace headrace::python
