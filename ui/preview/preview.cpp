#include "ui/preview/preview.h"

#include <QBoxLayout>
#include <QLabel>
#include <QListWidget>
#include <QTimer>
#include <algorithm>

#include "ui/document/design.h"
#include "ui/preview/samples.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {

Preview::Preview(const Design& design)
    : design_(design),
      caption_(make_paragraph({}, "muted")),
      list_(new QListWidget),
      pause_(new QTimer(this)) {
  list_->setAccessibleName("Preview");
  list_->setIconSize({kThumbnailPixels, kThumbnailPixels});
  list_->setSelectionMode(QAbstractItemView::NoSelection);
  list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(12, 6, 4, 0);
  layout->addWidget(caption_);
  layout->addWidget(list_, 1);

  pause_->setSingleShot(true);
  pause_->setInterval(400);
  connect(pause_, &QTimer::timeout, this, &Preview::refresh);
  connect(&design, &Design::selection_changed, this, &Preview::refresh);
  connect(&design, &Design::meaning_changed, this, [this] {
    background_.abandon();
    pause_->start();
  });
}

void Preview::showEvent(QShowEvent* /*event*/) { refresh(); }

void Preview::hideEvent(QHideEvent* /*event*/) { background_.abandon(); }

void Preview::refresh() {
  background_.abandon();
  if (!isVisible()) return;
  const std::string id = design_.selected_node();
  list_->clear();
  if (id.empty()) return caption_->setText("Select a node to see the elements that it gives.");
  caption_->setText("Running as far as " + qstring(id) + "…");
  background_.start(
      [this, id, document = design_.document(), &catalogue = design_.catalogue(),
       network = design_.network_allowed()](const std::stop_token& stop, const Background::Reply& reply) {
        reply([this, id, samples = take_samples(document, catalogue, id, network, stop)] {
          show_samples(id, samples);
        });
      });
}

void Preview::show_samples(const std::string& id, const Samples& samples) {
  const QString what =
      samples.items.empty() ? qstring(id) + " gives nothing." : "What " + qstring(id) + " gives first.";
  caption_->setText(samples.problem.isEmpty() ? what : samples.problem);
  const bool pictures =
      std::ranges::any_of(samples.items, [](const Sample& sample) { return !sample.picture.isNull(); });
  list_->setViewMode(pictures ? QListView::IconMode : QListView::ListMode);
  list_->setMovement(QListView::Static);
  list_->setResizeMode(QListView::Adjust);
  list_->setFont(pictures ? text_font(11) : code_font());
  list_->setGridSize(pictures ? QSize(kThumbnailPixels + 14, kThumbnailPixels + 26) : QSize());
  for (const Sample& sample : samples.items) {
    auto* item = new QListWidgetItem(pictures ? sample.fields.value(0) : sample.fields.join("    "), list_);
    item->setToolTip(plain_tooltip(sample.fields.join('\n')));
    if (!sample.picture.isNull()) item->setIcon(QPixmap::fromImage(sample.picture));
  }
}

}  // namespace headrace::ui
