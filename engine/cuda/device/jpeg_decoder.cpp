#include "cuda/device/jpeg_decoder.h"

#include <nvjpeg.h>

#include "cuda/device/submission.h"

namespace headrace::cuda {
namespace {

struct Nvjpeg {
  Library library;
  decltype(&nvjpegGetProperty) property = library["nvjpegGetProperty"];
  decltype(&nvjpegCreateEx) create = library["nvjpegCreateEx"];
  decltype(&nvjpegDestroy) destroy = library["nvjpegDestroy"];
  decltype(&nvjpegJpegStateCreate) create_state = library["nvjpegJpegStateCreate"];
  decltype(&nvjpegJpegStateDestroy) destroy_state = library["nvjpegJpegStateDestroy"];
  decltype(&nvjpegJpegStreamCreate) create_header = library["nvjpegJpegStreamCreate"];
  decltype(&nvjpegJpegStreamDestroy) destroy_header = library["nvjpegJpegStreamDestroy"];
  decltype(&nvjpegJpegStreamParseHeader) parse_header = library["nvjpegJpegStreamParseHeader"];
  decltype(&nvjpegDecodeParamsCreate) create_parameters = library["nvjpegDecodeParamsCreate"];
  decltype(&nvjpegDecodeParamsDestroy) destroy_parameters = library["nvjpegDecodeParamsDestroy"];
  decltype(&nvjpegDecodeParamsSetROI) set_region = library["nvjpegDecodeParamsSetROI"];
  decltype(&nvjpegDecodeBatchedSupportedEx) ask_support = library["nvjpegDecodeBatchedSupportedEx"];
  decltype(&nvjpegDecodeBatchedPreAllocate) preallocate = library["nvjpegDecodeBatchedPreAllocate"];
  decltype(&nvjpegDecodeBatchedInitialize) begin_batch = library["nvjpegDecodeBatchedInitialize"];
  decltype(&nvjpegDecodeBatched) decode_images = library["nvjpegDecodeBatched"];
  decltype(&nvjpegDecodeBatchedEx) decode_regions = library["nvjpegDecodeBatchedEx"];
};

Library open_nvjpeg(int driver_major) {
  for (const std::string& path : toolkit_candidates("nvjpeg", driver_major)) {
    if (auto library = Library::open(path)) return *library;
  }
  fail_as("missing-library", "nvJPEG was not found. Install it with `pip install nvidia-nvjpeg{}`.",
          driver_major == 12 ? "-cu12" : "");
}

bool ok(nvjpegStatus_t status) { return status == NVJPEG_STATUS_SUCCESS; }

const unsigned char* data_of(std::string_view file) {
  return reinterpret_cast<const unsigned char*>(file.data());
}

bool is_plain_frame(std::string_view frame) {
  // Precision, height, width, the number of components, and then each one's name, sampling and table.
  if (frame.size() != 15 || frame[0] != 8 || frame[5] != 3) return false;
  const bool numbered = frame[6] == 1 && frame[9] == 2 && frame[12] == 3;  // not named R, G and B
  const bool usual_brightness = frame[7] == 0x11 || frame[7] == 0x21 || frame[7] == 0x22;
  return numbered && usual_brightness && frame[10] == 0x11 && frame[13] == 0x11;
}

}  // namespace

bool is_plain_jpeg(std::string_view file) {
  constexpr uint8_t kBaselineFrame = 0xC0;
  constexpr uint8_t kHuffmanTables = 0xC4;
  constexpr uint8_t kStartOfScan = 0xDA;
  constexpr uint8_t kAdobe = 0xEE;
  if (!file.starts_with("\xFF\xD8")) return false;
  bool plain_frame = false;
  bool has_tables = false;  // frames cut from a video lack them
  for (size_t at = 2; at + 4 <= file.size() && file[at] == '\xFF';) {
    const unsigned char* head = data_of(file) + at;
    const size_t length = head[2] << 8 | head[3];
    if (head[1] == 0xFF || length < 2) return false;
    const std::string_view segment = file.substr(at + 4, length - 2);
    if (head[1] == kStartOfScan) return plain_frame && has_tables && segment.starts_with('\3');
    if (head[1] == kBaselineFrame) plain_frame = is_plain_frame(segment);
    if (head[1] == kHuffmanTables) has_tables = true;
    if (head[1] == kAdobe && segment.size() >= 12 && segment[11] != 1) return false;  // not YCbCr
    at += 2 + length;
  }
  return false;
}

struct JpegDecoder::State {
  // Nothing of a batch may be touched until the GPU is done with it.
  struct Batch {
    nvjpegJpegState_t state = nullptr;
    std::vector<nvjpegDecodeParams_t> regions;
    std::vector<Bytes> files;
    EventPtr over;
  };

