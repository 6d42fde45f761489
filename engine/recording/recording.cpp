#include "recording/recording.h"

#include "io/location.h"
#include "pipeline/overrides.h"
#include "pipeline/secrets.h"
#include "profile/excerpt.h"

namespace headrace {

PipelineCopy copy_of(const Document& document, const Catalogue& catalogue, const CheckOptions& options) {
  const std::filesystem::path path = document.path().empty() ? "pipeline.yaml" : document.path();
  // The whole text is searched, because comments may hold URLs too.
  return {without_credentials(without_secrets(with_options_written(document, catalogue, options)).to_text()),
          std::filesystem::absolute(path).string()};
}

std::shared_ptr<Profile> profile_from(const Excerpt& excerpt, size_t max_spans) {
  check_excerpt(excerpt, excerpt.report.nodes.size());
  std::vector<NodeInfo> nodes;
  nodes.reserve(excerpt.report.nodes.size());
  for (const NodeReport& node : excerpt.report.nodes) nodes.push_back(node.info);
  auto profile = std::make_shared<Profile>(std::move(nodes), true, Detail{.flow = true, .spans = max_spans});
  profile->absorb(excerpt);
  return profile;
}

}  // namespace headrace
