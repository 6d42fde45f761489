// x[...], and assignment to it.
#include "cuda/codegen/host_settings.h"
#include "cuda/codegen/write_steps.h"
#include "function/ops/index.h"

namespace headrace::cuda {
namespace {

using fn::IndexItem;
using fn::Setting;
using Kind = IndexItem::Kind;

// Each place of an assignment's result looks through all the picked positions.
constexpr int64_t kMostAssignedPositions = 256;

// The start, stop and step of each item. They are absent for an item that is not a slice.
std::vector<Setting> slice_bounds(const fn::Index& index) {
  std::vector<Setting> bounds;
  for (const IndexItem& item : index.items) {
    const IndexItem slice = item.kind == Kind::Slice ? item : IndexItem{};
    bounds.insert(bounds.end(), {slice.start, slice.stop, slice.step});
  }
  return bounds;
}

std::vector<IndexItem> with_bounds(std::vector<IndexItem> items, const std::vector<Setting>& bounds) {
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].kind == Kind::Slice)
      items[i] = {Kind::Slice, bounds[3 * i], bounds[3 * i + 1], bounds[3 * i + 2]};
  }
  return items;
}

// A slice of at most one item gets a step of 1, as its own might not fit in 32 bits.
fn::SliceRange range_of(const IndexItem& slice, int64_t size) {
  fn::SliceRange range =
      fn::resolve_slice(slice.start.read({}), slice.stop.read({}), slice.step.read({}).value_or(1), size);
  if (range.count <= 1) range.step = 1;
  return range;
}

// The part of a tensor that an index names.
class Selection {
 public:
  // One axis of the tensor.
  struct Axis {
    const IndexItem* item;
    size_t selected = 0;  // for a slice, its axis in the selection
    std::string first;
    std::string step;
  };

  Selection(KernelWriter& writer, const Node& node, const fn::Index& index)
      : writer_(writer), node_(node), whole(writer.sizes(node.inputs[0])) {
    const HostSettings bounds(writer, node, slice_bounds(index));
    const Shape shape = index.Index::result_type(writer.graph().types_of(node.inputs)).shape;
    std::vector<std::optional<Extent>> known(shape.rank());
    place_axes(index, shape, known);
    sizes = writer.sizes_for(shape, known);
    picked = axes_of(sizes, first_picked_, first_picked_ + picked_rank_);

    const auto is_fixed = [&](ValueId input) { return writer.graph().types[input].shape.is_known(); };
    if (bounds.vary() || !std::all_of(node.inputs.begin(), node.inputs.end(), is_fixed)) {
      writer.infer(node, sizes,
                   [bounds, items = index.items, picks_first = index.picks_first,
                    assigns = node.as<fn::Assign>() != nullptr](fn::InputTypes types, const HostRow& row) {
                     const fn::Assign own(with_bounds(items, bounds.in(row)), picks_first);
                     if (assigns) own.result_type(types);
                     return own.Index::result_type(types).shape;
                   });
    }
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if (axes[axis].item->kind == Kind::Slice) {
        resolve(axis, bounds, index);
      } else {
        check_pick(axis);
      }
    }
  }

  // Which of the picked positions the selection's place `i` belongs to.
  std::string pick_number() const { return coordinate(sizes, first_picked_, first_picked_ + picked_rank_); }
  Extent pick_stride() const { return product(sizes, first_picked_ + picked_rank_); }

  std::string position(size_t axis, const std::string& number) const {
    const Setting& pick = axes[axis].item->start;
    if (is_safe(axis)) return Extent{pick.value < 0 ? pick.value + whole[axis].fixed : pick.value}.text();
    const std::string given = pick.is_input() ? writer_.broadcast_at(node_.inputs[pick.value], picked, number)
                                              : literal_of(Tensor::scalar(pick.value));
    return fmt::format("place_of({}, {})", given, whole[axis].text());
  }

 private:
  void place_axes(const fn::Index& index, const Shape& shape, std::vector<std::optional<Extent>>& known) {
    const auto is_pick = [](const IndexItem& item) { return item.kind == Kind::Pick; };
    picked_rank_ =
        shape.rank() - (index.items.size() - std::count_if(index.items.begin(), index.items.end(), is_pick));
    if (!index.picks_first)
      first_picked_ = std::find_if(index.items.begin(), index.items.end(), is_pick) - index.items.begin();
    size_t viewed = 0;
    for (const IndexItem& item : index.items) {
      const size_t selected = viewed + (viewed >= first_picked_ ? picked_rank_ : 0);
      if (item.kind != Kind::Pick) ++viewed;
      if (item.kind == Kind::NewAxis) continue;
      const int64_t step = item.step.is_input() ? 0 : item.step.read({}).value_or(1);
      if (item.kind == Kind::Slice && item.start.is_absent() && item.stop.is_absent() &&
          (step == 1 || step == -1))
        known[selected] = whole[axes.size()];
      axes.push_back({&item, selected});
    }
  }

  void resolve(size_t axis, const HostSettings& bounds, const fn::Index& index) {
    Axis& own = axes[axis];
    const IndexItem& slice = *own.item;
    if (slice.step.read({}) == 0) throw Unsupported{"its step is zero"};
    const bool all = slice.start.is_absent() && slice.stop.is_absent() && slice.step.is_absent();
    if (all || (whole[axis].known() && !slice.start.is_input() && !slice.stop.is_input() &&
                !slice.step.is_input())) {
      const fn::SliceRange range = range_of(slice, whole[axis].fixed);
      own.first = std::to_string(range.first);
      own.step = std::to_string(range.step);
      return;
    }
    const int word = writer_.add_words(2);
    own.first = word_text(word);
    own.step = word_text(word + 1);
    writer_.on_host([word, bounds, items = index.items, item = own.item - index.items.data(),
                     size = whole[axis]](const HostRow& row) {
      const fn::SliceRange range = range_of(with_bounds(items, bounds.in(row))[item], size.in(row.record));
      row.record[word] = range.first;
      row.record[word + 1] = range.step;
    });
  }

  bool is_safe(size_t axis) const {
    const Setting& pick = axes[axis].item->start;
    return !pick.is_input() && whole[axis].known() && pick.value >= -whole[axis].fixed &&
           pick.value < whole[axis].fixed;
  }

  void check_pick(size_t axis) {
    if (is_safe(axis)) return;
    const Setting& pick = axes[axis].item->start;
    const Extent& size = whole[axis];
    if (!pick.is_input() && !size.known()) {
      return writer_.on_host([size, position = pick.value](const HostRow& row) {
        if (position < -size.in(row.record) || position >= size.in(row.record)) throw Error("out of range.");
      });
    }
    if (!pick.is_input()) return writer_.flag_row_if({}, "true");
    const ValueId positions = node_.inputs[pick.value];
    writer_.keep(positions);
    writer_.flag_row_if(writer_.count(positions),
                        fmt::format("!in_range({}, {})", writer_.at(positions), size.text()));
  }

  KernelWriter& writer_;
  const Node& node_;
  size_t first_picked_ = 0;
  size_t picked_rank_ = 0;

 public:
  const Sizes& whole;
  std::vector<Axis> axes;
  Sizes sizes;
  Sizes picked;  // those of its axes that come from the picks
};

}  // namespace

