#pragma once

#include <QColor>
#include <QPainterPath>
#include <QStringList>
#include <optional>

#include "profile/report.h"
#include "ui/document/design.h"

namespace headrace::ui {

class Checker;

// Where a wire can end. An `inputs` port has one for each of its wires, and a free one.
struct Socket {
  std::string port;  // empty for the node's output
  ParameterType type = ParameterType::Input;
  QPointF offset;  // from the card's top left corner
  std::optional<Wire> wire;

  bool is_output() const { return port.empty(); }
  bool is_branch() const { return type == ParameterType::Branch; }
};

struct Card {
  std::string id;
  QString title;
  QColor colour;
  QRectF rect;
  std::vector<Socket> sockets;  // the output first, if it has one
  bool bypassed = false;
  bool is_output = false;  // named as such in the file
  QString note;

  QString summary;
  QString count;       // "250 elements"
  QStringList fields;  // "image: uint8[?,?,3]"
  QString problem;
  bool only_warning = false;
  bool unchecked = false;  // because of a problem, here or upstream

  std::optional<NodeReport> figures;
  bool bottleneck = false;

  static Card of_type(const NodeDescriptor& descriptor, QPointF centre);

  QPointF at(const Socket& socket) const { return rect.topLeft() + socket.offset; }
  QPointF output() const { return {rect.right(), rect.center().y()}; }
  QRectF problem_rect() const;
};

struct Link {
  Wire wire;
  int from = 0;  // cards
  int to = 0;
  Socket socket;
  QPainterPath path;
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
  void show_findings(const Checker& checker);
  void show_figures(const Report& report);
  void shift(const Selection& nodes, QPointF by);

  const std::vector<Card>& cards() const { return cards_; }
  const std::vector<Link>& links() const { return links_; }
  QRectF bounds() const;

  const Card* card(const std::string& id) const;
  const Card* card_at(QPointF point) const;
  SocketHit socket_at(QPointF point, double reach) const;
  const Link* link_at(QPointF point, double reach) const;

 private:
  void route(Link& link) const;

  std::vector<Card> cards_;
  std::map<std::string, int> index_;
  std::vector<Link> links_;
};

// From an output to an input. A branch port is entered from below.
QPainterPath wire_path(QPointF from, QPointF to, bool into_branch);

}  // namespace headrace::ui
