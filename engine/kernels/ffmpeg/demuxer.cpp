#include "kernels/ffmpeg/demuxer.h"

#include <algorithm>

#include "core/work.h"

namespace headrace::ffmpeg {
namespace {

// Playlists and the like are left out, as they open other files and servers.
constexpr const char* kContainers = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf,gif,mp3,aac,nistsphere";

}  // namespace

Demuxer::Demuxer(const File& file, AVMediaType type) : file_(file), type_(type) {
  if (file.size == 0) refuse("the file is empty");
  io_ = owned(av().avio_alloc_context(static_cast<uint8_t*>(av().av_malloc(file.bytes_a_read)),
                                      file.bytes_a_read, 0, this, read, nullptr, move));
  AVFormatContext* format = owned(av().avformat_alloc_context()).release();
  format->pb = io_.get();
  format->format_whitelist = av().av_strdup(kContainers);
  format->protocol_whitelist = av().av_strdup("none");
  const int status = av().avformat_open_input(&format, "", nullptr, nullptr);  // which frees it on failure
  format_.reset(format);
  if (failure_) std::rethrow_exception(failure_);
  if (status < 0)
    refuse("it is truncated or damaged, or in no container that is read, such as MP4, Matroska or AVI");
  // This decodes some frames, so it is only for containers that do not list their streams.
  if ((format_->ctx_flags & AVFMTCTX_NOHEADER) != 0 || is("nistsphere"))
    check(av().avformat_find_stream_info(format, nullptr));
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    if (stream_ == nullptr && stream->codecpar->codec_type == type &&
        (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0) {
      stream_ = stream;
    } else if (is("mov")) {
      stream->discard = AVDISCARD_ALL;
    }
  }
  if (stream_ == nullptr) refuse("the file has none");
  const int entries = is("mov") ? av().avformat_index_get_entries_count(stream_) : 0;
  if (const AVIndexEntry* last = av().avformat_index_get_entry(stream_, entries - 1);
      last != nullptr && last->pos > file.size - last->size)
    refuse("the file is truncated");
}

Owned<AVPacket> Demuxer::next() {
  for (;;) {
    throw_if_cancelled();
    Owned<AVPacket> packet = owned(av().av_packet_alloc());
    const int status = av().av_read_frame(format_.get(), packet.get());
    if (status == AVERROR_EOF && !failure_) {
      check_length();
      return nullptr;
    }
    check(status);
    const AVStream& own = *format_->streams[packet->stream_index];
    const int64_t time = std::max(packet->pts, packet->dts);
    seconds_read_ =
        std::max(seconds_read_,
                 (static_cast<double>(time) + static_cast<double>(packet->duration)) * av_q2d(own.time_base));
    if (&own == stream_ && packet->size > 0) return packet;
  }
}

// These containers state their length at the start, and FFmpeg ends quietly wherever the rest stops.
void Demuxer::check_length() const {
  const double stated = is("matroska") ? static_cast<double>(format_->duration) / AV_TIME_BASE
                        : is("avi")    ? static_cast<double>(stream_->nb_frames) * av_q2d(stream_->time_base)
                                       : 0;
  if (type_ == AVMEDIA_TYPE_VIDEO || is("matroska")) {
    if (seconds_read_ < stated * 0.9 - 0.5)
      refuse(fmt::format("the file is truncated after {:.1f} of its {:.1f} s", seconds_read_, stated));
  }
}

bool Demuxer::seek(int64_t time) {
  seconds_read_ = INFINITY;
  const int status = av().av_seek_frame(format_.get(), stream_->index, time, AVSEEK_FLAG_BACKWARD);
  check(0);
  return status >= 0;
}

void Demuxer::refuse(std::string_view reason) const {
  fail("cannot decode the {}: {}.", type_ == AVMEDIA_TYPE_VIDEO ? "video" : "sound", reason);
}

void Demuxer::check(int status) const {
  if (failure_) std::rethrow_exception(failure_);
  if (status < 0) refuse(fmt::format("the file is damaged ({})", message_of(status)));
}

int Demuxer::read(void* self, uint8_t* out, int size) {
  auto& demuxer = *static_cast<Demuxer*>(self);
  try {
    throw_if_cancelled();
    if (demuxer.offset_ >= demuxer.file_.size) return AVERROR_EOF;
    const auto count = static_cast<int>(
        demuxer.file_.read_at(demuxer.offset_, std::as_writable_bytes(std::span(out, size))));
    demuxer.offset_ += count;
    return count > 0 ? count : AVERROR_EOF;
  } catch (...) {
    demuxer.failure_ = std::current_exception();
    return AVERROR_EXIT;
  }
}

// FFmpeg asks only for the size or for an offset from the start.
int64_t Demuxer::move(void* self, int64_t distance, int whence) {
  auto& demuxer = *static_cast<Demuxer*>(self);
  if ((whence & AVSEEK_SIZE) != 0) return demuxer.file_.size;
  if ((whence & ~AVSEEK_FORCE) != SEEK_SET || distance < 0) return AVERROR(EINVAL);
  return demuxer.offset_ = distance;
}

}  // namespace headrace::ffmpeg
