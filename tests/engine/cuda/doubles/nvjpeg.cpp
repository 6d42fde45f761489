#include <nvjpeg.h>

#include <bit>
#include <cstdio>
#include <cstring>

// It needs FILE and size_t.
#include <jpeglib.h>

#include "tests/engine/cuda/doubles/model.h"

using namespace headrace::testing::cuda_double;

struct nvjpegHandle {
  bool has_engines = false;
};

struct nvjpegJpegState {
  int batch_size = 0;
  Point last_batch;
};

struct nvjpegJpegStream {
  int width = 0;
};

struct nvjpegDecodeParams {
  int left = 0;
  int top = 0;
  int width = -1;
  int height = -1;
};

namespace {

// As on hardware, the engines have a smallest size.
constexpr int kNarrowest = 32;

struct Decompressor : jpeg_decompress_struct {
  Decompressor(const unsigned char* data, size_t size) : jpeg_decompress_struct{} {
    err = jpeg_std_error(&errors);
    jpeg_create_decompress(this);
    jpeg_mem_src(this, data, size);
    jpeg_read_header(this, TRUE);
  }
  ~Decompressor() { jpeg_destroy_decompress(this); }

  jpeg_error_mgr errors{};
};

void decode(std::string_view file, const nvjpegDecodeParams& region, std::byte* out, size_t pitch) {
  Decompressor jpeg(reinterpret_cast<const unsigned char*>(file.data()), file.size());
  jpeg_start_decompress(&jpeg);
  std::vector<unsigned char> pixels(3 * size_t{jpeg.output_width});
  for (int y = 0; y < region.top + region.height; ++y) {
    unsigned char* row = pixels.data();
    jpeg_read_scanlines(&jpeg, &row, 1);
    if (y >= region.top) std::memcpy(out + (y - region.top) * pitch, row + 3 * region.left, 3 * region.width);
  }
}

template <typename Object>
nvjpegStatus_t create(Object** object) {
  const Call model;
  if (!has_context(*model, "nvJPEG")) return NVJPEG_STATUS_NOT_INITIALIZED;
  *object = new Object;
  ++model->record.live_handles;
  return NVJPEG_STATUS_SUCCESS;
}

template <typename Object>
nvjpegStatus_t destroy(Object* object) {
  --Call()->record.live_handles;
  delete object;
  return NVJPEG_STATUS_SUCCESS;
}

void require_idle(nvjpegJpegState_t state) {
  const Call model;
  if (!model->host_knows(state->last_batch))
    model->violation("nvJPEG's state was touched before its batch was over");
}

nvjpegStatus_t decode_batch(nvjpegJpegState_t state, const unsigned char* const* files, const size_t* sizes,
                            const nvjpegImage_t* images, const nvjpegDecodeParams_t* regions,
                            CUstream stream) {
  require_idle(state);
  const Call model;
  if (!has_context(*model, "nvJPEG")) return NVJPEG_STATUS_NOT_INITIALIZED;
  if (model->settings.jpeg_batches_fail) return NVJPEG_STATUS_BAD_JPEG;
  for (int index = 0; index < state->batch_size; ++index) {
    const Decompressor header(files[index], sizes[index]);
    const nvjpegDecodeParams whole{0, 0, static_cast<int>(header.image_width),
                                   static_cast<int>(header.image_height)};
    const nvjpegDecodeParams region = regions != nullptr ? *regions[index] : whole;
    const size_t pitch = images[index].pitch[0];
    if (header.progressive_mode != FALSE || header.jpeg_color_space != JCS_YCbCr ||
        region.left + region.width > whole.width || region.top + region.height > whole.height ||
        pitch < 3 * static_cast<size_t>(region.width)) {
      model->violation("nvJPEG was given an unusual file, or a region or a pitch that does not fit");
      return NVJPEG_STATUS_INVALID_PARAMETER;
    }
    const auto out = std::bit_cast<CUdeviceptr>(images[index].channel[0]);
    const std::string_view file(reinterpret_cast<const char*>(files[index]), sizes[index]);
    state->last_batch = model->submit(
        stream, {.name = "JPEG decoding",
                 .accesses = {{out, region.height * pitch, true}},
                 .run = [=, &model = *model] { decode(file, region, model.contents_at(out), pitch); },
                 .source = file});
    ++model->record.jpegs;
    if (regions != nullptr) ++model->record.jpeg_regions;
  }
  return NVJPEG_STATUS_SUCCESS;
}

}  // namespace

