#include "ui/run/run_history.h"

#include <QCryptographicHash>
#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSaveFile>
#include <QStandardPaths>
#include <algorithm>
#include <set>

#include "profile/snapshot.h"
#include "recording/recording.h"
#include "ui/document/design.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kVersion = 1;
constexpr size_t kMostEntries = 50;
constexpr size_t kMostProfiles = 4;
constexpr int kLongestValue = 40;
// Runs of one file that differ by more than this have a cause, such as a cache that has filled.
constexpr double kMostNoise = 0.35;

QString hash_of(std::string_view text) {
  return QCryptographicHash::hash(QByteArrayView(text), QCryptographicHash::Sha256).toHex().left(24);
}

QString shown(const Value* value) {
  const QString text =
      value ? qstring(value->is_scalar() ? value->text : to_flow_yaml(*value)).simplified() : "not set";
  return text.size() > kLongestValue ? text.left(kLongestValue) + "…" : text;
}

// Two texts are shown from a little before where they part.
QString change_of(const Value* before, const Value* after) {
  if (!before || !after || std::max(before->text.size(), after->text.size()) <= kLongestValue)
    return shown(before) + " → " + shown(after);
  const size_t same = std::ranges::mismatch(before->text, after->text).in1 - before->text.begin();
  const size_t from = before->text.find_last_of(" (\n", same == 0 ? 0 : same - 1) + 1;
  const auto rest = [from](const Value& value) {
    const Value line = Value::scalar(value.text.substr(std::min(from, value.text.size())));
    return shown(&line);
  };
  return "…" + rest(*before) + " → …" + rest(*after);
}

void add_changes(const Value* before, const Value* after, const QString& owner, QStringList& changes) {
  const Value none;
  std::set<std::string> keys;
  for (const Value* each : {before, after})
    std::ranges::copy((each ? *each : none).keys(), std::inserter(keys, keys.end()));
  for (const std::string& key : keys) {
    const Value* old = before ? before->find(key) : nullptr;
    const Value* now = after ? after->find(key) : nullptr;
    if (key != "note" && !((old ? *old : none) == (now ? *now : none)))
      changes << qstring(key) + owner + ": " + change_of(old, now);
  }
}

}  // namespace

QStringList changes_between(const Document& before, const Document& after) {
  QStringList changes;
  for (const std::string& id : after.node_ids()) {
    if (!before.node(id)) changes << "added " + qstring(id);
  }
  for (const std::string& id : before.node_ids()) {
    if (!after.node(id)) changes << "removed " + qstring(id);
  }
  const bool is_rewired = !changes.empty();
  for (const std::string& id : after.node_ids()) {
    Value old = before.node(id) ? *before.node(id) : *after.node(id);
    if (const Value* input = after.parameter(id, "input"); input && is_rewired) old.set("input", *input);
    add_changes(&old, after.node(id), " of " + qstring(id), changes);
  }
  add_changes(before.root().find("variables"), after.root().find("variables"), {}, changes);
  std::array<Value, 2> tops{before.root(), after.root()};
  for (Value& top : tops) {
    for (const char* key : {"nodes", "variables", "layout"}) top.erase(key);
  }
  add_changes(tops.data(), &tops[1], {}, changes);
  return changes;
}

RunHistory::RunHistory(const Design& design, const Runner& runner) : design_(design), runner_(runner) {
  connect(&runner, &Runner::state_changed, this, &RunHistory::follow_runner);
  connect(&design, &Design::replaced, this, &RunHistory::load);
}