  // The nvJPEG state that one thread needs to ask whether a file is supported.
  struct HeaderProbe {
    nvjpegJpegStream_t header = nullptr;
    nvjpegDecodeParams_t region = nullptr;
  };

  explicit State(std::shared_ptr<Gpu> device)
      : gpu(std::move(device)), api{open_nvjpeg(gpu->context().info().driver_major)} {}

  ~State() {
    const Context::Use use(gpu->context());
    for (Batch& batch : batches) {
      if (batch.over) batch.over->wait_regardless();
      for (nvjpegDecodeParams_t region : batch.regions) api.destroy_parameters(region);
      if (batch.state != nullptr) api.destroy_state(batch.state);
    }
    for (const HeaderProbe& question : idle_questions) {
      if (question.header != nullptr) api.destroy_header(question.header);
      if (question.region != nullptr) api.destroy_parameters(question.region);
    }
    if (handle != nullptr) api.destroy(handle);
  }

  // Earlier versions get the pixels at a region's edge wrong.
  bool interpolates_regions() const {
    std::pair version(0, 0);
    api.property(MAJOR_VERSION, &version.first);
    api.property(MINOR_VERSION, &version.second);
    return version >= std::pair(13, 2);
  }

  nvjpegStatus_t create_handle() {
    // Interpolating the colour is what libjpeg does. Early versions refuse the flag.
    constexpr unsigned kInterpolate = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;
    nvjpegStatus_t status = NVJPEG_STATUS_NOT_INITIALIZED;
    for (const nvjpegBackend_t backend : {NVJPEG_BACKEND_HARDWARE, NVJPEG_BACKEND_GPU_HYBRID}) {
      for (const unsigned flags : {kInterpolate, 0U}) {
        nvjpegHandle_t created = nullptr;
        status = api.create(backend, nullptr, nullptr, flags, &created);
        if (!ok(status)) continue;
        handle = created;
        has_engines = backend == NVJPEG_BACKEND_HARDWARE;
        crops = has_engines && (flags != kInterpolate || interpolates_regions());
        return status;
      }
    }
    return status;
  }

  bool set_regions(Batch& batch, std::span<const JpegJob> jobs) const {
    while (batch.regions.size() < jobs.size()) {
      nvjpegDecodeParams_t region = nullptr;
      if (!ok(api.create_parameters(handle, &region))) return false;
      batch.regions.push_back(region);
    }
    for (size_t index = 0; index < jobs.size(); ++index) {
      const JpegJob& job = jobs[index];
      if (!ok(api.set_region(batch.regions[index], job.left, job.top, job.width, job.height))) return false;
    }
    return true;
  }

  std::shared_ptr<Gpu> gpu;
  Nvjpeg api;
  nvjpegHandle_t handle = nullptr;
  bool has_engines = false;
  bool crops = false;

  std::mutex questions_mutex;
  std::vector<HeaderProbe> idle_questions;

