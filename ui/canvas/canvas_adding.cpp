// The ways in which nodes and notes come onto the canvas: the palette, the search, and dropped data.
#include <QDropEvent>
#include <QFileInfo>
#include <QMimeData>
#include <cmath>

#include "nodes/catalogue.h"
#include "nodes/detection/source_choice.h"
#include "ui/canvas/canvas.h"
#include "ui/canvas/palette.h"
#include "ui/canvas/popups.h"
#include "ui/document/frames.h"
#include "ui/document/notes.h"
#include "ui/document/outputs.h"
#include "ui/document/spacing.h"
#include "ui/editing/clipboard.h"
#include "ui/editing/commands.h"
#include "ui/editing/presets.h"
#include "ui/scene/scene_painter.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

bool reads_a_node(const NodeDescriptor& descriptor) { return main_port(descriptor) != nullptr; }

// Tells JSON Lines data from a pipeline or a trace, which hold a single JSON value.
bool holds_json_lines(const QFileInfo& info) {
  QFile file(info.filePath());
  return info.isFile() && file.open(QIODevice::ReadOnly) && file.readLine(1 << 20).trimmed().endsWith('}') &&
         file.peek(1) == "{";
}

// Gives a source the files that were proposed for another, if it reads or lists such files. False if not.
bool give_data(Design& design, const std::string& id, const Document& proposed) {
  const NodeDescriptor* descriptor = design.descriptor_of(id);
  const ParameterSpec* spec = descriptor ? data_parameter(*descriptor) : nullptr;
  if (!spec || proposed.root().find("variables")) return false;
  const std::string first =
      named_output(proposed).empty() ? proposed.node_ids().front() : named_output(proposed);
  const NodeDescriptor& reader = *design.catalogue().find(proposed.type_of(first));
  const ParameterSpec* data = data_parameter(reader);
  const bool lists = descriptor->find("pattern") != nullptr;
  if (!data || data->type != spec->type || (&reader != descriptor && !lists)) return false;
  design.edit("choose data", [&](Document& document) {
    document.set_parameter(id, spec->name, *proposed.parameter(first, data->name));
    if (lists) retype_shard_reader(design, document, id, reader.type);
  });
  design.select({id});
  return true;
}

}  // namespace

QPointF Canvas::level_with_neighbours(QPointF corner) const {
  for (const Card& card : scene_.cards()) {
    if (std::abs(card.rect.top() - corner.y()) < 16) return {corner.x(), card.rect.top()};
  }
  return corner;
}

void Canvas::hover_node(const NodeDescriptor& descriptor, QPoint point) {
  overlay_ = {};
  if (const QPoint here = mapFromGlobal(point); rect().contains(here)) {
    overlay_.ghost = Card::of_type(descriptor, to_scene(here));
    overlay_.ghost->rect.moveTopLeft(level_with_neighbours(overlay_.ghost->rect.topLeft()));
    overlay_.highlighted_wire = wire_to_splice(scene_, &descriptor, to_scene(here));
  }
  update();
}

void Canvas::drop_node(const NodeDescriptor& descriptor, QPoint point) {
  design_.finish_typing();
  hover_node(descriptor, point);
  const Overlay dropped = std::exchange(overlay_, {});
  if (!dropped.ghost) return;
  if (&descriptor == &any_dataset()) return offer_sources(dropped.ghost->rect.center());
  // A splice may push others out of sight.
  fitting_ = dropped.highlighted_wire && visible().contains(scene_.bounds(false));
  setFocus();
  add_node(design_, descriptor, dropped.ghost->rect.topLeft(), dropped.highlighted_wire);
  if (&descriptor == &sharded_files() && !visible().contains(scene_.bounds(false))) fit();
}

// If the whole graph was in view before the edit, it is in view afterwards.
void Canvas::keep_in_view(const std::function<void()>& edit) {
  const bool all_in_view = scene_.cards().empty() || visible().contains(scene_.bounds(false));
  edit();
  if (all_in_view && !visible().contains(scene_.bounds(false))) fit();
  reveal_selection();
}

void Canvas::append(const NodeDescriptor& descriptor) {
  if (&descriptor == &any_dataset()) return offer_sources(to_scene({140, 80}));
  keep_in_view([&] { append_node(design_, descriptor, to_scene({40, 40})); });
}

void Canvas::search_nodes() {
  const QPointF point = pointer_or_centre();
  const Link* link = pointer() && !scene_.card_at(point) ? scene_.link_at(point, reach() * 0.6) : nullptr;
  if (link) return offer_nodes(link->wire, point);
  const NodeDescriptor* selected = design_.descriptor_of(design_.selected_node());
  const bool open_end = selected && !selected->is_consumer() &&
                        ends_of(design_.document(), design_.catalogue()).contains(design_.selected_node());
  auto* search = Palette::pop_up(design_.catalogue(), this, mapToGlobal(from_scene(point)), {});
  connect(search, &Palette::chosen, this, [=, this](const NodeDescriptor* descriptor) {
    open_end&& reads_a_node(*descriptor) ? append(*descriptor) : add_at(*descriptor, point, {});
  });
}

