#include "ui/window/welcome.h"

#include <QKeyEvent>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {

namespace {

// `chosen` gets the number that the clicked item holds.
void set_up_list(QListWidget& list, const QString& name, const std::function<void(int)>& chosen) {
  list.setObjectName(name);
  list.setAccessibleName(name);
  list.setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list.setTextElideMode(Qt::ElideMiddle);
  list.viewport()->setCursor(Qt::PointingHandCursor);
  QObject::connect(&list, &QListWidget::itemClicked, &list, [chosen](const QListWidgetItem* item) {
    if (const QVariant index = item->data(Qt::UserRole); index.isValid()) chosen(index.toInt());
  });
}

}  // namespace

Welcome::Welcome(const Catalogue& catalogue, std::function<Choices()> choices)
    : catalogue_(catalogue),
      choices_(std::move(choices)),
      buttons_(new QWidget),
      own_work_(new QListWidget),
      gallery_(new ExampleGallery) {
  set_up_list(*own_work_, "Recent files and running jobs", [this](int index) {
    const auto act = acts_[index];  // which may refill the list
    act();
  });
  set_up_list(*gallery_, "Examples", [this](int index) { emit example_chosen(examples_[index]); });
  auto* logo = new QLabel;
  logo->setPixmap(windowIcon().pixmap(QSize(56, 56), devicePixelRatio()));
  QLabel* name = make_label("Headrace");
  name->setFont(text_font(30, true));
  auto* title = make_row(nullptr, {.spacing = 16}, {logo, {name, 1}});

  (new QVBoxLayout(buttons_))->setContentsMargins(0, 0, 0, 0);
  auto* left = make_column(
      nullptr, {.spacing = 14},
      {title,
       make_paragraph("Draw the pipeline that feeds your training, run it, and see what holds it back."),
       buttons_,
       make_paragraph("Or drop a folder of photos, a data file, a pipeline or a trace on this window.",
                      "muted"),
       {own_work_, 1}});

  auto* sheet = new QWidget;
  sheet->setMaximumSize(1440, 1100);
  make_row(sheet, {.spacing = 36}, {{left, 1}, {gallery_, 3}});
  make_row(this, {QMargins(24, 16, 24, 12)}, {sheet});
  on_theme_change(this, [this] {
    if (isVisible()) refresh();
  });
}

void Welcome::list_own_work(const std::vector<Command>& commands) {
  acts_.clear();
  own_work_->clear();
  QString heading;
  for (const Command& command : commands) {
    if (std::exchange(heading, command.place) != command.place) add_list_heading(*own_work_, heading, 32);
    auto* item = new QListWidgetItem(command.title, own_work_);
    item->setForeground(theme().accent);
    item->setData(Qt::UserRole, static_cast<int>(acts_.size()));
    acts_.push_back(command.act);
  }
}

void Welcome::refresh() {
  const Choices choices = choices_();
  list_own_work(choices.own_work);
  own_work_->setFocusPolicy(choices.own_work.empty() ? Qt::NoFocus : Qt::StrongFocus);
  if (buttons_->layout()->count() > 0) return;
  examples_ = load_examples();
  gallery_->show_examples(examples_, catalogue_);
  QWidget* previous = nullptr;
  for (const Command& start : choices.starts) {
    auto* button = new QPushButton(start.title);
    button->setObjectName(start.title);
    button->setMinimumHeight(36);
    button->setAutoDefault(true);  // so that Enter presses it
    if (previous == nullptr) button->setProperty("role", "primary");
    connect(button, &QPushButton::clicked, this, start.act);
    buttons_->layout()->addWidget(button);
    if (previous != nullptr) setTabOrder(previous, button);
    previous = button;
  }
  setTabOrder(previous, own_work_);
  setTabOrder(own_work_, gallery_);
}

void Welcome::showEvent(QShowEvent* /*event*/) {
  refresh();
  buttons_->findChild<QPushButton*>()->setFocus();
}

void Welcome::keyPressEvent(QKeyEvent* event) {
  auto* list = qobject_cast<QListWidget*>(focusWidget());
  if (event->key() == Qt::Key_Escape) {
    emit dismissed();
  } else if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) && list &&
             list->currentItem()) {
    emit list->itemClicked(list->currentItem());
  } else {
    event->ignore();
  }
}

}  // namespace headrace::ui
