#include "ui/document/design.h"

#include <QScopedValueRollback>
#include <QUndoStack>
#include <algorithm>
#include <cmath>
#include <ranges>

#include "ui/document/frames.h"
#include "ui/document/spacing.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kMaxUndoSteps = 1000;
constexpr double kCanvasReach = 1e6;

bool same_but_for_layout(const Document& one, const Document& other) {
  const auto meaning_of = [](const Document& document) {
    return document.root().entries | std::views::filter([](const Value::Entry& entry) {
             return entry.key != "layout" || !entry.value.is_map();
           });
  };
  return std::ranges::equal(meaning_of(one), meaning_of(other), [](const auto& a, const auto& b) {
    return a.key == b.key && a.value == b.value;
  });
}

}  // namespace

void require_drawable(size_t nodes) {
  if (nodes <= kMaxDrawnNodes) return;
  fail("{} nodes are more than the {} that the designer draws. Edit the file as text, and use headrace run.",
       nodes, kMaxDrawnNodes);
}

// Documents are small values, so a step holds both sides whole and undoing cannot drift.
class Design::Step : public QUndoCommand {
 public:
  Step(Design& design, const QString& label, Document after, std::string typing_key)
      : QUndoCommand(label),
        design_(design),
        before_(design.document_),
        after_(std::move(after)),
        selected_before_(design.selection_),
        selected_after_(design.selection_),
        typing_key_(std::move(typing_key)),
        typing_session_(design.typing_session_) {}

  void select_after(Selection selection) { selected_after_ = std::move(selection); }

  void amend(Document after) {
    after_ = std::move(after);
    design_.adopt(after_, design_.selection_);
  }

  int id() const override { return typing_key_.empty() ? -1 : typing_session_; }

  bool mergeWith(const QUndoCommand* command) override {
    const auto* next = static_cast<const Step*>(command);
    if (next->typing_key_ != typing_key_) return false;
    after_ = next->after_;
    return true;
  }

  void undo() override {
    ++design_.typing_session_;
    apply(before_, selected_before_);
  }
  void redo() override { apply(after_, selected_after_); }

 private:
  void apply(Document document, const Selection& selection) {
    // The path is not undone, since Save As may have changed it after this step.
    const std::filesystem::path& path = design_.document_.path();
    if (document.path() != path) move_document(document, design_.catalogue_, path);
    design_.adopt(std::move(document), selection);
  }

  Design& design_;
  Document before_, after_;
  Selection selected_before_, selected_after_;
  std::string typing_key_;
  int typing_session_;
};

Design::Design(const Catalogue& catalogue)
    : catalogue_(catalogue), text_(document_.to_text()), saved_text_(text_), history_(new QUndoStack(this)) {
  history_->setUndoLimit(kMaxUndoSteps);
  on_theme_change(this, [this] { emit changed(); });  // the nodes' colours
}

const NodeDescriptor* Design::descriptor_of(std::string_view id) const {
  return catalogue_.find(document_.type_of(id));
}

void Design::allow_network() {
  network_allowed_ = true;
  emit meaning_changed();
}

void Design::allow_python() {
  python_allowed_ = true;
  emit meaning_changed();
}

CheckOptions Design::check_options() const {
  return {.network = network_allowed_, .allow_python = python_allowed_};
}

void Design::reset(Document document, const QString& title) {
  require_drawable(document.node_ids().size());
  select({});
  history_->clear();
  unwritten_places_.clear();
  shades_.clear();
  title_ = title;
  network_allowed_ = python_allowed_ = false;
  document_ = std::move(document);
  saved_text_ = text_ = document_.to_text();
  const std::vector<std::string> ids = document_.node_ids();
  opened_with_ = {ids.begin(), ids.end()};
  place_new_nodes();
  colour_new_nodes();
  emit replaced();
  emit changed();
  emit meaning_changed();
  emit file_state_changed();
}

QString Design::title() const {
  if (!document_.path().empty()) return qstring(document_.path().filename().string());
  return title_.isEmpty() ? "Untitled" : title_;
}

void Design::mark_unsaved() {
  saved_text_.reset();
  emit file_state_changed();
}

void Design::save_to(const std::filesystem::path& path) {
  finish_typing();
  Document saved = document_;
  if (saved.path() != path) move_document(saved, catalogue_, path);
  saved.save();
  saved_text_ = saved.to_text();
  const QScopedValueRollback saving(being_saved_, true);
  adopt(std::move(saved), selection_);
}

void Design::edit(const QString& label, const Change& change, const std::string& typing_key) {
  Document after = document_;
  change(after);
  place_new_stages(*this, after);
  if (after.root() != document_.root() || after.to_text() != text_)
    history_->push(new Step(*this, label, std::move(after), typing_key));
}