void Canvas::search_next_node() {
  const std::string id = design_.selected_node();
  const NodeDescriptor* selected = design_.descriptor_of(id);
  Palette::Filter fits;
  if (!id.empty()) fits = selected && selected->is_consumer() ? is_stage : reads_a_node;
  connect(Palette::pop_up(design_.catalogue(), this, beside_selection(), fits), &Palette::chosen, this,
          [this](const NodeDescriptor* descriptor) { append(*descriptor); });
}

void Canvas::offer_nodes(const std::optional<Wire>& wire, QPointF point) {
  const bool reads = wire && !wire->from.empty();
  const bool gives = wire && !wire->to.empty();
  auto* search =
      Palette::pop_up(design_.catalogue(), this, mapToGlobal(from_scene(point)),
                      [reads, gives](const NodeDescriptor& descriptor) {
                        return (!reads || reads_a_node(descriptor)) && !(gives && descriptor.is_consumer());
                      });
  connect(&design_, &Design::changed, search, &QWidget::close);  // the wire may be gone
  connect(search, &Palette::chosen, this,
          [=, this](const NodeDescriptor* descriptor) { add_at(*descriptor, point, wire); });
}

void Canvas::offer_sources(QPointF point) {
  const auto is_source = [](const NodeDescriptor& descriptor) {
    return descriptor.family() == NodeFamily::Source;
  };
  connect(Palette::pop_up(design_.catalogue(), this, mapToGlobal(from_scene(point)), is_source),
          &Palette::chosen, this,
          [this, point](const NodeDescriptor* descriptor) { add_at(*descriptor, point, {}); });
  update();
}

void Canvas::add_at(const NodeDescriptor& descriptor, QPointF point, const std::optional<Wire>& wire) {
  // The socket that takes a loose wire goes where that wire ended.
  const double share_to_the_left = wire && wire->to.empty() ? 0 : wire && wire->from.empty() ? 1 : 0.5;
  QPointF corner =
      level_with_neighbours(point - QPointF(kCardSize.width() * share_to_the_left, kCardSize.height() / 2));
  const bool splices = wire && !wire->from.empty() && !wire->to.empty();
  if (!splices) corner += offset_to_free_space(design_, design_.document(), {corner, kCardSize});
  hold_view();
  keep_in_view([&] { add_node(design_, descriptor, corner, wire); });
}

void Canvas::keep_editor(QWidget* editor) {
  editor_ = editor;
  editor_corner_ = to_scene(editor->pos());
}

void Canvas::edit_name() {
  design_.finish_typing();
  const Card* card = scene_.card(design_.selected_node());
  if (!card) return;
  if (card->is_frame()) return edit_frame_title(std::string(card->id));
  reveal_selection();
  const QRect where(from_scene(card->rect.topLeft()) + QPoint(4, 3),
                    QSize(std::max(kCardSize.width() * zoom_ - 8, 150.0), 26));
  keep_editor(open_name_editor(this, where, qstring(card->id), [this, id = card->id](const QString& name) {
    try {
      if (design_.document().node(id)) design_.rename(id, name.toStdString());
    } catch (const Error& error) {
      show_message(QString("Not renamed: ") + error.what());
    }
  }));
}

void Canvas::edit_frame_title(const std::string& key) {
  design_.finish_typing();
  const std::vector<Frame> frames = frames_of(design_.document());
  const auto frame = std::ranges::find(frames, key, &Frame::key);
  if (frame == frames.end()) return;
  const auto zone = std::ranges::find(scene_.zones(), key, &Zone::owner);
  const QPointF corner = frame->collapsed ? scene_.card(key)->rect.topLeft() : zone->title_rect().topLeft();
  keep_editor(open_name_editor(this, {from_scene(corner), QSize(190, 26)}, qstring(frame->title),
                               [this, nodes = frame->nodes](const QString& title) {
                                 edit_frames(design_, nodes, "rename",
                                             [&title](Frame& each) { each.title = title.toStdString(); });
                               }));
}

