#include "ui/style/theme.h"

#include <QApplication>
#include <QFontDatabase>
#include <QIcon>
#include <QPainter>
#include <QPalette>
#include <QSettings>
#include <QWidget>
#include <algorithm>
#include <array>
#include <cmath>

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
QMenuBar::item { padding: 3px 9px; border-radius: 5px; background: transparent; }
QMenuBar::item:selected, QMenu::item:selected { background: @line; }
QMenu { background: @card; border: 1px solid @line; padding: 5px; }
QMenu::item { padding: 5px 22px 5px 12px; border-radius: 4px; }
QMenu::item:disabled { color: @muted; }
QMenu::separator { height: 1px; background: @line; margin: 5px 6px; }
QMenu::icon { padding-left: 10px; }
QLineEdit, QPlainTextEdit, QComboBox, QAbstractSpinBox { background: @field; border: 1px solid @line; border-radius: 5px; }
QLineEdit, QComboBox, QAbstractSpinBox { padding: 4px 6px; }
QAbstractSpinBox QLineEdit { border: none; padding: 0; background: transparent; }
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button { width: 18px; border: none; border-radius: 3px; }
QAbstractSpinBox::up-button:hover, QAbstractSpinBox::down-button:hover { background: @line; }
QComboBox { combobox-popup: 0; }
QComboBox::drop-down { width: 20px; border: none; }
QComboBox QAbstractItemView { background: @card; border: 1px solid @line; selection-background-color: @chosen; outline: none; }
QAbstractSpinBox::up-arrow { image: url(:/up.svg); width: 10px; height: 10px; }
QAbstractSpinBox::down-arrow, QComboBox::down-arrow { image: url(:/down.svg); width: 10px; height: 10px; }
QProgressBar { background: @line; border: none; border-radius: 3px; max-height: 6px; color: transparent; }
QProgressBar::chunk { background: @accent; border-radius: 3px; }
QSlider:horizontal { min-height: 14px; }
QSlider::groove:horizontal { height: 4px; background: @line; border-radius: 2px; }
QSlider::sub-page:horizontal { background: @accent; border-radius: 2px; }
QSlider::handle:horizontal { width: 10px; margin: -4px 0; border-radius: 6px; background: @card; border: 1px solid @accent; }
QSlider::handle:horizontal:focus, QSlider::handle:horizontal:hover { background: @accent; }
QLineEdit[role=title] { font-weight: bold; font-size: 15px; background: transparent; border-color: transparent; }
QLineEdit[role=title]:hover { border-color: @line; }
QLineEdit[state=wrong], QComboBox[state=wrong], QAbstractSpinBox[state=wrong] { border: 1px solid @error; }
QLineEdit[state=wanted], QComboBox[state=wanted], QAbstractSpinBox[state=wanted] { border: 1px dashed @accent; background: @chosen; }
QLineEdit:focus, QLineEdit[role=title]:focus, QPlainTextEdit:focus, QComboBox:focus, QAbstractSpinBox:focus { border-color: @accent; }
QPlainTextEdit[readOnly=true] { border: none; background: @panel; }
QPlainTextEdit[role=boxed] { border: 1px solid @line; background: @canvas; }
QCheckBox::indicator { width: 14px; height: 14px; border: 1px solid @muted; border-radius: 4px; background: @field; }
QCheckBox::indicator:checked { border-color: #1462c9; background: #1462c9; image: url(:/tick.svg); }
QCheckBox::indicator:indeterminate { background: @wire; }
QCheckBox::indicator:focus { border-color: @text; }
QPushButton { background: @button; border: 1px solid @line; border-radius: 5px; padding: 5px 14px; }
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
QTabBar::tab { color: @muted; padding: 6px 10px 4px; border-bottom: 2px solid transparent; }
QTabBar::tab:selected { color: @text; border-bottom-color: @accent; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
QMessageBox QLabel { padding: 8px 4px; }
QSplitter::handle { background: @line; }
QMainWindow::separator { background: @line; width: 2px; height: 2px; }
QMainWindow::separator:hover { background: @accent; }
QToolBar { border: none; spacing: 2px; padding: 0; }
QToolBar QToolButton { color: @text; padding: 4px; }
QToolBar::separator { background: @line; width: 1px; margin: 5px 6px; }
QTextBrowser { background: @panel; border: none; }
QListWidget, QTreeWidget, QScrollArea { background: @panel; border: none; outline: none; }
QTreeWidget, headrace--ui--ProblemList { padding: 4px 10px; }
headrace--ui--Palette[role=popup], headrace--ui--CommandSearch { background: @panel; border: 1px solid @wire; }
QListWidget::item, QTreeWidget::item { padding: 3px 4px; border: none; }
QListWidget::item:hover:enabled, QTreeWidget::item:hover { background: @hover; color: @text; }
QListWidget::item:selected, QListWidget::item:selected:hover:enabled, QTreeWidget::item:selected { background: @chosen; color: @text; }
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
  palette.setColor(QPalette::Base, colours.field);
  palette.setColor(QPalette::AlternateBase, colours.panel);
  palette.setColor(QPalette::PlaceholderText, colours.muted);
  palette.setColor(QPalette::Highlight, mix(colours.field, colours.accent, colours.dark ? 0.45 : 0.28));
  palette.setColor(QPalette::HighlightedText, colours.text);
  palette.setColor(QPalette::Link, colours.accent);
  return palette;
}

const Theme kDark{
    .canvas = 0x12151a,
    .field = 0x12151a,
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
    .canvas = 0xedf0f5,
    .field = 0xffffff,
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

// The object's name holds the theme's, so that objectNameChanged announces a change of theme.
QObject& announcer() {
  static QObject object;
  return object;
}

void style_application(const Theme& colours) {
  current = &colours;
  QString sheet = kStyleSheet;
  const std::pair<const char*, QColor> names[] = {{"@canvas", colours.canvas},
                                                  {"@panel", colours.panel},
                                                  {"@card", colours.card},
                                                  {"@field", colours.field},
                                                  {"@button", colours.dark ? colours.line : colours.card},
                                                  {"@hover", mix(colours.panel, colours.line, 0.45)},
                                                  {"@chosen", mix(colours.panel, colours.accent, 0.2)},
                                                  {"@line", colours.line},
                                                  {"@wire", colours.wire},
                                                  {"@text", colours.text},
                                                  {"@muted", colours.muted},
                                                  {"@accent", colours.accent},
                                                  {"@good", colours.good},
                                                  {"@warning", colours.warning},
                                                  {"@error", colours.error},
                                                  {"@on_colour", colours.on_colour}};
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

// The families differ mostly in lightness, so that they stay distinct under each kind of colour blindness.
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
      {0x0b7ee1, 0x1d4fb0, 0x0b92bd, 0x4a68d8},
      {0xe06f00, 0xa85400, 0xb88600, 0xd0502a},
      {0x7c3aed, 0xa45ae0, 0x5530b0, 0x8672e8},
      {0x23a36f, 0x087f7a, 0x0e9aa0, 0x187a52},
      {0xc62381, 0xe0558f, 0x8f1a68, 0xbb45b8},
      {0x3f7114, 0x6b9214, 0x5a6a22, 0x7d8c3a},
  }};
  const Shades& all = theme().dark ? kOnDark : kOnLight;
  const auto& shades = all[static_cast<size_t>(family) % all.size()];
  return shades[shade % shades.size()];
}