extern "C" {

nvjpegStatus_t nvjpegGetProperty(libraryPropertyType type, int* value) {
  const auto [major, minor] = Call()->settings.nvjpeg_version;
  *value = type == MAJOR_VERSION ? major : minor;
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegCreateEx(nvjpegBackend_t backend, nvjpegDevAllocator_t* /*device*/,
                              nvjpegPinnedAllocator_t* /*pinned*/, unsigned /*flags*/,
                              nvjpegHandle_t* handle) {
  const Settings settings = Call()->settings;
  if (!settings.nvjpeg_starts) return NVJPEG_STATUS_NOT_INITIALIZED;
  if (backend == NVJPEG_BACKEND_HARDWARE && !settings.jpeg_engines) return NVJPEG_STATUS_ARCH_MISMATCH;
  const nvjpegStatus_t status = create(handle);
  if (status == NVJPEG_STATUS_SUCCESS) (*handle)->has_engines = backend == NVJPEG_BACKEND_HARDWARE;
  return status;
}

nvjpegStatus_t nvjpegDestroy(nvjpegHandle_t handle) { return destroy(handle); }

nvjpegStatus_t nvjpegJpegStateCreate(nvjpegHandle_t /*handle*/, nvjpegJpegState_t* state) {
  return create(state);
}

nvjpegStatus_t nvjpegJpegStateDestroy(nvjpegJpegState_t state) {
  require_idle(state);
  return destroy(state);
}

nvjpegStatus_t nvjpegJpegStreamCreate(nvjpegHandle_t /*handle*/, nvjpegJpegStream_t* header) {
  return create(header);
}
nvjpegStatus_t nvjpegJpegStreamDestroy(nvjpegJpegStream_t header) { return destroy(header); }

nvjpegStatus_t nvjpegJpegStreamParseHeader(nvjpegHandle_t /*handle*/, const unsigned char* data, size_t size,
                                           nvjpegJpegStream_t header) {
  header->width = static_cast<int>(Decompressor(data, size).image_width);
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeBatchedSupportedEx(nvjpegHandle_t /*handle*/, nvjpegJpegStream_t header,
                                              nvjpegDecodeParams_t region, int* objection) {
  *objection = header->width < kNarrowest || region->left + region->width > header->width ? 1 : 0;
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeParamsCreate(nvjpegHandle_t /*handle*/, nvjpegDecodeParams_t* region) {
  return create(region);
}
nvjpegStatus_t nvjpegDecodeParamsDestroy(nvjpegDecodeParams_t region) { return destroy(region); }

nvjpegStatus_t nvjpegDecodeParamsSetROI(nvjpegDecodeParams_t region, int left, int top, int width,
                                        int height) {
  *region = {left, top, width, height};
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeBatchedPreAllocate(nvjpegHandle_t /*handle*/, nvjpegJpegState_t state,
                                              int /*size*/, int /*width*/, int /*height*/,
                                              nvjpegChromaSubsampling_t /*subsampling*/,
                                              nvjpegOutputFormat_t /*format*/) {
  require_idle(state);
  return NVJPEG_STATUS_SUCCESS;
}

nvjpegStatus_t nvjpegDecodeBatchedInitialize(nvjpegHandle_t /*handle*/, nvjpegJpegState_t state, int size,
                                             int threads, nvjpegOutputFormat_t format) {
  require_idle(state);
  state->batch_size = size;
  return size > 0 && threads > 0 && format == NVJPEG_OUTPUT_RGBI ? NVJPEG_STATUS_SUCCESS
                                                                 : NVJPEG_STATUS_INVALID_PARAMETER;
}

nvjpegStatus_t nvjpegDecodeBatched(nvjpegHandle_t /*handle*/, nvjpegJpegState_t state,
                                   const unsigned char* const* files, const size_t* sizes,
                                   nvjpegImage_t* images, cudaStream_t stream) {
  return decode_batch(state, files, sizes, images, nullptr, stream);
}

nvjpegStatus_t nvjpegDecodeBatchedEx(nvjpegHandle_t handle, nvjpegJpegState_t state,
                                     const unsigned char* const* files, const size_t* sizes,
                                     nvjpegImage_t* images, nvjpegDecodeParams_t* regions,
                                     cudaStream_t stream) {
  if (!handle->has_engines) return NVJPEG_STATUS_IMPLEMENTATION_NOT_SUPPORTED;
  return decode_batch(state, files, sizes, images, regions, stream);
}

}  // extern "C"