void RunHistory::follow_runner() {
  if (runner_.state() == Runner::State::Running && runner_.origin() == Runner::Origin::Here) {
    Document document = design_.document();
    document.root().erase("layout");
    if (!runner_.mode().isEmpty()) document.root().set("mode", Value::scalar(runner_.mode().toStdString()));
    running_ = copy_of(document, design_.catalogue(), {}).text;
  }
  if (runner_.busy()) return;
  const std::optional<std::string> text = std::exchange(running_, std::nullopt);
  if (!text || runner_.report().elements == 0) return;
  Entry entry{
      hash_of(*text), {}, runner_.state() == Runner::State::Done, runner_.report(), runner_.shared_profile()};
  try {
    if (!entries_.empty())
      entry.changes = changes_between(Document::parse(last_text_), Document::parse(*text));
    if (!entries_.empty() && entry.changes.empty()) entry.version = entries_.back().version;
  } catch (const Error&) {
    entry.changes = {"not known"};
  }
  last_text_ = *text;
  entries_.push_back(std::move(entry));
  if (entries_.size() > kMostEntries) entries_.erase(entries_.begin());
  if (entries_.size() > kMostProfiles) entries_[entries_.size() - kMostProfiles - 1].profile.reset();
  save();
  emit changed();
}

QString RunHistory::version_of(const Report& report) const {
  if (running_ && report.began_at == runner_.report().began_at)
    return *running_ == last_text_ && !entries_.empty() ? entries_.back().version : hash_of(*running_);
  const auto found =
      std::ranges::find(entries_, report.began_at, [](const Entry& entry) { return entry.report.began_at; });
  return found == entries_.end() ? QString() : found->version;
}

Noise RunHistory::noise_between(const Report& one, const Report& other) const {
  const QStringList versions{version_of(one), version_of(other)};
  Noise noise{.is_same_file = !versions[0].isEmpty() && versions[0] == versions[1],
              .share = least_noise(one, other)};
  if (noise.is_same_file) noise.share = std::max(noise.share, kMostNoise);
  for (const Entry& first : entries_) {
    for (const Entry& second : entries_) {
      if (!first.is_whole || !second.is_whole || first.version != second.version ||
          !versions.contains(first.version))
        continue;
      const double gap = 1 - first.report.seconds / second.report.seconds;
      if (gap <= kMostNoise) noise.share = std::max(noise.share, gap);
    }
  }
  return noise;
}

QString RunHistory::file() const {
  const std::filesystem::path& path = design_.document().path();
  if (path.empty()) return {};
  return QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/runs/" +
         hash_of(std::filesystem::absolute(path).lexically_normal().string()) + ".json";
}

// A history that cannot be read is only a convenience lost, so it starts afresh.
void RunHistory::load() {
  entries_.clear();
  running_.reset();
  QFile stored(file());
  const QJsonObject all = !file().isEmpty() && stored.open(QIODevice::ReadOnly)
                              ? QJsonDocument::fromJson(stored.readAll()).object()
                              : QJsonObject();
  last_text_ = all["pipeline"].toString().toStdString();
  try {
    for (const auto each : all["version"] == kVersion ? all["runs"].toArray() : QJsonArray()) {
      const QJsonObject run = each.toObject();
      const Report report = decode_report(run["report"].toString().toStdString());
      check_excerpt({.report = report}, report.nodes.size());
      entries_.push_back({run["version"].toString(), run["changes"].toVariant().toStringList(),
                          run["whole"].toBool(), report});
    }
  } catch (const Error&) {
    entries_.clear();
  }
  emit changed();
}

void RunHistory::save() const {
  if (file().isEmpty()) return;
  QJsonArray runs;
  for (const Entry& entry : entries_) {
    Report brief = entry.report;
    brief.epochs.clear();
    brief.skipped.clear();
    for (NodeReport& node : brief.nodes) node.slowest.clear();
    runs.append(QJsonObject{{"version", entry.version},
                            {"changes", QJsonArray::fromStringList(entry.changes)},
                            {"whole", entry.is_whole},
                            {"report", qstring(encode_report(brief))}});
  }
  QDir().mkpath(QFileInfo(file()).path());
  QSaveFile stored(file());
  if (!stored.open(QIODevice::WriteOnly)) return;
  stored.write(
      QJsonDocument(QJsonObject{{"version", kVersion}, {"pipeline", qstring(last_text_)}, {"runs", runs}})
          .toJson(QJsonDocument::Compact));
  stored.commit();
}

}  // namespace headrace::ui
