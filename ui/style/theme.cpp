#include "ui/style/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QIcon>
#include <QPainter>
#include <QPalette>
#include <QSettings>
#include <QWidget>
#include <array>

#include "ui/style/system_look.h"

namespace headrace::ui {
namespace {

constexpr const char* kStyleSheet = R"(
QToolTip { background: @card; color: @text; border: 1px solid @wire; padding: 5px; }
QLabel[role=title] { font-weight: bold; font-size: 15px; }
QLabel[role=strong] { font-weight: bold; }
QLabel[role=heading] { color: @muted; font-weight: bold; font-size: 10px; padding-top: 6px; }
QLabel[role=muted] { color: @muted; }
QLabel[role=help] { color: @muted; font-size: 11px; }
QLabel[role=error] { color: @error; }
QLabel[role=warning] { color: @warning; }
QMenuBar { background: transparent; }
QMenuBar::item { padding: 6px 9px; border-radius: 5px; background: transparent; }
QMenuBar::item:selected, QMenu::item:selected { background: @line; }
QMenu { background: @card; border: 1px solid @line; padding: 5px; }
QMenu::item { padding: 5px 22px 5px 12px; border-radius: 4px; }
QMenu::item:disabled { color: @muted; }
QMenu::separator { height: 1px; background: @line; margin: 5px 6px; }
QLineEdit, QPlainTextEdit { background: @canvas; border: 1px solid @line; border-radius: 5px; }
QLineEdit { padding: 4px 6px; }
QLineEdit[role=title] { font-weight: bold; font-size: 15px; background: transparent; border-color: transparent; }
QLineEdit[role=title]:hover { border-color: @line; }
QLineEdit[wrong=true] { border-color: @error; }
QLineEdit:focus, QLineEdit[role=title]:focus, QPlainTextEdit:focus { border-color: @accent; }
QPlainTextEdit[readOnly=true] { border: none; background: @panel; }
QPlainTextEdit[role=boxed] { border: 1px solid @line; background: @canvas; }
QCheckBox::indicator { width: 14px; height: 14px; border: 1px solid @muted; border-radius: 4px; background: @canvas; }
QCheckBox::indicator:checked { border-color: #1462c9; background: #1462c9; image: url(:/tick.svg); }
QCheckBox::indicator:focus { border-color: @text; }
QPushButton { background: @line; border: 1px solid @line; border-radius: 5px; padding: 5px 14px; }
QPushButton:hover, QPushButton:focus { border-color: @accent; }
QPushButton:disabled { color: @muted; }
QPushButton[role=primary] { background: @accent; color: @on_colour; font-weight: bold; border-color: @accent; }
QPushButton[role=run] { background: @good; color: @on_colour; font-weight: bold; border-color: @good; }
QPushButton[role=stop] { background: @error; color: @on_colour; font-weight: bold; border-color: @error; }
QPushButton[role=primary]:focus, QPushButton[role=run]:focus, QPushButton[role=stop]:focus { border-color: @text; }
QToolButton:disabled { color: @wire; }
QToolButton { border: none; border-radius: 4px; padding: 3px 5px; color: @muted; }
QToolButton:hover, QToolButton:focus, QToolButton:checked { background: @line; color: @text; }
QToolButton::menu-indicator { image: none; }
QTabWidget::pane { border: none; }
QTabBar::tab { color: @muted; padding: 7px 12px 5px; border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: @text; border-bottom-color: @accent; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QMessageBox QLabel { padding: 8px 4px; }
QSplitter::handle { background: @line; }
QListWidget, QTreeWidget, QScrollArea { background: @panel; border: none; outline: none; }
QTreeWidget, headrace--ui--ProblemList { padding: 4px 10px; }
headrace--ui--Palette[role=popup], headrace--ui--CommandSearch { background: @panel; border: 1px solid @wire; }
QListWidget::item, QTreeWidget::item { padding: 3px 4px; border: none; }
QListWidget::item:hover:enabled, QTreeWidget::item:hover { background: @card; }
QListWidget::item:selected, QTreeWidget::item:selected { background: @line; color: @text; }
QHeaderView::section { background: @panel; color: @muted; border: none; border-bottom: 1px solid @line; padding: 4px 6px; }
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: @wire; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
)";

QPalette palette_of(const Theme& colours) {
  QPalette palette(colours.card, colours.panel);
  for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText}) {
    palette.setColor(role, colours.text);
    palette.setColor(QPalette::Disabled, role, colours.muted);
  }
  palette.setColor(QPalette::Base, colours.canvas);
  palette.setColor(QPalette::AlternateBase, colours.panel);
  palette.setColor(QPalette::PlaceholderText, colours.muted);
  palette.setColor(QPalette::Highlight, mix(colours.canvas, colours.accent, 0.45));
  palette.setColor(QPalette::HighlightedText, colours.text);
  return palette;
}

const Theme kDark{
    .canvas = 0x12151a,
    .panel = 0x1b2028,
    .card = 0x252c37,
    .line = 0x313947,
    .wire = 0x647082,
    .text = 0xe7ebf1,
    .muted = 0x98a2b2,
    .on_colour = 0x10141a,
    .accent = 0x6cb2ff,
    .good = 0x4fcfa0,
    .warning = 0xf0c04f,
    .error = 0xff7369,
    .keyword = 0xc39bff,
    .call = 0x6cb2ff,
    .number = 0xf5b45c,
    .string = 0x8fd67f,
};

const Theme kLight{
    .canvas = 0xeef1f5,
    .panel = 0xf9fafc,
    .card = 0xffffff,
    .line = 0xd5dae2,
    .wire = 0x8591a3,
    .text = 0x1a202a,
    .muted = 0x566173,
    .on_colour = 0xffffff,
    .accent = 0x1563c9,
    .good = 0x06785a,
    .warning = 0x8f5f00,
    .error = 0xc4281c,
    .keyword = 0x7a35d1,
    .call = 0x1563c9,
    .number = 0xa14e00,
    .string = 0x20741c,
    .dark = false,
};

constexpr const char* kChoiceKey = "theme";
const Theme* current = &kDark;

// Its name tells the theme, so that its own signal announces a change.
QObject& announcer() {
  static QObject object;
  return object;
}

void style_application(const Theme& colours) {
  current = &colours;
  QString sheet = kStyleSheet;
  const std::pair<const char*, QColor> names[] = {
      {"@canvas", colours.canvas},   {"@panel", colours.panel},   {"@card", colours.card},
      {"@line", colours.line},       {"@wire", colours.wire},     {"@text", colours.text},
      {"@muted", colours.muted},     {"@accent", colours.accent}, {"@good", colours.good},
      {"@warning", colours.warning}, {"@error", colours.error},   {"@on_colour", colours.on_colour}};
  for (const auto& [name, colour] : names) sheet.replace(name, colour.name());

  QApplication::setPalette(palette_of(colours));
  qApp->setStyleSheet(sheet);
  announcer().setObjectName(colours.dark ? "dark" : "light");
  for (QWidget* widget : QApplication::allWidgets()) widget->update();
}

void follow_choice() {
  const ThemeChoice choice = theme_choice();
  const bool dark = choice == ThemeChoice::System ? system_is_dark() : choice == ThemeChoice::Dark;
  if (dark != current->dark || qApp->styleSheet().isEmpty()) style_application(dark ? kDark : kLight);
}

}  // namespace