std::vector<QColor> distinct_colours(std::vector<QColor> requests) {
  constexpr double kMinDistance = 150;
  // The "redmean" approximation of how different two colours look.
  const auto distance = [](const QColor& a, const QColor& b) {
    const double red = (a.red() + b.red()) / 510.0;
    return std::hypot(std::sqrt(2 + red) * (a.red() - b.red()), 2.0 * (a.green() - b.green()),
                      std::sqrt(3 - red) * (a.blue() - b.blue()));
  };
  // No spare colour is a family's, which would look like another node.
  const std::vector<QColor> spare =
      theme().dark ? std::vector<QColor>{0xf0453c, 0xffe14d, 0xf2ecdc, 0x3a66f0, 0x3fc93f, 0xd02fd0}
                   : std::vector<QColor>{0xd92b2b, 0xe8c020, 0x45cfe6, 0x6b3f1d, 0x9ad13a, 0xf3a3d0};
  std::vector<QColor> taken;
  const auto room_for = [&](const QColor& colour) {
    double least = INFINITY;
    for (const QColor& other : taken) least = std::min(least, distance(colour, other));
    return least;
  };
  std::vector<QColor*> refused;
  for (QColor& requested : requests)
    room_for(requested) >= kMinDistance ? taken.push_back(requested) : refused.push_back(&requested);
  for (QColor* requested : refused) taken.push_back(*requested = std::ranges::max(spare, {}, room_for));
  return requests;
}

QColor translucent(QColor colour, double opacity) {
  colour.setAlphaF(static_cast<float>(opacity));
  return colour;
}

QColor mix(const QColor& base, const QColor& tint, double share) {
  const auto blend = [share](int from, int to) { return static_cast<int>(from + (to - from) * share); };
  const QRgb from = base.rgb();
  const QRgb to = tint.rgb();
  return qRgb(blend(qRed(from), qRed(to)), blend(qGreen(from), qGreen(to)), blend(qBlue(from), qBlue(to)));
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
