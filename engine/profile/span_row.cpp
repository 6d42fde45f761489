#include "profile/span_row.h"

#include <array>
#include <cmath>
#include <cstddef>

namespace headrace {
namespace {

constexpr size_t kFanOut = 8;

// Merges neighbouring spans. The result takes the kind and the node with the most busy time.
class Merger {
 public:
  bool empty() const { return parts_ == 0; }

  void add(const Span& part) {
    if (parts_++ == 0) {
      whole_ = part;
      share_count_ = 0;
      waits_ = 0;
      has_wait_ = false;
    } else {
      whole_.end = part.end;
      whole_.number = 0;
      if (__builtin_add_overflow(whole_.merged, part.merged, &whole_.merged)) whole_.merged = UINT32_MAX;
    }
    has_wait_ |= part.kind == SpanKind::Wait;
    if (part.kind == SpanKind::Wait) waits_ += part.busy;
    if (part.kind == SpanKind::Train) waits_ += part.end - part.begin - part.busy;
    size_t index = 0;
    while (index < share_count_ && (shares_[index].kind != part.kind || shares_[index].node != part.node))
      ++index;
    if (index == shares_.size()) return;
    if (index == share_count_) shares_[share_count_++] = {part.kind, part.node};
    shares_[index].busy += part.busy;
  }

  Span take() {
    const Share& busiest =
        *std::ranges::max_element(shares_.begin(), shares_.begin() + share_count_, {}, &Share::busy);
    whole_.kind = busiest.kind;
    whole_.node = busiest.node;
    whole_.busy = busiest.busy;
    if (has_wait_ && parts_ > 1 && (whole_.kind == SpanKind::Wait || whole_.kind == SpanKind::Train))
      share_between_steps_and_waits();
    parts_ = 0;
    return whole_;
  }

 private:
  struct Share {
    SpanKind kind = SpanKind::Work;
    uint16_t node = 0;
    double busy = 0;
  };

  // The consumer either steps or waits, so the rest of a merged span is known to be of the other kind.
  // Counting only the dominant kind would lose more time at each level of merging.
  void share_between_steps_and_waits() {
    const double steps = whole_.end - whole_.begin - waits_;
    whole_.kind = waits_ > steps ? SpanKind::Wait : SpanKind::Train;
    whole_.busy = std::max(waits_, steps);
  }

  Span whole_;
  size_t parts_ = 0;
  bool has_wait_ = false;
  double waits_ = 0;
  std::array<Share, 16> shares_;
  size_t share_count_ = 0;
};

}  // namespace

// Groups follow a fixed grid, so that a live view does not flicker as it scrolls.
class SpanRow::Coarsener {
 public:
  explicit Coarsener(double resolution) : resolution_(resolution) {}

  bool narrow(const Span& span) const { return span.end - span.begin < resolution_; }

  void add(const Span& span) {
    if (!narrow(span) || span.begin >= cell_end_) close_cell();
    if (!narrow(span)) return spans_.push_back(span);
    if (cell_.empty()) cell_end_ = (std::floor(span.begin / resolution_) + 1) * resolution_;
    cell_.add(span);
  }

  std::vector<Span> take() {
    close_cell();
    return std::move(spans_);
  }

 private:
  void close_cell() {
    if (!cell_.empty()) spans_.push_back(cell_.take());
  }

  double resolution_;
  Merger cell_;
  double cell_end_ = 0;
  std::vector<Span> spans_;
};

std::string_view name_of(SpanKind kind) {
  static constexpr std::array<std::string_view, kSpanKinds> kNames{
      "work", "open", "read", "map", "train", "wait", "copy", "kernel", "decode", "epoch"};
  return kNames[static_cast<size_t>(kind)];
}

void SpanRow::append(const Span& span) {
  levels_.front().push_back(span);
  for (size_t level = 0; levels_[level].size() % kFanOut == 0; ++level) {
    Merger summary;
    std::for_each(levels_[level].end() - kFanOut, levels_[level].end(),
                  [&](const Span& part) { summary.add(part); });
    if (level + 1 == levels_.size()) levels_.emplace_back();
    levels_[level + 1].push_back(summary.take());
  }
}

void SpanRow::fold() {
  const size_t older = size() * 3 / 4;
  if (older < 2) return;
  std::deque<Span> unfolded = std::move(levels_.front());
  levels_.assign(1, {});
  // A cell of the grid gives two spans at most.
  const double extent = unfolded[older - 1].end - unfolded.front().begin;
  Coarsener coarse(std::max(extent / (static_cast<double>(older) / 6), 1e-9));
  for (size_t index = 0; index < older; ++index, unfolded.pop_front()) coarse.add(unfolded.front());
  for (const Span& span : coarse.take()) append(span);
  for (const Span& span : unfolded) append(span);
}

std::vector<Span> SpanRow::slice(double from, double to, double resolution) const {
  Coarsener coarse(resolution);
  // Each level ends in a few spans that have no summary yet.
  for (size_t level = levels_.size(); level-- > 0;) {
    const size_t loose = levels_[level].size() % kFanOut;
    gather(level, levels_[level].size() - loose, loose, from, to, coarse);
  }
  return coarse.take();
}

void SpanRow::gather(size_t level, size_t first, size_t count, double from, double to, Coarsener& out) const {
  auto span = levels_[level].begin() + static_cast<ptrdiff_t>(first);
  for (size_t index = first; index < first + count && span->begin <= to; ++index, ++span) {
    if (span->end < from) continue;
    if (level == 0 || out.narrow(*span)) {
      out.add(*span);
    } else {
      gather(level - 1, index * kFanOut, kFanOut, from, to, out);
    }
  }
}

}  // namespace headrace
