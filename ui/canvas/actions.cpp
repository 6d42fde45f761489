#include "ui/canvas/actions.h"

#include <QClipboard>
#include <QGuiApplication>
#include <QKeyEvent>
#include <QMenu>
#include <ranges>

#include "ui/canvas/canvas.h"
#include "ui/canvas/popups.h"
#include "ui/document/branches.h"
#include "ui/document/frames.h"
#include "ui/document/outputs.h"
#include "ui/editing/clipboard.h"
#include "ui/editing/commands.h"
#include "ui/scene/navigation.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

// Its keys work only while the canvas has the focus, as they mean something else in the rest of the window.
QAction* add_action(QMenu& menu, Canvas& canvas, const QString& text, const QList<QKeySequence>& keys,
                    const std::function<void()>& act) {
  QAction* action = menu.addAction(text);
  action->setShortcuts(keys);
  action->setShortcutVisibleInContextMenu(true);
  action->setShortcutContext(Qt::WidgetShortcut);
  canvas.addAction(action);
  QObject::connect(action, &QAction::triggered, &canvas, [&canvas, act] {
    canvas.cancel_gesture();
    act();
  });
  return action;
}

QAction* anywhere(QAction* action) {
  action->setShortcutContext(Qt::WindowShortcut);
  return action;
}

class Editing : public QObject {
 public:
  Editing(QMenu& menu, Canvas& canvas, Design& design,
          std::function<void(const std::string&)> focus_inspector)
      : QObject(&canvas),
        canvas_(canvas),
        design_(design),
        focus_inspector_(std::move(focus_inspector)),
        context_menu_(new QMenu(&canvas)) {
    add_clipboard_actions(menu);
    menu.addSeparator();
    add_node_actions(menu);
    menu.addSeparator();
    add_frame_actions(*menu.addMenu("&Frames"));
    add_wiring_actions(*menu.addMenu("&Wires"));
    add_selecting_actions(*menu.addMenu("&Select"));
    add_moving_actions(*menu.addMenu("Mo&ve"));
    enable();
    connect(&canvas, &Canvas::selection_changed, this, &Editing::enable);
    connect(&canvas, &Canvas::menu_requested, this, &Editing::show_context_menu);
    connect(&canvas, &Canvas::node_activated, this, &Editing::edit_parameters);
    canvas.window()->installEventFilter(this);
  }

 protected:
  // An Esc that nothing else in the window wants leads back to the canvas.
  bool eventFilter(QObject* /*window*/, QEvent* event) override {
    if (event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape &&
        canvas_.isVisible()) {
      canvas_.setFocus();
    }
    return false;
  }

 private:
  enum class Needs { Nothing, Items, Nodes, OneNode };

  QAction* add(QMenu& menu, const QString& text, const QList<QKeySequence>& keys, Needs needs,
               const std::function<void()>& act) {
    return actions_.emplace_back(add_action(menu, canvas_, text, keys, act), needs).first;
  }

  void enable() {
    const size_t nodes = design_.selection().size();
    const bool possible[] = {true, !canvas_.selected_items().empty(), nodes > 0, nodes == 1};
    for (const auto& [action, needs] : actions_) action->setEnabled(possible[static_cast<int>(needs)]);
  }

  // The context menu offers edits of the selection, or things to add if nothing is selected.
  void show_context_menu(QPoint point) {
    context_menu_->clear();
    for (QAction* action : canvas_.selected_items().empty() ? for_nothing_ : for_selection_) {
      if (action->isEnabled()) context_menu_->addAction(action);
    }
    context_menu_->popup(point);
  }

  void add_clipboard_actions(QMenu& menu) {
    const auto copy = [this] {
      QGuiApplication::clipboard()->setText(qstring(copy_selection(design_, canvas_.selected_notes())));
    };
    for_selection_ << add(menu, "Cu&t", {QKeySequence::Cut}, Needs::Items, [this, copy] {
      copy();
      delete_selection(design_, canvas_.selected_notes(), "cut");
    });
    for_selection_ << add(menu, "&Copy", {QKeySequence::Copy}, Needs::Items, copy);
    for_nothing_ << add(menu, "&Paste", {QKeySequence::Paste}, Needs::Nothing, [this] {
      insert(
          [this] { paste(design_, QGuiApplication::clipboard()->text().toStdString(), canvas_.pointer()); });
    });
    for_selection_ << add(menu, "Dupl&icate", {{"Ctrl+D"}}, Needs::Items, [this] {
      insert([this] { duplicate_selection(design_, canvas_.selected_notes()); });
    });
    for_selection_ << add(menu, "&Delete", {Qt::Key_Delete, Qt::Key_Backspace}, Needs::Items,
                          [this] { delete_selection(design_, canvas_.selected_notes()); });
  }

