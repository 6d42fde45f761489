#include "recording/recording.h"

#include "io/location.h"
#include "nodes/catalogue.h"
#include "pipeline/overrides.h"
#include "pipeline/storing/secrets.h"
#include "profile/snapshot.h"

namespace headrace {

PipelineCopy copy_of(const Document& document, const Catalogue& catalogue, const CheckOptions& options) {
  const std::filesystem::path path = document.path().empty() ? "pipeline.yaml" : document.path();
  // The whole text is searched, because comments may hold URLs too.
  return {without_credentials(without_secrets(with_options_written(document, catalogue, options)).to_text()),
          std::filesystem::absolute(path).string()};
}

std::shared_ptr<Profile> profile_from(const ProfileSnapshot& excerpt, size_t max_spans) {
  check_excerpt(excerpt, excerpt.report.nodes.size());
  std::vector<NodeInfo> nodes;
  nodes.reserve(excerpt.report.nodes.size());
  for (const NodeReport& node : excerpt.report.nodes) {
    NodeInfo& info = nodes.emplace_back(node.info);
    // A later release's trace may have types that this one lacks.
    if (const NodeDescriptor* descriptor = builtin_catalogue().find(info.type))
      descriptor->describe_for_profile(info);
  }
  auto profile = std::make_shared<Profile>(std::move(nodes), true, Detail{.flow = true, .spans = max_spans});
  profile->absorb(excerpt);
  return profile;
}

}  // namespace headrace
