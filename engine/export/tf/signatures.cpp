#include "export/tf/translation.h"

#include "export/tf/code.h"
#include "pipeline/running/dry_run.h"

namespace headrace::tf {

SignaturePtr signature_of(const ExportJob& job, const NodeSetup& node,
                          std::span<const NodeSetup* const> interleaves) {
  if (node.facts.signature) return node.facts.signature;

  // With the branches cut short, the outermost interleave gives the node's own elements.
  Document shortened = job.document;
  CheckOptions options = job.options;
  options.output = node.id;
  for (auto each = interleaves.rbegin(); each != interleaves.rend(); ++each)
    shortened.set_parameter((*each)->id, "each", Value::scalar(std::exchange(options.output, (*each)->id)));
  const CheckedPipeline checked = check_document(shortened, job.catalogue, options, job.stop);

  SignaturePtr found;
  if (const auto& last = checked.find(options.output)->setup) {
    show_first_elements(*last, [&](const Chunk& element) {
      found = element.signature;
      return true;
    });
  }
  if (!found) throw Untranslated{fmt::format("{}, which gives no element to learn its fields from", node.id)};
  return found;
}

}  // namespace headrace::tf