void write_operation(KernelWriter& writer, const Node& node, const fn::Index& index) {
  const Selection selection(writer, node, index);
  const ValueId input = node.inputs[0];
  std::string place = "0";
  bool picks = false;
  for (size_t axis = 0; axis < selection.axes.size(); ++axis) {
    const Selection::Axis& own = selection.axes[axis];
    std::string position;
    if (own.item->kind == Kind::Pick) {
      picks = true;
      position = selection.position(axis, selection.pick_number());
    } else {
      position = coordinate(selection.sizes, own.selected, own.selected + 1);
      position = plus(own.first, own.step == "1" ? position : fmt::format("{} * {}", position, own.step));
    }
    place = plus(place, times(position, product(selection.whole, axis + 1)));
  }
  if (!selection.picked.empty()) writer.keep(input);
  std::string value = writer.at(input, place);
  // An index out of range reads entry 0 instead, which an empty tensor does not have.
  if (picks && !writer.count(input).known())
    value = fmt::format("{} == 0 ? {} : {}", writer.count(input).text(), zero_of(writer.dtype(input)), value);
  writer.declare(node.outputs[0], selection.sizes);
  writer.define(node.outputs[0], std::move(value));
}

// Each place of the result finds the last part of the selection that names it, if any does.
void write_operation(KernelWriter& writer, const Node& node, const fn::Assign& assign) {
  const Selection selection(writer, node, assign);
  const Extent positions = product(selection.picked);
  if (!positions.at_most(kMostAssignedPositions))
    throw Unsupported{fmt::format("it may assign to more than {} picked positions", kMostAssignedPositions)};
  std::string code = "[&] {";
  std::string named = "true";
  std::string place = times("k", selection.pick_stride());
  for (size_t axis = 0; axis < selection.axes.size(); ++axis) {
    const Selection::Axis& own = selection.axes[axis];
    const std::string here = coordinate(selection.whole, axis, axis + 1);
    if (own.item->kind == Kind::Pick) {
      named += fmt::format(" && {} == {}", selection.position(axis, "k"), here);
      continue;
    }
    const std::string within = fmt::format("k{}", axis);
    code += fmt::format(" const u32 {} = place_in_slice({}, {}, {});", within, here, own.first, own.step);
    named += fmt::format(" && {} < {}", within, selection.sizes[own.selected].text());
    place = plus(place, times(within, product(selection.sizes, own.selected + 1)));
  }
  code +=
      fmt::format(" for (u32 k = {}; k-- > 0;) if ({}) return {}; return {}; }}()", positions.text(), named,
                  writer.broadcast_at(node.inputs.back(), selection.sizes, place), writer.at(node.inputs[0]));
  writer.declare(node.outputs[0], selection.whole);
  writer.define(node.outputs[0], std::move(code), 4 * positions.fixed);
}

}  // namespace headrace::cuda
