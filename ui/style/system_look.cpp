#include "ui/style/system_look.h"

#include <QDBusConnection>
#include <QDBusMessage>
#include <QDBusVariant>
#include <QGuiApplication>
#include <QPalette>

namespace headrace::ui {
namespace {

constexpr const char* kService = "org.freedesktop.portal.Desktop";
constexpr const char* kPath = "/org/freedesktop/portal/desktop";
constexpr const char* kInterface = "org.freedesktop.portal.Settings";
constexpr const char* kGroup = "org.freedesktop.appearance";
constexpr const char* kKey = "color-scheme";
constexpr uint kPrefersDark = 1;

bool is_dark = false;

}  // namespace

// Qt tells the colour scheme only from 6.5 on.
class PortalListener : public QObject {
  Q_OBJECT

 public:
  explicit PortalListener(std::function<void()> changed) : QObject(qApp), changed_(std::move(changed)) {
    QDBusConnection bus = QDBusConnection::sessionBus();
    bus.connect(kService, kPath, kInterface, "SettingChanged", this,
                SLOT(take_change(QString, QString, QDBusVariant)));
    QDBusMessage question = QDBusMessage::createMethodCall(kService, kPath, kInterface, "Read");
    bus.callWithCallback(question << kGroup << kKey, this, SLOT(take(QDBusVariant)));
  }

 private slots:
  void take_change(const QString& group, const QString& key, const QDBusVariant& value) {
    if (group == kGroup && key == kKey) take(value);
  }

  void take(const QDBusVariant& answer) {
    QVariant value = answer.variant();
    while (value.metaType() == QMetaType::fromType<QDBusVariant>())
      value = value.value<QDBusVariant>().variant();
    is_dark = value.toUInt() == kPrefersDark || (value.toUInt() == 0 && palette_is_dark_);
    changed_();
  }

 private:
  std::function<void()> changed_;
  bool palette_is_dark_ = is_dark;
};

void watch_system_look(const std::function<void()>& changed) {
  is_dark = QGuiApplication::palette().color(QPalette::Window).lightness() < 128;
  new PortalListener(changed);
}

bool system_is_dark() { return is_dark; }

}  // namespace headrace::ui

#include "system_look.moc"
