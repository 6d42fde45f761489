#include "ui/data/studio_view.h"

#include <QLabel>
#include <QMenu>
#include <QPushButton>
#include <QSplitter>

#include "ui/code_editor/function_editor.h"
#include "ui/data/step_controls.h"
#include "ui/document/branches.h"
#include "ui/document/design.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

// A drawing is finished before the next begins, so that a drag shows pictures all along; but it may never
// end.
constexpr int kPatienceMs = 500;
constexpr int kEpochsInARound = 3;

QPushButton* make_menu_button(const QString& text, QMenu* menu) {
  auto* button = new QPushButton(text);
  button->setObjectName(text);
  button->setMenu(menu);
  return button;
}

}  // namespace

StudioView::StudioView(Design& design, QMenu* other_maps)
    : DataView(design),
      steps_(new StepControls),
      editor_(new FunctionEditor(FunctionEditor::Height::Free)),
      problem_(make_paragraph({}, "error")),
      pictures_(new StepPictures) {
  auto* kinds = new QMenu(this);
  for (const StepKind& kind : step_kinds()) {
    kinds->addAction(kind.title, this, [this, &kind] {
      const std::optional<std::string> added = with_step(function(), kind);
      added ? set_function(*added, {})
            : show_note(*problem_, "There is no image in this function for that step to take.", "error");
    });
  }
  auto* row = make_row(controls_, {QMargins()},
                       {make_menu_button("Add a step", kinds),
                        make_menu_button("Add to the pipeline", other_maps), spacer(1)});
  const auto add_button = [&](const char* sign, const char* name, const char* purpose,
                              const std::function<void()>& act) {
    QToolButton* button = make_tool_button(sign, name, purpose);
    row->addWidget(button);
    connect(button, &QToolButton::clicked, this, [this, act] {
      act();
      redraw();
    });
  };
  add_button("← Sample", "previous original", "The sample before",
             [this] { position_ = std::max<int64_t>(0, position_ - 1); });
  add_button("Sample →", "next original", "The next sample", [this] { ++position_; });
  add_button("↻ Draw again", "other draws", "Other random draws",
             [this] { first_epoch_ += kEpochsInARound; });

  problem_->setObjectName("studio problem");
  editor_->setObjectName("studio function");
  editor_->setAccessibleName("The function");
  auto* left = new QSplitter(Qt::Vertical);
  left->addWidget(steps_);
  left->addWidget(editor_);
  left->setSizes({640, 220});
  auto* right = new QWidget;
  make_column(right, {QMargins(8, 4, 4, 4)}, {{pictures_, 1}, problem_});
  auto* parts = new QSplitter;
  parts->addWidget(left);
  parts->addWidget(right);
  parts->setStretchFactor(1, 1);
  parts->setSizes({420, 1000});
  for (QSplitter* splitter : {left, parts}) splitter->setHandleWidth(1);
  make_column(this, {QMargins()}, {parts});

  patience_.setSingleShot(true);
  connect(&patience_, &QTimer::timeout, this, [this] {
    is_drawing_ = false;
    redraw();
  });
  connect(steps_, &StepControls::edited, this, &StudioView::set_function);
  connect(steps_, &StepControls::released, &design, &Design::finish_typing);
  connect(editor_, &FunctionEditor::textChanged, this,
          [this] { set_function(editor_->toPlainText().toStdString(), "text"); });
}

bool StudioView::is_map(const std::string& id) const {
  const NodeDescriptor* descriptor = design_.descriptor_of(id);
  return descriptor && descriptor->role() == NodeRole::Map && descriptor->find("fn");
}

std::string StudioView::function() const {
  const Value* text = is_map(node_) ? design_.document().parameter(node_, "fn") : nullptr;
  return text ? text->text : "";
}

void StudioView::set_function(const std::string& function, const std::string& typing_key) {
  if (!is_map(node_)) return;
  design_.edit(
      "edit function",
      [&](Document& document) { document.set_parameter(node_, "fn", Value::scalar(function)); },
      typing_key.empty() ? "" : "studio " + node_ + typing_key);
}

void StudioView::refresh() {
  if (!is_map(node_)) {
    // The first map on this node's chain, and best one that has steps to tune.
    const std::vector<Wire> wires = wires_of(design_.document(), design_.catalogue());
    std::pair<int, std::string> best;
    for (const std::string& id : design_.document().node_ids()) {
      const Value* text = is_map(id) ? design_.document().parameter(id, "fn") : nullptr;
      const bool is_related =
          upstream_of(id, wires).contains(node_) || upstream_of(node_, wires).contains(id);
      const int worth =
          text && is_related ? 1 + static_cast<int>(without_randomness(text->text) != text->text) : 0;
      if (worth > best.first) best = {worth, id};
    }
    if (best.first > 0) return emit node_wanted(best.second);
  }
  steps_->show_function(function());
  editor_->setEnabled(is_map(node_));
  if (const QSignalBlocker blocker(editor_); editor_->toPlainText() != qstring(function()))
    replace_text(*editor_, qstring(function()));
  redraw();
}

void StudioView::redraw() {
  if (!is_map(node_)) {
    task_.abandon();
    is_drawing_ = false;
    pictures_->show_draws({});
    return show_note(
        *problem_, "There is no map on this chain yet. “Add to the pipeline” has ready-made ones.", "muted");
  }
  has_changed_meanwhile_ = is_drawing_;
  if (is_drawing_) return patience_.isActive() ? void() : patience_.start(kPatienceMs);
  patience_.stop();
  is_drawing_ = true;
  Viewpoint view(design_, node_);
  view.first = position_;
  view.document.set_parameter(node_, "fn", {});
  view.document.root().erase("layout");
  const std::string key =
      fmt::format("{} {} {} {} {} {}", node_, position_, view.options.network, view.options.allow_python,
                  view.document.path().string(), to_flow_yaml(view.document.root()));
  if (std::exchange(input_key_, key) != key) input_.reset();
  task_.start([this, view, input = input_, function = function(), epoch = first_epoch_](
                  const std::stop_token& stop, const BackgroundTask::Reply& reply) mutable {
    std::optional<Draws> draws;
    const Failure failure = failure_of([&] {
      if (!input) input = std::make_shared<const StudioInput>(view, stop);
      draws = draw(*input, function, epoch, stop);
    });
    reply([this, input, draws, failure] { finish(input, draws, failure); });
  });
}

// The last good pictures stay while the text is invalid.
void StudioView::finish(const std::shared_ptr<const StudioInput>& input, const std::optional<Draws>& draws,
                        const Failure& failure) {
  is_drawing_ = false;
  input_ = input;
  if (draws) pictures_->show_draws(*draws);
  emit failed(input ? Failure() : failure);
  show_note(*problem_, input && !draws ? message_of(failure.problem) : QString(), "error");
  editor_->mark_problem(input && !draws ? &failure.problem : nullptr);
  if (has_changed_meanwhile_) redraw();
}

}  // namespace headrace::ui