void Design::edit_layout(const QString& label, const Change& change) {
  edit(label, [&](Document& document) {
    for (const std::string& id : document.node_ids()) {
      if (!document.position(id)) put(document, id, position_of(id));
    }
    change(document);
  });
}

void Design::amend(const Change& change) {
  if (!history_->canUndo() || history_->canRedo()) return;
  Document after = document_;
  change(after);
  if (after.root() == document_.root()) return;
  // QUndoStack gives only const access to its steps, and merges only steps that were made to merge.
  const_cast<Step*>(static_cast<const Step*>(history_->command(history_->index() - 1)))
      ->amend(std::move(after));
}

bool Design::is_missing_value(const Problem& problem) const {
  const NodeDescriptor* descriptor = is_fresh(problem.node) ? descriptor_of(problem.node) : nullptr;
  const ParameterSpec* spec = descriptor ? descriptor->find(problem.parameter) : nullptr;
  return spec && spec->required() && !document_.parameter(problem.node, problem.parameter);
}

void Design::rename(const std::string& id, const std::string& new_id) {
  if (id == new_id) return;
  Document after = document_;
  rename_with_frame(after, catalogue_, id, new_id);
  if (!is_fresh(id)) opened_with_.insert(new_id);
  unwritten_places_[new_id] = position_of(id);
  if (shades_.contains(id)) shades_[new_id] = shades_[id];
  auto* step = new Step(*this, "rename", std::move(after), {});
  step->select_after({new_id});
  emit renamed(id, new_id);
  history_->push(step);
}

void Design::finish_typing() {
  emit typing_finished();
  ++typing_session_;
}

void Design::select(Selection selection) {
  if (selection == selection_) return;
  finish_typing();
  std::erase_if(selection, [this](const std::string& id) { return document_.node(id) == nullptr; });
  selection_ = std::move(selection);
  emit selection_changed();
}

std::string Design::selected_node() const { return selection_.size() == 1 ? *selection_.begin() : ""; }

QPointF Design::position_of(const std::string& id) const {
  if (const auto point = document_.position(id); point && std::isfinite(point->x + point->y)) {
    return {std::clamp(point->x, -kCanvasReach, kCanvasReach),
            std::clamp(point->y, -kCanvasReach, kCanvasReach)};
  }
  const auto place = unwritten_places_.find(id);
  return place == unwritten_places_.end() ? QPointF() : place->second;
}

QColor Design::colour_of(const std::string& id) const {
  if (id.empty()) return family_colour(NodeFamily::Output);  // the implicit consumer has no id
  const auto shade = shades_.find(id);
  return shade == shades_.end() ? theme().muted : family_colour(shade->second.first, shade->second.second);
}

void Design::adopt(Document document, Selection selection) {
  const bool same_meaning = document.path() == document_.path() && same_but_for_layout(document, document_);
  document_ = std::move(document);
  text_ = document_.to_text();
  std::erase_if(selection, [this](const std::string& id) { return document_.node(id) == nullptr; });
  const bool same_selection = std::exchange(selection_, selection) == selection;
  place_new_nodes();
  colour_new_nodes();
  if (!same_selection) emit selection_changed();
  emit changed();
  if (!same_meaning) emit meaning_changed();
  emit file_state_changed();
}

void Design::place_new_nodes() {
  const std::vector<std::string> ids = document_.node_ids();
  std::vector<std::string> unplaced;
  QRectF placed;
  bool has_layout = false;
  for (const std::string& id : ids) {
    const bool written = document_.position(id).has_value();
    has_layout |= written;
    if (written || unwritten_places_.contains(id)) {
      placed |= QRectF(position_of(id), kCardSize);
    } else {
      unplaced.push_back(id);
    }
  }
  if (unplaced.empty()) return;
  // With no layout to keep, the whole graph is arranged again.
  const QPointF start = has_layout ? placed.bottomLeft() + QPointF(0, kRowPitch * 0.75) : QPointF();
  for (const auto& [id, place] : arrange(has_layout ? unplaced : ids, wires_of(document_, catalogue_)))
    unwritten_places_[id] = start + place;
}

// Colours outlive their nodes, so that the last run's charts and an undone deletion keep theirs.
void Design::colour_new_nodes() {
  std::map<std::pair<NodeFamily, int>, int> uses;
  const std::vector<std::string> ids = document_.node_ids();
  for (const std::string& id : ids) {
    if (shades_.contains(id)) ++uses[shades_[id]];
  }
  for (const std::string& id : ids) {
    const NodeDescriptor* descriptor = shades_.contains(id) ? nullptr : descriptor_of(id);
    if (!descriptor) continue;
    std::pair rarest(descriptor->family(), 0);
    for (int shade = 1; shade < kShadesPerFamily; ++shade) {
      if (uses[{descriptor->family(), shade}] < uses[rarest]) rarest.second = shade;
    }
    shades_[id] = rarest;
    ++uses[rarest];
  }
}

}  // namespace headrace::ui
