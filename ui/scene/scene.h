#pragma once

#include <QColor>
#include <QImage>
#include <QPainterPath>
#include <QStringList>
#include <optional>

#include "profile/report.h"
#include "ui/document/design.h"

namespace headrace::ui {

class Checker;
class Runner;
struct Frame;

// Where a wire can end. An `inputs` port has one for each of its wires, and a free one.
struct Socket {
  std::string port;  // empty for the node's output
  ParameterType type = ParameterType::Input;
  QPointF offset;  // from the card's top left corner
  std::optional<Wire> wire;

  bool is_output() const { return port.empty(); }
  bool is_branch() const { return type == ParameterType::Branch; }
};

// Words in a box beside a card.
struct Callout {
  QRectF rect;        // from the card's top left corner
  QStringList lines;  // none where there is no room
};

// A node, or a frame that has been collapsed.
struct Card {
  std::string id;
  Selection members;  // of a frame
  QString name;
  QString title;
  QString icon;
  QColor colour;
  QRectF rect;
  std::vector<Socket> sockets;  // the output first, if it has one
  bool bypassed = false;
  bool is_output = false;      // named as such in the file
  bool offers_output = false;  // it ends another chain, which could be run instead
  bool left_out = false;       // the named output does not read it
  QString note;

  QString summary;
  QString steps;  // of its function: "decode_image › resize"
  QImage thumbnail;
  QString prompt;      // what it still needs: "Choose its path"
  QString count;       // "250 elements"
  QStringList fields;  // "image: uint8[?,?,3]"
  QString problem;
  bool only_warning = false;
  bool unchecked = false;  // because of a problem, here or upstream

  Callout problem_callout, note_callout;

  std::optional<int64_t> estimated_bytes;
  std::optional<NodeReport> figures;
  bool live = false;  // the run is still going
  bool bottleneck = false;

  static Card of_type(const NodeDescriptor& descriptor, QPointF centre);

  bool is_frame() const { return !members.empty(); }
  QPointF at(const Socket& socket) const { return rect.topLeft() + socket.offset; }
  QPointF output() const { return {rect.right(), rect.center().y()}; }
  QRectF area_of(const Callout& callout) const { return callout.rect.translated(rect.topLeft()); }
  QRectF heading() const { return {rect.topLeft(), QSizeF(rect.width(), 27)}; }
  QRectF tile() const { return {rect.left() + 10, rect.top() + 10, 34, 34}; }
  QRectF output_tag() const { return {rect.left() + 14, rect.top() - 8, is_output ? 58.0 : 78.0, 14}; }
};

struct Link {
  Wire wire;
  int from = 0;  // cards
  int to = 0;
  Socket socket;
  QStringList fields;  // of what it carries
  QPainterPath path;
  QPointF middle;
  bool steep = false;  // at the middle
};

// The background area behind an interleave's branch, or behind a frame's nodes.
struct Zone {
  std::string owner;  // the interleave, or the frame's key
  QString title;
  std::vector<int> cards;
  std::vector<int> inner_zones;
  // One area around all the cards, or one for each if that area would enclose an outside card.
  std::vector<QRectF> areas;

  bool is_frame = false;

  QRectF title_rect() const;
  QRectF fold_button() const {
    return {title_rect().topLeft() - QPointF(4, 0), QSizeF(18, 18)};
  }  // only a frame has one
};

// A note that belongs to no node.
struct Sticky {
  std::string key;
  QString text;
  QRectF rect;
  QStringList lines;
};

struct SocketHit {
  const Card* card = nullptr;
  const Socket* socket = nullptr;

  explicit operator bool() const { return socket != nullptr; }
};

// The design as shapes. Its parts are refreshed separately, so that a check or a snapshot that arrives in
// the middle of a drag moves nothing.
class Scene {
 public:
  void show_design(const Design& design);
  // Also finds room for the problems and the nodes' notes.
  void show_check_results(const Checker& checker, bool with_notes);
  void show_estimates(const std::map<std::string, int64_t>& peaks);
  void show_thumbnails(const std::map<std::string, QImage>& thumbnails);
  // Shows no figures if the run was of another graph, and no bottleneck if it failed.
  void show_figures(const Runner& runner);
  // Hides the clickable tags, which a saved picture should not have.
  void hide_offers();
  // `items` holds the ids of cards and the keys of stickies.
  void shift(const Selection& items, QPointF by);

  const std::vector<Card>& cards() const { return cards_; }
  const std::vector<Link>& links() const { return links_; }
  const std::vector<Zone>& zones() const { return zones_; }  // inner ones first
  const std::vector<Sticky>& stickies() const { return stickies_; }
  QRectF bounds(bool with_problems = true) const;
  QRectF bounds_of(const Selection& items) const;

  const Card* card(const std::string& id) const;  // for a node in a collapsed frame, that frame's
  const Sticky* sticky(const std::string& key) const;
  const Card* card_at(QPointF point) const;
  const Card* output_tag_at(QPointF point) const;
  const Card* callout_at(QPointF point, Callout Card::*which) const;
  const Sticky* sticky_at(QPointF point) const;
  const Zone* zone_title_at(QPointF point) const;
  // The nodes of the frame whose button to collapse or expand it is there; else none.
  Selection fold_button_at(QPointF point) const;
  Selection nodes_of(const Zone& zone) const;
  SocketHit socket_at(QPointF point, double reach) const;
  const Link* link_at(QPointF point, double reach, const std::string& except_of = {}) const;

 private:
  void route(Link& link) const;
  void mark_outputs(const Design& design, const std::vector<Wire>& wires);
  void add_collapsed(const Design& design, const Frame& frame, const std::vector<Wire>& wires);
  void add_zones(const std::vector<Wire>& wires, const std::vector<Frame>& frames);
  void outline_zones();

  std::vector<Card> cards_;
  std::map<std::string, int> index_;
  std::vector<Link> links_;
  std::vector<Zone> zones_;
  std::vector<Sticky> stickies_;
};

// The curve from an output to an input. A branch port is entered from below.
QPainterPath wire_path(QPointF from, QPointF to, bool into_branch);

}  // namespace headrace::ui