  void insert(const std::function<void()>& command) {
    try {
      command();
      canvas_.reveal_selection();
    } catch (const Error& error) {
      show_error(&canvas_, "That could not be pasted as nodes.", error.what());
    }
  }

  void add_node_actions(QMenu& menu) {
    QAction* search =
        add(menu, "Add a &node…", {Qt::Key_Tab}, Needs::Nothing, [this] { canvas_.search_nodes(); });
    QAction* note = add(menu, "Writ&e a note", {Qt::Key_N}, Needs::Nothing, [this] { canvas_.edit_note(); });
    for_nothing_ = QList{search, note} + for_nothing_;
    for_selection_ =
        QList{add(menu, "&Add a node after this…", {Qt::Key_A}, Needs::Nothing,
                  [this] { canvas_.search_next_node(); }),
              add(menu, "Edit its parameters", {Qt::Key_Return, Qt::Key_Enter}, Needs::Items,
                  [this] { edit_parameters(); }),
              anywhere(add(menu, "Rena&me", {Qt::Key_F2}, Needs::OneNode, [this] { canvas_.edit_name(); })),
              note,
              add(menu, "&Bypass", {Qt::Key_B}, Needs::Nodes,
                  [this] {
                    if (!toggle_bypass(design_))
                      canvas_.show_message("Only a node with an input and an output can be bypassed.");
                  }),
              add(menu, "Make it the &output", {Qt::Key_O}, Needs::OneNode,
                  [this] { toggle_output(design_, design_.selected_node()); })} +
        for_selection_;
  }

  void edit_parameters() {
    if (design_.selection().empty()) return canvas_.edit_note();
    std::string parameter;
    if (const NodeDescriptor* descriptor = design_.descriptor_of(design_.selected_node())) {
      const auto first = std::ranges::find_if_not(descriptor->parameters, is_port, &ParameterSpec::type);
      if (first != descriptor->parameters.end()) parameter = first->name;
      for (const ParameterSpec& spec : descriptor->parameters | std::views::reverse) {
        if (!is_port(spec.type) &&
            design_.is_missing_value({.node = design_.selected_node(), .parameter = spec.name}))
          parameter = spec.name;
      }
    }
    focus_inspector_(parameter);
  }

  void add_frame_actions(QMenu& menu) {
    for_selection_ << add(menu, "Put in a &frame", {{"Ctrl+J"}}, Needs::Nodes, [this] {
      canvas_.hold_view();
      frame_selection(design_);
      canvas_.edit_frame_title(frames_of(design_.document()).back().key);
    });
    for_selection_ << add(menu, "&Collapse or expand the frame", {Qt::Key_H}, Needs::Nodes,
                          [this] { canvas_.toggle_frames(design_.selection()); });
    add(menu, "&Remove the frame", {{"Ctrl+Shift+J"}}, Needs::Nodes, [this] {
      if (!edit_frames(design_, design_.selection(), "remove frame",
                       [](Frame& frame) { frame.nodes.clear(); }))
        canvas_.show_message("The selected nodes are in no frame.");
    });
  }

  void add_wiring_actions(QMenu& menu) {
    for_selection_ << add(menu, "&Connect to a reader…", {Qt::Key_C}, Needs::OneNode,
                          [this] { offer_readers(); });
    for_selection_ << add(menu, "&Disconnect a wire…", {Qt::Key_X}, Needs::OneNode,
                          [this] { offer_wires(); });
    for_selection_ << add(menu, "&Extract from the chain", {Qt::Key_E}, Needs::Nodes, [this] {
      detach_selection(design_);
      canvas_.reveal_selection();
    });
    add(menu, "Swap with its &input", {{"Alt+Left"}}, Needs::OneNode, [this] { swap(Step::Upstream); });
    add(menu, "Swap with its &reader", {{"Alt+Right"}}, Needs::OneNode, [this] { swap(Step::Downstream); });
  }

