#include "app/python/extension/lent_tensor.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <array>

#include "core/error.h"
#include "cuda/device/dlpack_export.h"
#include "cuda/device/submission.h"
#include "cuda/device/transfer.h"

namespace headrace::python {
namespace {

using namespace nb::literals;

constexpr const char* kUnusedCapsule = "dltensor";

bool is_on_host(const Tensor& tensor) { return cuda::dlpack_device(tensor).device_type == kDLCPU; }

// The buffer protocol's format character. It has none for bfloat16, whose bits are passed as uint16.
const char* format_of(DType dtype) {
  static constexpr std::array kFormats{"?", "B", "b", "h", "H", "i", "l", "e", "H", "f", "d"};
  static_assert(kFormats.size() == static_cast<size_t>(DType::Bytes));
  return kFormats[static_cast<size_t>(dtype)];
}

int get_buffer(PyObject* self, Py_buffer* view, int flags) {
  LentTensor& lent = *nb::inst_ptr<LentTensor>(self);
  const Tensor& tensor = lent.tensor();
  if (tensor.dtype() == DType::Bytes || !is_on_host(tensor)) {
    PyErr_SetString(PyExc_BufferError, "only numbers in the host's memory make a buffer.");
    view->obj = nullptr;
    return -1;
  }
  if (PyBuffer_FillInfo(view, self, tensor.data(), static_cast<Py_ssize_t>(tensor.byte_size()), 0, flags) !=
      0)
    return -1;
  if ((flags & PyBUF_ND) == 0 || (flags & PyBUF_FORMAT) == 0) return 0;
  view->itemsize = static_cast<Py_ssize_t>(size_of(tensor.dtype()));
  view->format = const_cast<char*>(format_of(tensor.dtype()));
  view->ndim = tensor.shape().rank();
  view->shape = const_cast<Py_ssize_t*>(std::to_address(tensor.shape().begin()));
  if (view->strides != nullptr) view->strides = lent.strides();
  return 0;
}

// Python may free a batch in a forked child, where the engine's deleter must not run.
void guard_deleter(DLManagedTensor& managed) {
  static const auto engines = managed.deleter;
  managed.deleter = [](DLManagedTensor* self) {
    if (!is_forked()) engines(self);
  };
}

void delete_if_unused(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kUnusedCapsule) == 0) return;
  auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule, kUnusedCapsule));
  managed->deleter(managed);
}

nb::object capsule_of(const Tensor& tensor, std::optional<intptr_t> lent_to) {
  DLManagedTensor* managed = nullptr;
  const auto hand_over = [&] {
    managed = lent_to ? cuda::lend_dlpack(tensor, *lent_to) : cuda::export_dlpack(tensor);
  };
  try {
    if (is_on_host(tensor)) {
      hand_over();
    } else {
      refuse_if_forked();
      without_gil(hand_over);
    }
  } catch (const Error& error) {
    raise_error("DataError", error.what());
  }
  guard_deleter(*managed);
  return nb::steal(PyCapsule_New(managed, kUnusedCapsule, delete_if_unused));
}

std::pair<int, int> device_of(const LentTensor& self) {
  const DLDevice device = cuda::dlpack_device(self.tensor());
  return {device.device_type, device.device_id};
}

// The array API's __dlpack__. It returns a DLPack 0.x capsule, which every consumer must accept.
nb::object dlpack(const LentTensor& self, nb::handle /*stream*/, nb::handle /*max_version*/,
                  std::optional<std::pair<int, int>> device, std::optional<bool> copy) {
  if ((copy == true && !is_on_host(self.tensor())) || (device && device != device_of(self)))
    throw nb::buffer_error("a batch is handed over where it is. Copy or move it afterwards.");
  return capsule_of(copy == true ? copy_of(self.tensor()) : self.tensor(), std::nullopt);
}

