#pragma once

#include <optional>
#include <vector>

#include "core/memory.h"
#include "kernels/ffmpeg/demuxer.h"

namespace headrace::video {

// A video's packets in the order of decoding, any of which can be reached.
class PacketIndex {
 public:
  struct Entry {
    int64_t time;    // to seek by
    int64_t offset;  // in the file
    int64_t shown_before;
    bool is_key;
  };

  explicit PacketIndex(const ffmpeg::File& file);

  ffmpeg::Demuxer& demuxer() { return *demuxer_; }
  int64_t size() const { return std::ssize(entries_) - 1; }
  // There is one past the last, which counts as a key frame.
  const Entry& operator[](int64_t packet) const { return entries_[packet]; }
  // An edit list may hide some, which others still need.
  bool is_shown(int64_t packet) const {
    return entries_[packet + 1].shown_before > entries_[packet].shown_before;
  }

  // Whether all its frames have those that they need. A file that was cut from a longer one may not.
  bool starts_whole() const { return entries_[0].is_key && !has_early_frames_; }

  // The packet that has this many shown ones before it.
  int64_t shown_packet(int64_t count) const;
  // The nearest key frames: at or before a packet, or else 0; and after it.
  int64_t key_up_to(int64_t packet) const;
  int64_t key_after(int64_t packet) const;

  // It is quickest for the one after the last.
  ffmpeg::Owned<AVPacket> read(int64_t packet);

 private:
  void add(int64_t time, int64_t offset, bool is_key, bool is_shown);
  bool jump_towards(int64_t packet);

  const ffmpeg::File& file_;
  std::optional<ffmpeg::Demuxer> demuxer_;
  std::vector<Entry> entries_{Entry{}};
  MemoryCharge charge_;
  bool has_early_frames_ = false;  // shown before the first that is stored
  int64_t next_ = 0;
  ffmpeg::Owned<AVPacket> pending_;  // the next, if a jump has read it
};

}  // namespace headrace::video