  // A choice that was made for a design that has changed since is dropped.
  void offer(const QString& prompt, const QStringList& entries, const std::function<void(int)>& chosen) {
    offer_choices(&canvas_, canvas_.beside_selection(), prompt, entries,
                  [this, chosen, before = design_.document().root()](int index) {
                    if (design_.document().root() == before) chosen(index);
                  });
  }

  // Free sockets come first.
  void offer_readers() {
    const std::string id = design_.selected_node();
    const NodeDescriptor* descriptor = design_.descriptor_of(id);
    if (descriptor && descriptor->is_consumer())
      return canvas_.show_message("A consumer ends a pipeline: nothing can read it.");
    const Selection would_loop = upstream_of(id, wires_of(design_.document(), design_.catalogue()));
    std::vector<Wire> wires;
    QStringList entries;
    for (const bool free : {true, false}) {
      for (const Card& card : canvas_.scene().cards()) {
        for (const Socket& socket : card.sockets) {
          if (card.is_frame() || socket.is_output() || socket.wire.has_value() == free ||
              would_loop.contains(card.id))
            continue;
          if (socket.wire && (socket.wire->from == id || socket.type == ParameterType::Inputs)) continue;
          wires.push_back({id, card.id, socket.port});
          entries << qstring(card.id + (socket.is_branch() ? ": " + socket.port : "") +
                             (free ? "" : ", in place of " + socket.wire->from));
        }
      }
    }
    if (wires.empty()) return canvas_.show_message("No other node could read it. Press A to add one.");
    offer("Connect to", entries, [this, wires](int index) { rewire(design_, {}, wires[index]); });
  }

  void offer_wires() {
    const std::string id = design_.selected_node();
    std::vector<Wire> wires = wires_of(design_.document(), design_.catalogue());
    std::erase_if(wires, [&id](const Wire& wire) { return wire.from != id && wire.to != id; });
    if (wires.empty()) return canvas_.show_message("It has no wires.");
    if (wires.size() == 1) return rewire(design_, wires.front(), {});
    QStringList entries;
    for (const Wire& wire : wires) entries << qstring(wire.to == id ? "from " + wire.from : "to " + wire.to);
    offer("Disconnect", entries, [this, wires](int index) { rewire(design_, wires[index], {}); });
  }

  void swap(Step step) {
    const std::string id = design_.selected_node();
    const std::string other = item_after(canvas_.scene(), id, step);
    if (step == Step::Upstream ? swap_stages(design_, other, id) : swap_stages(design_, id, other))
      return canvas_.reveal_selection();
    canvas_.show_message("Only two stages in a plain chain can change places.");
  }

  void add_selecting_actions(QMenu& menu) {
    for_nothing_ << add(menu, "Select &all", {QKeySequence::SelectAll}, Needs::Nothing, [this] {
      Selection all;
      for (const Card& card : canvas_.scene().cards()) all.insert(card.id);
      for (const Sticky& sticky : canvas_.scene().stickies()) all.insert(sticky.key);
      canvas_.select_items(all);
    });
    anywhere(add(menu, "&Go to a node…", {{"Ctrl+G"}}, Needs::Nothing, [this] { offer_nodes(); }));
    for_selection_ << add(menu, "Select all that it reads", {Qt::Key_U}, Needs::OneNode, [this] {
      canvas_.select_items(
          upstream_of(design_.selected_node(), wires_of(design_.document(), design_.catalogue())));
    });
    const std::tuple<QString, Qt::Key, Step> steps[] = {{"its input", Qt::Key_Left, Step::Upstream},
                                                        {"its reader", Qt::Key_Right, Step::Downstream},
                                                        {"the node above", Qt::Key_Up, Step::Up},
                                                        {"the node below", Qt::Key_Down, Step::Down},
                                                        {"the previous node", Qt::Key_PageUp, Step::Previous},
                                                        {"the next node", Qt::Key_PageDown, Step::Next}};
    for (const bool extend : {false, true}) {
      menu.addSeparator();
      for (const auto& [what, key, step] : steps) {
        add(menu, (extend ? "Also select " : "Select ") + what,
            {QKeyCombination(extend ? Qt::ShiftModifier : Qt::NoModifier, key)}, Needs::Nothing,
            [this, way = step, extend] { walk(way, extend); });
      }
    }
  }