  std::mutex batches_mutex;
  std::array<Batch, 2> batches;  // one is set up while the other is decoded
  size_t turn = 0;
};

JpegDecoder::JpegDecoder(std::shared_ptr<Gpu> gpu) : state_(std::make_unique<State>(std::move(gpu))) {
  const Context::Use use(state_->gpu->context());
  const auto check = [](nvjpegStatus_t status) {
    if (!ok(status)) fail("nvJPEG does not start on this GPU (status {}).", static_cast<int>(status));
  };
  check(state_->create_handle());
  for (State::Batch& batch : state_->batches) {
    check(state_->api.create_state(state_->handle, &batch.state));
    // This makes nvJPEG pool the hardware engines' memory, whatever sizes are given. It is only a hint.
    if (has_engines())
      state_->api.preallocate(state_->handle, batch.state, 1, 1, 1, NVJPEG_CSS_444, NVJPEG_OUTPUT_RGBI);
  }
}

JpegDecoder::~JpegDecoder() = default;

bool JpegDecoder::has_engines() const { return state_->has_engines; }
bool JpegDecoder::crops() const { return state_->crops; }

bool JpegDecoder::accepts(std::string_view file, const JpegRegion& needed) {
  if (!is_plain_jpeg(file)) return false;
  if (!state_->has_engines) return true;  // only the engines have limits of their own

  State& state = *state_;
  const Context::Use use(state.gpu->context());
  State::HeaderProbe question;
  std::unique_lock lock(state.questions_mutex);
  if (!state.idle_questions.empty()) {
    question = state.idle_questions.back();
    state.idle_questions.pop_back();
  }
  lock.unlock();
  const Nvjpeg& api = state.api;
  auto& [header, region] = question;
  int unsupported = -1;  // it answers 0 for a file that it supports
  const bool answered = (header != nullptr || ok(api.create_header(state.handle, &header))) &&
                        (region != nullptr || ok(api.create_parameters(state.handle, &region))) &&
                        ok(api.parse_header(state.handle, data_of(file), file.size(), header)) &&
                        ok(api.set_region(region, needed.left, needed.top, needed.width, needed.height)) &&
                        ok(api.ask_support(state.handle, header, region, &unsupported));
  lock.lock();
  state.idle_questions.push_back(question);
  return answered && unsupported == 0;
}

bool JpegDecoder::decode(GpuClient& user, std::span<const JpegJob> jobs, const BufferPtr& work) {
  State& state = *state_;
  const std::lock_guard lock(state.batches_mutex);
  State::Batch& batch = state.batches[state.turn++ % state.batches.size()];
  if (batch.over) batch.over->wait();

  std::vector<const unsigned char*> files;
  std::vector<size_t> sizes;
  std::vector<nvjpegImage_t> images;
  batch.files.clear();
  for (const JpegJob& job : jobs) {
    batch.files.push_back(job.file);
    files.push_back(data_of(job.file.view()));
    sizes.push_back(job.file.view().size());
    images.push_back({.channel = {reinterpret_cast<unsigned char*>(work->data() + job.offset)},
                      .pitch = {3 * static_cast<size_t>(job.width)}});
  }

  Submission submission(user, Queue::Decode, {.written = {work}});
  const Nvjpeg& api = state.api;
  // This also resets a state whose last batch failed.
  bool taken =
      ok(api.begin_batch(state.handle, batch.state, static_cast<int>(jobs.size()), 1, NVJPEG_OUTPUT_RGBI));
  if (taken && crops()) {
    taken = state.set_regions(batch, jobs) &&
            ok(api.decode_regions(state.handle, batch.state, files.data(), sizes.data(), images.data(),
                                  batch.regions.data(), submission.stream()));
  } else if (taken) {
    taken = ok(api.decode_images(state.handle, batch.state, files.data(), sizes.data(), images.data(),
                                 submission.stream()));
  }
  batch.over = submission.finish();
  return taken;
}

}  // namespace headrace::cuda
