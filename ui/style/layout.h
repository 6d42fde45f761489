#pragma once

#include <QBoxLayout>
#include <optional>

// Box layouts that are written as a list of what they hold.
namespace headrace::ui {

// A widget or a layout, with its share of the spare room. With neither, it is empty space.
struct BoxItem {
  BoxItem(QObject* content, int stretch = 0, Qt::Alignment alignment = {})
      : content(content), stretch(stretch), alignment(alignment) {}

  QObject* content;
  int stretch;
  Qt::Alignment alignment;
};

inline BoxItem spacer(int stretch = 0) { return {nullptr, stretch}; }

// What is left out is the style's default.
struct BoxGaps {
  std::optional<QMargins> margins;
  int spacing = -1;
};

// `parent` is null for a layout that goes into another.
template <typename Box>
Box* make_box(QWidget* parent, const BoxGaps& gaps, std::initializer_list<BoxItem> items) {
  auto* box = new Box(parent);
  if (gaps.margins) box->setContentsMargins(*gaps.margins);
  box->setSpacing(gaps.spacing);
  for (const auto& [content, stretch, alignment] : items) {
    if (auto* widget = qobject_cast<QWidget*>(content)) box->addWidget(widget, stretch, alignment);
    if (auto* layout = qobject_cast<QLayout*>(content)) box->addLayout(layout, stretch);
    if (!content) box->addStretch(stretch);
  }
  return box;
}

inline constexpr auto make_row = make_box<QHBoxLayout>;
inline constexpr auto make_column = make_box<QVBoxLayout>;

}  // namespace headrace::ui
