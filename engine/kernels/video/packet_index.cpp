#include "kernels/video/packet_index.h"

#include <algorithm>

#include "core/text.h"
#include "kernels/video/video.h"

namespace headrace::video {

using ffmpeg::av;

PacketIndex::PacketIndex(const ffmpeg::File& file)
    : file_(file), demuxer_(std::in_place, file, AVMEDIA_TYPE_VIDEO) {
  AVStream& stream = demuxer_->stream();
  // A fragmented file states no number of frames, and its index may grow as it is read.
  const int listed =
      demuxer_->is("mov") && stream.nb_frames > 0 ? av().avformat_index_get_entries_count(&stream) : 0;
  for (int index = 0; index < listed; ++index) {
    const AVIndexEntry& entry = *av().avformat_index_get_entry(&stream, index);
    if (entry.size > 0)
      add(entry.timestamp, entry.pos, (entry.flags & AVINDEX_KEYFRAME) != 0,
          (entry.flags & AVINDEX_DISCARD_FRAME) == 0);
  }
  for (ffmpeg::Owned<AVPacket> packet; listed == 0 && (packet = demuxer_->next()); ++next_) {
    add(std::max(packet->pts, packet->dts), packet->pos, (packet->flags & AV_PKT_FLAG_KEY) != 0,
        (packet->flags & AV_PKT_FLAG_DISCARD) == 0);
    has_early_frames_ = has_early_frames_ || entries_[next_].time < entries_[0].time;
  }
  entries_.back().is_key = true;
  charge_.set(entries_.capacity() * sizeof(Entry));
}

void PacketIndex::add(int64_t time, int64_t offset, bool is_key, bool is_shown) {
  if (size() == kMaxFrames)
    demuxer_->refuse(fmt::format("it has more than {} frames", format_count(kMaxFrames)));
  const int64_t before = entries_.back().shown_before;
  entries_.back() = {time, offset, before, is_key};
  entries_.push_back({.shown_before = before + (is_shown ? 1 : 0)});
}

int64_t PacketIndex::shown_packet(int64_t count) const {
  return std::ranges::upper_bound(entries_, count, {}, &Entry::shown_before) - entries_.begin() - 1;
}

int64_t PacketIndex::key_up_to(int64_t packet) const {
  while (packet > 0 && !entries_[packet].is_key) --packet;
  return packet;
}

int64_t PacketIndex::key_after(int64_t packet) const {
  return std::find_if(entries_.begin() + packet + 1, entries_.end(),
                      [](const Entry& entry) { return entry.is_key; }) -
         entries_.begin();
}

// Containers differ in which time they seek by, so the packet that comes next is told by its offset.
bool PacketIndex::jump_towards(int64_t packet) {
  // Only these give the same packets wherever they start.
  if (!demuxer_->is("mov") && !demuxer_->is("matroska") && !demuxer_->is("avi")) return packet >= next_;
  const int64_t key = key_up_to(packet);
  // An MP4's index has times of decoding, but it seeks by times of showing, which are a few frames later.
  const int64_t later = demuxer_->is("mov") ? key_after(key) - 1 : key;
  for (const int64_t time : {entries_[later].time, entries_[key].time}) {
    if (!demuxer_->seek(time)) continue;
    pending_ = demuxer_->next();
    if (!pending_ || pending_->pos < 0) continue;
    for (next_ = key; next_ >= 0; --next_) {
      if (entries_[next_].offset == pending_->pos) return true;
    }
  }
  return false;
}

ffmpeg::Owned<AVPacket> PacketIndex::read(int64_t packet) {
  if (packet != next_ && !jump_towards(packet)) {
    demuxer_.emplace(file_, AVMEDIA_TYPE_VIDEO);
    pending_.reset();
    next_ = 0;
  }
  for (;;) {
    ffmpeg::Owned<AVPacket> found = pending_ ? std::move(pending_) : demuxer_->next();
    if (!found) demuxer_->refuse("the file is truncated");
    if (next_++ == packet) return found;
  }
}

}  // namespace headrace::video
