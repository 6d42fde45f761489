// A training script, with a stand-in model chosen from the pipeline's fields.
#include <algorithm>

#include "core/data/label_names.h"
#include "core/text.h"
#include "export/job.h"
#include "export/python_text.h"
#include "io/file.h"
#include "io/location.h"
#include "pipeline/edits.h"
#include "pipeline/upstream.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

// A numeric field of a batch.
struct Sample {
  std::string name;
  DType dtype;
  Shape shape;       // of one sample
  std::string code;  // the tensor, with its axis of samples

  bool is_label() const { return is_named_as(kLabelNames, name); }
  bool is_target() const { return is_label() || is_named_as(kTargetNames, name); }
  bool is_tokens() const {
    return is_integer(dtype) && shape.rank() == 1 && (dtype > DType::Int8 || !shape.is_known());
  }
  // -1 if it is no image.
  int channel_axis() const {
    const auto is_few = [](int64_t size) { return size >= 1 && size <= 4; };
    return shape.rank() != 3 ? -1 : is_few(shape[2]) ? 2 : is_few(shape[0]) ? 0 : -1;
  }
  bool is_grey_image() const { return shape.rank() == 2 && dtype == DType::UInt8; }
};

// Writes make_model() and loss_of().
class StandIn {
 public:
  StandIn(const NodeSetup* last, const Signature& signature) {
    const bool batched = last != nullptr && batch_axes_of(*last) > 0;
    for (const Field& field : signature) {
      const Shape& shape = field.type.shape;
      if (field.type.dtype == DType::Bytes || (batched && shape.rank() == 0)) continue;
      const Sample sample{field.name, field.type.dtype, batched ? shape.without_leading() : shape,
                          fmt::format("batch[{}]{}", python_string(field.name), batched ? "" : "[None]")};
      if (!target_ && sample.is_target() && sample.shape.rank() <= 1 && sample.shape.is_known() &&
          !sample.is_tokens()) {
        target_ = sample;
      } else {
        inputs_.push_back(sample);
      }
    }
    if (inputs_.empty() && target_) inputs_.push_back(*std::exchange(target_, std::nullopt));
  }

  bool has_inputs() const { return !inputs_.empty(); }

  std::string text() {
    const auto image = std::find_if(inputs_.begin(), inputs_.end(), [](const Sample& each) {
      return each.channel_axis() >= 0 || each.is_grey_image();
    });
    const auto tokens =
        std::find_if(inputs_.begin(), inputs_.end(), [](const Sample& each) { return each.is_tokens(); });
    if (inputs_.empty()) {
      layers_ = {"nn.Linear(1, 1)"};
      steps_ = {"return model(torch.ones(1, device=next(model.parameters()).device)).square().sum()"};
    } else if (target_ && image != inputs_.end()) {
      read_image(*image);
    } else if (tokens != inputs_.end()) {
      read_tokens(*tokens);
    } else {
      read_table();
    }
    if (target_) predict(*target_);
    std::string text = constants_ + (constants_.empty() ? "" : "\n\n") + "def make_model() -> nn.Module:\n" +
                       python_line(fmt::format("return nn.Sequential({})", join(layers_, ", ")), 4) +
                       "\n\ndef loss_of(model: nn.Module, batch: dict[str, torch.Tensor]) -> torch.Tensor:\n";
    for (const std::string& step : steps_) text += python_line(step, 4);
    return text + "\n\n";
  }

 private:
  void read_image(const Sample& image) {
    const int axis = image.channel_axis();
    steps_.push_back(fmt::format("x = {}{}.float(){}", image.code,
                                 axis == 2  ? ".permute(0, 3, 1, 2)"
                                 : axis < 0 ? "[:, None]"
                                            : "",
                                 image.dtype == DType::UInt8 ? " / 255" : ""));
    layers_ = {fmt::format("nn.Conv2d({}, 16, 3, stride=2, padding=1)", axis < 0 ? 1 : image.shape[axis]),
               "nn.ReLU()",
               "nn.Conv2d(16, 32, 3, stride=2, padding=1)",
               "nn.ReLU()",
               "nn.AdaptiveAvgPool2d(4)",
               "nn.Flatten()",
               "nn.Linear(512, 64)",
               "nn.ReLU()"};
  }

  void read_tokens(const Sample& tokens) {
    constants_ += "VOCABULARY = 4096  # tokens are folded into this many; make it your vocabulary's size\n";
    steps_.push_back(fmt::format("x = {}.long() % VOCABULARY", tokens.code));
    layers_ = {target_ ? "nn.EmbeddingBag(VOCABULARY, 64)" : "nn.Embedding(VOCABULARY, 64)"};
    if (target_) return;
    layers_.emplace_back("nn.Linear(64, VOCABULARY)");
    steps_.emplace_back("return nn.functional.cross_entropy(model(x[:, :-1]).transpose(1, 2), x[:, 1:])");
  }