// As a str, bytes that are not UTF-8 become surrogates.
nb::object object_of(std::string_view text, bool as_str) {
  PyObject* made = as_str ? PyUnicode_DecodeUTF8(text.begin(), std::ssize(text), "surrogateescape")
                          : PyBytes_FromStringAndSize(text.begin(), std::ssize(text));
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

std::span<const BytesView> texts_in(const LentTensor& self) {
  if (self.tensor().dtype() != DType::Bytes) throw nb::type_error("this tensor holds numbers.");
  return self.tensor().values<BytesView>();
}

// `keep` takes over each object, with its index.
void make_objects(std::span<const BytesView> values, bool as_str, const auto& keep) {
  // Short values are often categories, and finding one again is quicker than making it.
  constexpr size_t kLongestShared = 32;
  std::array<uint32_t, 1024> latest{};
  std::vector<nb::handle> made(values.size());
  for (size_t index = 0; index < values.size(); ++index) {
    const std::string_view text = values[index].view();
    size_t same = index;
    if (text.size() <= kLongestShared)
      same = std::exchange(latest[std::hash<std::string_view>()(text) % latest.size()], index);
    made[index] = same < index && values[same].view() == text ? made[same].inc_ref()
                                                              : object_of(text, as_str).release();
    keep(static_cast<Py_ssize_t>(index), made[index].ptr());
  }
}

nb::list texts_of(const LentTensor& self, bool as_str) {
  auto texts = nb::steal<nb::list>(PyList_New(std::ssize(texts_in(self))));
  if (!texts.is_valid()) throw nb::python_error();
  make_objects(texts_in(self), as_str,
               [&](Py_ssize_t index, PyObject* text) { PyList_SetItem(texts.ptr(), index, text); });
  return texts;
}

// NumPy takes longer to copy a list's objects than they take to make.
void put_texts(const LentTensor& self, nb::handle array, bool as_str) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_CONTIG | PyBUF_FORMAT) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> held(&view, PyBuffer_Release);
  if (view.format != std::string_view("O") || view.len / view.itemsize != std::ssize(texts_in(self)))
    throw nb::type_error("it needs an array with an object for each text.");
  make_objects(texts_in(self), as_str, [&](Py_ssize_t index, PyObject* text) {
    Py_XDECREF(std::exchange(static_cast<PyObject**>(view.buf)[index], text));
  });
}

nb::tuple shape_of(const LentTensor& self) {
  nb::list sizes;
  for (const int64_t size : self.tensor().shape()) sizes.append(size);
  return nb::tuple(sizes);
}

}  // namespace

LentTensor::LentTensor(Tensor tensor, size_t alignment) : tensor_(std::move(tensor)), alignment_(alignment) {
  if (tensor_.dtype() == DType::Bytes || !is_on_host(tensor_)) return;
  if (reinterpret_cast<uintptr_t>(tensor_.data()) % std::max(alignment, size_of(tensor_.dtype())) == 0)
    return;
  tensor_ = copy_of(tensor_);
}

LentTensor LentTensor::rows(int64_t first, int64_t count) const {
  if (tensor_.shape().rank() == 0 || first < 0 || count < 0 || count > tensor_.shape()[0] - first)
    throw nb::index_error("the tensor has no such rows.");
  return {tensor_.rows(first, count), alignment_};
}

LentTensor LentTensor::on_host() const {
  if (is_on_host(tensor_)) return {tensor_, alignment_};
  refuse_if_forked();
  Chunk chunk{.size = 1, .columns = {Column(tensor_.reshaped(tensor_.shape().with_leading(1)))}};
  try {
    without_gil([&] {
      cuda::GpuClient user(cuda::GpuMemory::of(tensor_.owner())->gpu().shared_from_this(), "hand-over",
                           nullptr);
      cuda::download(user, chunk);
    });
  } catch (const Error& error) {
    raise_error("DataError", error.what());
  }
  return {chunk.columns.front().row(0), alignment_};
}

Py_ssize_t* LentTensor::strides() {
  auto stride = static_cast<Py_ssize_t>(size_of(tensor_.dtype()));
  for (int axis = tensor_.shape().rank() - 1; axis >= 0; --axis)
    strides_[axis] = std::exchange(stride, stride * tensor_.shape()[axis]);
  return strides_.data();
}

LentTensor::~LentTensor() {
  if (is_forked()) new (std::nothrow) Tensor(std::move(tensor_));
}

void bind_tensor(nb::module_& module) {
  static const PyType_Slot kSlots[]{{Py_bf_getbuffer, reinterpret_cast<void*>(get_buffer)}, {0, nullptr}};
  nb::class_<LentTensor>(module, "Tensor", nb::type_slots(kSlots))
      .def_prop_ro("dtype", [](const LentTensor& self) { return to_str(name_of(self.tensor().dtype())); })
      .def_prop_ro("shape", shape_of)
      .def_prop_ro("on_gpu", [](const LentTensor& self) { return !is_on_host(self.tensor()); })
      .def("texts", texts_of, "as_str"_a = false)
      .def("put_texts", put_texts)
      .def(
          "lend", [](const LentTensor& self, intptr_t stream) { return capsule_of(self.tensor(), stream); },
          "stream"_a = cuda::kUnknownStream)
      .def("rows", &LentTensor::rows)
      .def("on_host", &LentTensor::on_host)
      .def("__dlpack_device__", device_of)
      .def("__dlpack__", dlpack, nb::kw_only(), "stream"_a = nb::none(), "max_version"_a = nb::none(),
           "dl_device"_a = nb::none(), "copy"_a = nb::none());
}

}  // namespace headrace::python
