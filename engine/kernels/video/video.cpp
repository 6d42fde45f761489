#include "kernels/video/video.h"

#include <algorithm>

#include "core/work.h"
#include "kernels/ffmpeg/decoder.h"
#include "kernels/image/pixels/orientation.h"
#include "kernels/video/packet_index.h"

namespace headrace::video {
namespace {

using image::Image;
using image::Rect;

// No codec stores a frame further than this from where it is shown.
constexpr int64_t kMostReordering = 32;
// About how many frames a decoder holds.
constexpr size_t kFramesHeld = 8;

image::Orientation orientation_of(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_MAJOR >= 61
  const std::span notes(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
#else
  const std::span notes(stream.side_data, stream.nb_side_data);
#endif
  for (const AVPacketSideData& note : notes) {
    if (note.type != AV_PKT_DATA_DISPLAYMATRIX || note.size < 9 * sizeof(int32_t)) continue;
    const auto* matrix = reinterpret_cast<const int32_t*>(note.data);
    const bool transpose = std::abs(int64_t{matrix[1]}) > std::abs(int64_t{matrix[0]});
    return {.reverse_rows = matrix[transpose ? 3 : 4] < 0,
            .reverse_columns = matrix[transpose ? 1 : 0] < 0,
            .transpose = transpose};
  }
  return {};
}

bool is_damaged(const AVFrame& frame) {
  return frame.decode_error_flags != 0 || (frame.flags & AV_FRAME_FLAG_CORRUPT) != 0;
}

}  // namespace

class Video::Reader {
 public:
  explicit Reader(ffmpeg::File file) : file_(std::move(file)) {
    if (frames_ == 0) index_.demuxer().refuse("it has no frames");
    if (!index_.starts_whole()) frames_ -= lost_ = count_lost_frames();
  }

  bool decode(std::span<const int64_t> numbers, const Visit& visit) {
    numbers_.assign(numbers.begin(), numbers.end());
    for (int64_t& number : numbers_) number += lost_;
    visit_ = &visit;
    for (done_ = 0; done_ < numbers.size();) {
      if (may_seek_ && !decode_from_key_frame()) {
        may_seek_ = false;
        done_ = 0;
      }
      if (!may_seek_) return decode_from_start();
    }
    return true;
  }

  int64_t frames() const { return frames_; }

 private:
  // Only the decoder knows which of the first packets give no frame.
  int64_t count_lost_frames() {
    const int64_t first_key = index_[0].is_key ? 0 : index_.key_after(0);
    const int64_t end = first_key < index_.size() ? index_.key_after(first_key) : first_key;
    int64_t lost = index_[end].shown_before;
    const auto count = [&](const AVFrame&) { --lost; };
    for (int64_t packet = 0; packet < end; ++packet) {
      throw_if_cancelled();
      decoder_.decode(index_.read(packet).get(), count);
    }
    decoder_.decode(nullptr, count);
    if (lost == frames_) index_.demuxer().refuse("it is damaged at frame 0");
    return std::max<int64_t>(lost, 0);
  }

  // Decodes the next frames that one key frame leads to. Frames are told apart by their times, since some are
  // passed over. Returns false where those cannot be trusted, or anything is amiss.
  bool decode_from_key_frame() {
    const int64_t own = index_.shown_packet(numbers_[done_]);
    const int64_t next_key = index_.key_after(own);
    const size_t end = std::ranges::lower_bound(numbers_, index_[next_key].shown_before) - numbers_.begin();
    const int64_t stop = std::min(next_key, index_.shown_packet(numbers_[end - 1]) + kMostReordering);
    int64_t key = index_.key_up_to(own);
    std::optional<std::vector<int64_t>> times = read_packets(key, stop);
    const auto time_of = [&](size_t place) { return (*times)[numbers_[place] - index_[key].shown_before]; };
    // A frame that is shown before its key frame may need the frames before that.
    if (times && key > 0 && time_of(done_) < packets_.front()->pts)
      times = read_packets(key = index_.key_up_to(key - 1), stop);
    if (!times) return false;

    std::vector<int64_t> wanted;
    for (size_t place = done_; place < end; ++place) wanted.push_back(time_of(place));
    const auto is_wanted = [&](const auto& packet) {
      return std::ranges::binary_search(wanted, packet->pts);
    };
    while (!is_wanted(packets_.back())) packets_.pop_back();
    bool is_sound = true;
    const auto take = [&](const AVFrame& frame) {
      is_sound = is_sound && !is_damaged(frame);
      if (is_sound && done_ < end && frame.pts == time_of(done_)) give(frame);
    };
    for (const auto& packet : packets_) {
      throw_if_cancelled();
      decoder_.context().skip_frame = is_wanted(packet) ? AVDISCARD_DEFAULT : AVDISCARD_NONREF;
      is_sound = decoder_.decode(packet.get(), take) == 0 && is_sound;
    }
    is_sound = decoder_.decode(nullptr, take) == 0 && is_sound;
    // AVI stores no times of showing.
    return is_sound && done_ == end && !(index_.demuxer().is("avi") && decoder_.context().has_b_frames > 0);
  }