  // Axes whose size varies are averaged away, and so are those that would make the model large.
  void read_table() {
    constexpr int64_t kWidestField = 4096;
    std::vector<std::string> columns;
    int64_t width = 0;
    for (const Sample& input : inputs_) {
      std::vector<std::string> averaged;
      int64_t kept = 1;
      for (int axis = input.shape.rank() - 1; axis >= 0; --axis) {
        if (input.shape[axis] != kUnknownSize &&
            input.shape[axis] <= kWidestField / std::max<int64_t>(kept, 1)) {
          kept *= input.shape[axis];
        } else {
          averaged.insert(averaged.begin(), std::to_string(axis + 1));
        }
      }
      width += kept;
      columns.push_back(input.code + ".float()" +
                        (averaged.empty() ? "" : ".mean([" + join(averaged, ", ") + "])"));
    }
    steps_.push_back(fmt::format("columns = [{}]", join(columns, ", ")));
    steps_.emplace_back(
        "x = torch.cat([column.reshape(len(column), -1) for column in columns], 1).nan_to_num()");
    layers_ = {fmt::format("nn.Linear({}, 64)", width), "nn.ReLU()"};
    if (target_) return;
    layers_.push_back(fmt::format("nn.Linear(64, {})", width));
    steps_.emplace_back(
        "return nn.functional.mse_loss(model(x), x)  # no field is a label, so it learns its input");
  }

  void predict(const Sample& target) {
    if (target.is_label() && target.shape.rank() == 0 && !is_float(target.dtype)) {
      constants_ += fmt::format("CLASSES = {}  # any number above the largest label will do\n",
                                target.dtype == DType::Bool  ? 2
                                : size_of(target.dtype) == 1 ? 256
                                                             : 1000);
      layers_.emplace_back("nn.Linear(64, CLASSES)");
      steps_.push_back(fmt::format("return nn.functional.cross_entropy(model(x), {}.long())", target.code));
      return;
    }
    layers_.push_back(fmt::format("nn.Linear(64, {})", target.shape.count()));
    steps_.push_back(fmt::format("return nn.functional.{}(model(x), {}.float().reshape(len(x), -1))",
                                 target.is_label() && target.shape.count() > 1 ? "cross_entropy" : "mse_loss",
                                 target.code));
  }

  std::vector<Sample> inputs_;
  std::optional<Sample> target_;
  std::string constants_;
  std::vector<std::string> layers_;
  std::vector<std::string> steps_;
};

std::string settings_of(ExportJob& job, const fs::path& pipeline, bool settled) {
  std::vector<std::string> settings;
  std::vector<std::string> options;
  for (const Override& change : settled ? std::vector<Override>() : job.options.overrides) {
    if (without_credentials(change.value) == change.value) {
      settings.push_back(python_string(change.name) + ": " + python_string(change.value));
    } else {
      job.note("", fmt::format("--set {} holds credentials, so it is left out. Give it to the script.",
                               change.name));
    }
  }
  if (!settled && !job.options.output.empty())
    options.push_back("\"node\": " + python_string(job.options.output));
  if (!job.python_nodes().empty()) options.emplace_back("\"allow_python\": True");
  return python_line("PIPELINE = Path(__file__).resolve().parent / " + python_string(pipeline.string())) +
         python_line(fmt::format("SETTINGS: dict[str, str] = {{{}}}", join(settings, ", "))) +
         python_line(fmt::format("OPTIONS: dict[str, Any] = {{{}}}", join(options, ", "))) +
         fmt::format("EPOCHS = {}\n", job.epochs());
}

bool is_saved(const Document& document) {
  return fs::is_regular_file(document.path()) &&
         read_file(document.path().string()).view() == document.to_text();
}

}  // namespace

std::string torch_script(ExportJob& job, const fs::path& pipeline, bool settled) {
  const NodeSetup* last = job.last_stage();
  const Signature signature = last != nullptr && last->facts.signature ? *last->facts.signature : Signature();
  std::string settings = settings_of(job, pipeline, settled);
  if (!signature.empty()) settings += "\n# Each batch is a dict of these, where ? is a size that varies:\n";
  for (const Field& field : signature)
    settings += comment_lines(fmt::format("  {}: {}", python_string(field.name), to_string(field.type)));

  StandIn model(last, signature);
  if (!model.has_inputs()) {
    job.note("", signature.empty()
                     ? "the fields are only known once the pipeline runs, so the stand-in model reads none."
                     : "no field holds numbers, so the stand-in model reads none.");
  }
  if (last != nullptr && last->facts.sharded_by.empty())
    job.note("", "there is no shard node, so under torchrun every rank would read all the data.");
  if (last != nullptr && last->facts.count == kEndless)
    job.note("", "the pipeline never ends, so give the training script --steps.");
  return filled_template("train.py", {{"settings", settings}, {"model", model.text()}});
}

std::vector<ExportFile> torch_files(ExportJob& job) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(job.output)).parent_path();
  if (is_saved(job.document)) {
    const fs::path file = fs::canonical(job.document.directory() / ".") / job.document.path().filename();
    const fs::path way = file.lexically_relative(folder);
    return {{job.output, torch_script(job, way.string().starts_with("../../..") ? file : way, false)}};
  }
  Document copy = job.document;
  move_document(copy, job.catalogue, fs::path(job.output).replace_extension(".pipeline.yaml"));
  job.note("", fmt::format(
                   "the pipeline is not saved as it stands, so the script loads a copy, {}. Python modules "
                   "and read_file's relative paths are looked for beside that.",
                   copy.path().string()));
  return {{copy.path(), copy.to_text()}, {job.output, torch_script(job, copy.path().filename(), false)}};
}

}  // namespace headrace
