#include "ui/timeline/shown_run.h"

#include "profile/profile.h"
#include "ui/document/design.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/theme.h"

namespace headrace::ui {

ShownRun::ShownRun(const Design& design, const Runner& runner) : design_(design), runner_(runner) {
  connect(&runner, &Runner::updated, this, &ShownRun::follow_runner);
  connect(&runner, &Runner::state_changed, this, &ShownRun::follow_runner);
}

const Report& ShownRun::report() const { return runner_.report(); }

bool ShownRun::live() const { return runner_.busy(); }

bool ShownRun::current() const { return runner_.current(); }

bool ShownRun::is_bottleneck(int node) const {
  const NodeInfo& info = report().nodes[node].info;
  return runner_.has_verdict() && !info.is_consumer && info.id == report().bottleneck;
}

QString ShownRun::name(int node) const { return name_of(profile_->nodes()[node]); }

QColor ShownRun::colour(int node) const { return family_colour(shades_[node].family, shades_[node].index); }

int ShownRun::node_named(const std::string& id) const {
  const std::vector<NodeReport>& nodes = report().nodes;
  const auto found = std::ranges::find_if(nodes, [&](const NodeReport& node) { return node.info.id == id; });
  return id.empty() || found == nodes.end() ? -1 : static_cast<int>(found - nodes.begin());
}

void ShownRun::follow_runner() {
  // A runner has its profile a moment before its first report.
  const auto profile = report().nodes.empty() ? nullptr : runner_.shared_profile();
  if (std::exchange(profile_, profile) != profile) {
    choose_colours();
    emit replaced();
  }
  emit updated();
}

void ShownRun::choose_colours() {
  shades_.clear();
  if (!profile_) return;
  std::map<NodeFamily, int> members;
  for (const NodeInfo& node : profile_->nodes()) {
    Shade& shade = shades_.emplace_back();
    const NodeDescriptor* descriptor = design_.catalogue().find(node.type);
    // A trace may not say what its nodes are, and then the families take turns.
    const auto in_turn =
        static_cast<NodeFamily>((shades_.size() - 1) % static_cast<size_t>(NodeFamily::Output));
    if (!node.is_consumer) shade.family = descriptor ? descriptor->family() : in_turn;
    shade.index = members[shade.family]++;
    for (int index = 0; index < kShadesPerFamily; ++index) {
      if (family_colour(shade.family, index) == design_.colour_of(node.id)) shade.index = index;
    }
  }
}

}  // namespace headrace::ui