const Theme& theme() { return *current; }

void apply_theme() {
  watch_system_look(follow_choice);
  QApplication::setStyle("Fusion");
  QApplication::setWindowIcon(QIcon(":/headrace.svg"));
  follow_choice();
}

ThemeChoice theme_choice() {
  const QString name = QSettings().value(kChoiceKey).toString();
  return name == "light" ? ThemeChoice::Light : name == "dark" ? ThemeChoice::Dark : ThemeChoice::System;
}

void choose_theme(ThemeChoice choice) {
  QSettings().setValue(kChoiceKey, std::array{"system", "light", "dark"}[static_cast<size_t>(choice)]);
  follow_choice();
}

void on_theme_change(QObject* owner, std::function<void()> refresh) {
  QObject::connect(&announcer(), &QObject::objectNameChanged, owner, std::move(refresh));
}

// Chosen so that the families stay apart with any one kind of cone missing, and so mostly by lightness.
QColor family_colour(NodeFamily family, int shade) {
  using Shades = std::array<std::array<QRgb, kShadesPerFamily>, 6>;
  static constexpr Shades kOnDark{{
      {0x23beff, 0xa5d3fe, 0x6bb2ce, 0x95c5e7},
      {0xdc7e10, 0xd3ba86, 0xc47754, 0xc39e4d},
      {0x9c67d9, 0xa285fc, 0xaf75d1, 0x8f9ce4},
      {0x0a9d7f, 0x4afafe, 0xa2f2d1, 0x47e1d0},
      {0xff89c6, 0xffb9c2, 0xb068aa, 0xe46b99},
      {0xc9f066, 0xb3ce39, 0xa6ac81, 0xcdd978},
  }};
  static constexpr Shades kOnLight{{
      {0x144687, 0x798cb4, 0x6883c1, 0x466887},
      {0xb78013, 0x5c4300, 0xa46f09, 0x64522b},
      {0x8f59c9, 0xa16ee0, 0x5736a6, 0x7448b8},
      {0x2f8a83, 0x0da482, 0x29615b, 0x297d7d},
      {0x84014b, 0x8e4365, 0x721c6e, 0xa947a3},
      {0x526802, 0x667a45, 0x76865c, 0x8a9255},
  }};
  const Shades& all = theme().dark ? kOnDark : kOnLight;
  const auto& shades = all[static_cast<size_t>(family) % all.size()];
  return shades[shade % shades.size()];
}

QColor mix(const QColor& base, const QColor& tint, double share) {
  const auto blend = [share](int from, int to) { return static_cast<int>(from + (to - from) * share); };
  return {blend(base.red(), tint.red()), blend(base.green(), tint.green()), blend(base.blue(), tint.blue())};
}

QIcon swatch(const QColor& colour) {
  QPixmap picture(48, 48);
  picture.fill(Qt::transparent);
  QPainter painter(&picture);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(Qt::NoPen);
  painter.setBrush(colour);
  painter.drawRoundedRect(picture.rect(), 13, 13);
  painter.end();
  QIcon icon(picture);
  icon.addPixmap(picture, QIcon::Selected);
  return icon;
}

QFont text_font(int pixels, bool bold) {
  QFont font;
  font.setPixelSize(pixels);
  font.setBold(bold);
  return font;
}

QFont code_font() {
  QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
  font.setPixelSize(12);
  return font;
}

}  // namespace headrace::ui