  void offer_nodes() {
    const QStringList ids = qstrings(design_.document().node_ids());
    if (ids.empty()) return canvas_.show_message("There are no nodes yet.");
    offer("Go to", ids, [this, ids](int index) {
      canvas_.select_items({ids[index].toStdString()});
      canvas_.setFocus();
      canvas_.fit_selection();
    });
  }

  void walk(Step step, bool extend) {
    Selection items = canvas_.selected_items();
    if (!items.contains(cursor_)) cursor_ = items.empty() ? "" : *items.begin();
    if (const Card* card = canvas_.scene().card(cursor_)) cursor_ = card->id;
    const std::string next = item_after(canvas_.scene(), cursor_, step);
    if (next.empty()) return;
    if (!extend) items.clear();
    items.insert(cursor_ = next);
    canvas_.select_items(items);
    canvas_.reveal({cursor_});
  }

  void add_moving_actions(QMenu& menu) {
    constexpr double kNudge = 12;  // goes evenly into the distances between rows and columns
    const std::tuple<QString, Qt::Key, QPointF> nudges[] = {{"left", Qt::Key_Left, {-kNudge, 0}},
                                                            {"right", Qt::Key_Right, {kNudge, 0}},
                                                            {"up", Qt::Key_Up, {0, -kNudge}},
                                                            {"down", Qt::Key_Down, {0, kNudge}}};
    for (const auto& [where, key, way] : nudges) {
      add(menu, "Nudge " + where, {QKeyCombination(Qt::ControlModifier, key)}, Needs::Items,
          [this, by = way] {
            canvas_.hold_view();
            nudge_selection(design_, canvas_.selected_notes(), by);
            canvas_.reveal_selection();
          });
    }
  }

  Canvas& canvas_;
  Design& design_;
  std::function<void(const std::string&)> focus_inspector_;
  QMenu* context_menu_;
  std::vector<std::pair<QAction*, Needs>> actions_;
  QList<QAction*> for_selection_, for_nothing_;
  std::string cursor_;  // where the arrow keys go on from, when several are selected
};

}  // namespace

void add_editing_actions(QMenu& menu, Canvas& canvas, Design& design,
                         std::function<void(const std::string& parameter)> focus_inspector) {
  new Editing(menu, canvas, design, std::move(focus_inspector));
}

void add_viewing_actions(QMenu& menu, Canvas& canvas, Design& design) {
  const auto add = [&](const QString& text, const QList<QKeySequence>& keys,
                       const std::function<void()>& act) {
    return add_action(menu, canvas, text, keys, act);
  };
  const auto zoom = [&canvas](double factor) { canvas.zoom_by(factor, canvas.rect().center()); };
  anywhere(add("Zoom &in", {{"Ctrl++"}, {"Ctrl+="}}, [zoom] { zoom(1.25); }));
  anywhere(add("Zoom &out", {{"Ctrl+-"}}, [zoom] { zoom(0.8); }));
  anywhere(add("Actual si&ze", {{"Ctrl+0"}}, [zoom, &canvas] { zoom(1 / canvas.zoom()); }));
  add("&Fit the pipeline", {Qt::Key_F}, [&canvas] { canvas.fit(); })->setObjectName("fit");
  add("Fit the &selection", {{"Shift+F"}}, [&canvas] { canvas.fit_selection(); });
  menu.addSeparator();
  anywhere(add("&Arrange the nodes", {{"Ctrl+L"}}, [&canvas, &design] {
    arrange_all(design);
    canvas.fit();
  }))->setObjectName("arrange");
  QAction* notes = menu.addAction("Show the nodes' &notes");
  notes->setCheckable(true);
  notes->setChecked(true);
  QObject::connect(notes, &QAction::toggled, &canvas, &Canvas::show_notes);
}

}  // namespace headrace::ui
