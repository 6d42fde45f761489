#include "ui/preview/sample_window.h"

#include <QCheckBox>
#include <QLabel>
#include <QSplitter>
#include <algorithm>

#include "ui/preview/sample_views.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {

SampleWindow::SampleWindow(QWidget* parent)
    : QDialog(parent, Qt::Tool),
      figures_(new FigureStrip),
      fields_(new SampleText),
      heading_(make_paragraph({}, "strong")),
      overlays_(new QCheckBox("&Masks, boxes and keypoints")) {
  setAttribute(Qt::WA_DeleteOnClose);
  resize(860, 620);
  figures_->setAccessibleName("Pictures");
  overlays_->setChecked(true);
  connect(overlays_, &QCheckBox::toggled, this, [this] { go_to(index_); });

  auto* top = make_row(nullptr, {}, {{heading_, 1}, overlays_});
  for (const int step : {-1, 1}) {
    QToolButton* button = step < 0 ? make_tool_button("←", "previous sample", "The one before (←)")
                                   : make_tool_button("→", "next sample", "The next one (→)");
    button->setShortcut(step < 0 ? Qt::Key_Left : Qt::Key_Right);
    connect(button, &QToolButton::clicked, this, [this, step] { go_to(index_ + step); });
    top->addWidget(button);
  }
  auto* parts = new QSplitter(Qt::Vertical);
  parts->setHandleWidth(1);
  parts->addWidget(figures_);
  parts->addWidget(fields_);
  parts->setSizes({4400, 1200});
  make_column(this, {}, {top, {parts, 1}});
  setFocus();
}

void SampleWindow::show_samples(const QString& node, SamplesPtr samples) {
  setWindowTitle(node);
  samples_ = std::move(samples);
  go_to(index_);
}

void SampleWindow::set_stale(bool stale) {
  stale_ = stale;
  go_to(index_);
}

void SampleWindow::go_to(int index) {
  const std::vector<Sample>& items = samples_->items;
  if (!items.empty()) index_ = std::clamp(index, 0, static_cast<int>(items.size()) - 1);
  const Sample& sample = items.empty() ? Sample() : items[index_];
  QStringList words{stale_ ? (items.empty() ? "Working…" : "Out of date") : samples_->failure.text,
                    sample.place, sample.caption, sample.origin};
  words.removeAll("");
  words.removeDuplicates();
  heading_->setText(words.join(" · "));
  fields_->show_samples({&sample, 1}, true);
  overlays_->setVisible(std::ranges::any_of(sample.figures, &Figure::has_overlays));
  figures_->figures = sample.figures;
  figures_->overlays = overlays_->isChecked();
  figures_->setVisible(!sample.figures.empty());
  figures_->update();
}

}  // namespace headrace::ui