void Canvas::edit_note() {
  design_.finish_typing();
  const Card* card = scene_.card(design_.selected_node());
  if (card && card->is_frame()) return show_message("Expand the frame to write a note on one of its nodes.");
  const Sticky* sticky = notes_.size() == 1 ? scene_.sticky(*notes_.begin()) : nullptr;
  const QString old_text = card ? card->note : sticky ? sticky->text.trimmed() : QString();
  const QPointF place = card ? card->rect.topLeft() : sticky ? sticky->rect.topLeft() : pointer_or_centre();
  const QSize size(kStickyWidth + 24, 104);
  const QRect where(from_scene(place) - QPoint(0, card ? size.height() + 8 : 0), size);
  const std::string id = card ? card->id : "";
  const std::string key = sticky ? sticky->key : unused_layout_key(design_.document(), "note");
  keep_editor(open_note_editor(this, where, old_text, [=, this](const QString& text) {
    if (text == old_text) return;
    if (id.empty()) hold_view();
    design_.edit("note", [&](Document& document) {
      if (id.empty()) {
        write_note(document, {key, place, text.toStdString()});
      } else if (document.node(id)) {
        document.set_parameter(id, "note", text.isEmpty() ? Value() : Value::scalar(text.toStdString()));
      }
    });
  }));
}

QStringList Canvas::data_paths(const QMimeData& dragged) {
  QStringList paths;
  for (const QUrl& url : dragged.urls()) {
    if (url.isLocalFile()) paths << url.toLocalFile();
  }
  if (paths.empty()) return {};
  const QFileInfo first(paths.front());
  const QString suffix = first.suffix().toLower();
  const bool opens = suffix == "yaml" || suffix == "yml" ||
                     (suffix == "json" && paths.size() == 1 && !holds_json_lines(first));
  return opens && !first.isDir() ? QStringList() : paths;
}

void Canvas::add_sources(const QStringList& paths, std::optional<QPointF> corner, const std::string& onto) {
  dropped_paths_ += paths;  // an earlier drop that is still being looked into starts again with this one
  std::vector<std::string> names;
  for (const QString& path : dropped_paths_) names.push_back(path.toStdString());
  const auto finish = [this, corner, onto](const Document& sources, QString refusal) {
    dropped_paths_.clear();
    update();
    if (refusal.isEmpty() && give_data(design_, onto, sources)) return;
    try {
      if (corner && !scene_.cards().empty()) hold_view();
      if (refusal.isEmpty())
        keep_in_view([&] {
          insert_nodes(design_, sources, "add source", corner.value_or(to_scene({40, 40})));
        });
    } catch (const Error& error) {
      refusal = error.what();
    }
    if (!refusal.isEmpty()) return show_error(this, "That could not be made a source.", refusal);
    // Selects the end of the new chain, so that its data shows and the next node follows it.
    const Selection ends = ends_of(design_.document(), design_.catalogue());
    Selection added = design_.selection();
    std::erase_if(added, [&ends](const std::string& id) { return !ends.contains(id); });
    const std::string output = named_output(design_.document());
    design_.select(added.contains(output) ? Selection{output} : added);
    setFocus();
  };
  dropping_.start([names, design = design_.document(), finish](const std::stop_token& stop,
                                                               const BackgroundTask::Reply& reply) {
    try {
      reply([finish, sources = propose_sources(names, design, builtin_catalogue(), stop)] {
        finish(sources, {});
      });
    } catch (const Error& error) {
      reply([finish, refusal = QString(error.what())] { finish({}, refusal); });
    }
  });
  update();
}

void Canvas::dragEnterEvent(QDragEnterEvent* event) { dragMoveEvent(event); }

void Canvas::dragMoveEvent(QDragMoveEvent* event) {
  const QStringList paths = data_paths(*event->mimeData());
  if (paths.empty()) return event->ignore();
  // Never accepts a move, after which a file manager would delete the data.
  event->setDropAction(Qt::CopyAction);
  event->accept();
  hover_node(any_dataset(), mapToGlobal(event->position().toPoint()));
  // Data that is dropped on a source's card goes to that source.
  const Card* under = scene_.card_at(to_scene(event->position()));
  const NodeDescriptor* descriptor = under ? design_.descriptor_of(under->id) : nullptr;
  if (descriptor && data_parameter(*descriptor)) overlay_ = {.selection_box = under->rect};
  if (overlay_.ghost) overlay_.ghost->summary = QFileInfo(paths.front()).fileName();
}

void Canvas::dragLeaveEvent(QDragLeaveEvent* /*event*/) {
  overlay_ = {};
  update();
}

void Canvas::dropEvent(QDropEvent* event) {
  const QStringList paths = data_paths(*event->mimeData());
  if (paths.empty()) return event->ignore();
  event->setDropAction(Qt::CopyAction);
  event->accept();
  overlay_ = {};
  const QPointF half(kCardSize.width() / 2, kCardSize.height() / 2);
  const Card* under = scene_.card_at(to_scene(event->position()));
  add_sources(paths, level_with_neighbours(to_scene(event->position()) - half), under ? under->id : "");
}

}  // namespace headrace::ui