  // Returns the times of the frames that are shown, in order, unless some lack a time of their own.
  std::optional<std::vector<int64_t>> read_packets(int64_t first, int64_t end) {
    packets_.clear();
    std::vector<int64_t> times;
    size_t bytes = 0;
    for (int64_t packet = first; packet < end; ++packet) {
      const AVPacket& read = *packets_.emplace_back(index_.read(packet));
      if (read.pts == AV_NOPTS_VALUE) return std::nullopt;
      if (index_.is_shown(packet)) times.push_back(read.pts);
      packets_charge_.set(bytes += read.size);
    }
    std::ranges::sort(times);
    return std::ranges::adjacent_find(times) == times.end() ? std::optional(times) : std::nullopt;
  }

  // Counts frames as they come.
  bool decode_from_start() {
    decoder_.context().skip_frame = AVDISCARD_DEFAULT;
    int64_t count = 0;
    const auto refuse = [&] { index_.demuxer().refuse(fmt::format("it is damaged at frame {}", count)); };
    const auto take = [&](const AVFrame& frame) {
      if (done_ < numbers_.size() && is_damaged(frame)) refuse();
      if (done_ < numbers_.size() && numbers_[done_] == lost_ + count) give(frame);
      ++count;
    };
    // A recording may start in the middle of a stream, with packets that lack their key frame.
    for (int64_t packet = 0; packet < index_.size() && done_ < numbers_.size(); ++packet) {
      if (decoder_.decode(index_.read(packet).get(), take) != 0 && index_[index_.key_up_to(packet)].is_key)
        refuse();
    }
    decoder_.decode(nullptr, take);
    if (count == 0) refuse();
    if (done_ < numbers_.size()) frames_ = count;
    return done_ == numbers_.size();
  }

  void give(const AVFrame& frame) {
    if (size_.empty()) {
      size_ = image::checked_size(frame.height, frame.width);
      frames_charge_.set(kFramesHeld * size_.pixels() * 3 / 2);
    }
    const Frame upright{
        orientation_.turned(size_), [&](const Rect& region) {
          return orientation_.apply(pixels_of(frame, orientation_.stored_region(region, size_)));
        }};
    for (const int64_t number = numbers_[done_]; done_ < numbers_.size() && numbers_[done_] == number;
         ++done_)
      (*visit_)(done_, upright);
  }

  Image pixels_of(const AVFrame& frame, const Rect& region) {
    if (region.empty()) return Image::allocate({}, 3);
    // In the usual format a pixel's colour depends on no neighbour, so a part of the frame gives the same.
    const bool is_usual = (frame.format == AV_PIX_FMT_YUV420P || frame.format == AV_PIX_FMT_YUVJ420P) &&
                          image::Size{frame.height, frame.width} == size_ && size_.height % 2 == 0 &&
                          size_.width % 2 == 0;
    Rect converted = Rect::all_of(size_);
    AVFrame part = frame;  // it only borrows the planes
    if (is_usual) {
      converted = {region.top / 2 * 2, region.left / 32 * 32};
      part.height = converted.height = (region.bottom() + 1) / 2 * 2 - converted.top;
      part.width = converted.width = (region.right() + 1) / 2 * 2 - converted.left;
      for (int plane = 0; plane < 3; ++plane)
        part.data[plane] +=
            (int64_t{converted.top} * frame.linesize[plane] + converted.left) / (plane == 0 ? 1 : 2);
    }
    const Image rows = Image::allocate(
        {converted.height, (converted.width + ffmpeg::Converter::kSlackBytes / 2) / 16 * 16}, 3);
    converter_.convert(part, AV_PIX_FMT_RGB24, converted.height, converted.width, rows.row(0),
                       static_cast<int>(rows.stride));
    return rows.part({region.top - converted.top, region.left - converted.left, region.height, region.width});
  }

  const ffmpeg::File file_;
  PacketIndex index_{file_};
  int64_t frames_ = index_[index_.size()].shown_before;
  int64_t lost_ = 0;  // at the start
  const image::Orientation orientation_ = orientation_of(index_.demuxer().stream());
  ffmpeg::Decoder decoder_{index_.demuxer().stream().codecpar->codec_id, &index_.demuxer().stream(),
                           kMaxFramePixels};
  ffmpeg::Converter converter_;
  // A GIF's frames draw over one another.
  bool may_seek_ = !index_.demuxer().is("gif");
  image::Size size_;  // as stored
  std::vector<ffmpeg::Owned<AVPacket>> packets_;
  MemoryCharge packets_charge_;
  MemoryCharge frames_charge_;
  // Of the present call:
  std::vector<int64_t> numbers_;  // counting the lost frames
  const Visit* visit_ = nullptr;
  size_t done_ = 0;
};

Video::Video(ffmpeg::File file) : reader_(std::make_unique<Reader>(std::move(file))) {}
Video::~Video() = default;

int64_t Video::frames() const { return reader_->frames(); }

bool Video::decode(std::span<const int64_t> numbers, const Visit& visit) {
  return reader_->decode(numbers, visit);
}

bool is_video_file(std::string_view data) {
  return data.size() > 12 && ((data.substr(4).starts_with("ftyp") && !data.substr(8).starts_with("M4A")) ||
                              data.starts_with("\x1A\x45\xDF\xA3") || data.substr(8).starts_with("AVI "));
}

}  // namespace headrace::video
