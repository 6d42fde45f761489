#include "export/tf/translation.h"

#include "core/text.h"
#include "export/python_text.h"
#include "export/tf/arguments.h"
#include "export/tf/code.h"

namespace headrace::tf {
namespace {

std::string string_list(const std::vector<std::string>& texts) {
  std::vector<std::string> quoted;
  quoted.reserve(texts.size());
  for (const std::string& text : texts) quoted.push_back(python_string(text));
  return '[' + join(quoted, ", ") + ']';
}

std::string values(const Arguments& arguments, const Signature& signature) {
  const bool is_regular = std::all_of(signature.begin(), signature.end(), [](const Field& field) {
    return field.type.shape.is_known() && field.type.shape.count() > 0;
  });
  std::vector<std::string> fields;
  for (const Field& field : signature) {
    const Value* rows = arguments.value("fields").find(field.name);
    if (rows == nullptr) throw Untranslated{"fields that come from an item"};
    const std::string data = arguments.data(*rows, field.type.dtype);
    fields.push_back(fmt::format(
        "{}: {}", python_string(field.name),
        is_regular ? fmt::format("tf.convert_to_tensor({}, {})", data, dtype_name(field.type.dtype)) : data));
  }
  return is_regular
             ? fmt::format("tf.data.Dataset.from_tensor_slices({{{}}})", join(fields, ", "))
             : fmt::format("rows_of_varied_length({}, {{{}}})", element_spec(signature), join(fields, ", "));
}

std::string csv_options(const Parameters& parameters) {
  std::string options = fmt::format("quote={}, encoding={}", python_string(parameters.text("quote")),
                                    python_string(parameters.text("encoding")));
  for (const char* name : {"names", "missing"}) {
    if (parameters.has(name)) options += fmt::format(", {}={}", name, string_list(parameters.texts(name)));
  }
  if (parameters.has("delimiter")) {
    const std::string& delimiter = parameters.text("delimiter");
    const std::string word = lower_ascii(delimiter);
    options += ", delimiter=" + python_string(word == "tab" || word == "\\t" ? "\t"
                                              : word == "space"              ? " "
                                                                             : delimiter);
  }
  return options;
}

std::string tfrecord(const NodeSetup& node, const Arguments& arguments, const Signature& signature,
                     const std::string& files) {
  const std::string& compression = node.parameters.text("compression");
  if (compression == "zstd") throw Untranslated{"zstd"};
  const std::string_view stated = compression == "gzip"   ? R"("GZIP")"
                                  : compression == "zlib" ? R"("ZLIB")"
                                  : compression == "none" ? R"("")"
                                                          : "None";
  const std::string element = node.parameters.boolean("raw")
                                  ? R"({"record": record})"
                                  : fmt::format("parse_example(record, {}, {})", element_spec(signature),
                                                arguments.by_field("defaults", signature, false));
  return fmt::format("records({}, compression={}).map(lambda record: {})", files, stated, element);
}

}  // namespace

std::string source_dataset(ExportJob& job, const NodeSetup& node, const Signature& signature) {
  const std::string& type = node.descriptor->type;
  const Parameters& parameters = node.parameters;
  const Arguments arguments(job, node);
  const std::string first_field = python_string(signature.front().name);
  if (type == "range") {
    return fmt::format("tf.data.Dataset.range({}, {}, {}).map(lambda number: {{{}: number}})",
                       arguments.number("start"), arguments.number("stop"), arguments.number("step"),
                       first_field);
  }
  if (type == "values") return values(arguments, signature);
  if (type == "simulated") {
    return fmt::format("simulated({}, open_ms={}, read_ms={}, size={})", arguments.number("count"),
                       arguments.number("open_ms", "tf.float64"), arguments.number("read_ms", "tf.float64"),
                       signature.size() > 1 ? signature[1].type.shape[0] : 0);
  }
  if (type == "list_files")
    return fmt::format(R"(tf.data.Dataset.from_tensor_slices({{"path": file_names(FOLDER, {})}}))",
                       arguments.paths("pattern"));
  if (type == "coco" || type == "yolo" || type == "parquet" || node.runs_python() ||
      (type == "image_folder" && parameters.need_item()))
    throw Untranslated{type};
  if (type == "image_folder")
    return fmt::format("image_folder(FOLDER, {}, classes={})", arguments.paths("path"),
                       string_list(node.facts.source.class_names));

  const std::string files = fmt::format("files_of(FOLDER, {})", arguments.paths("path"));
  for (const auto& [ending, name] :
       {std::pair{".zst", "zstd"}, {".bz2", "bzip2"}, {".xz", "xz"}, {".zip", "zip"}}) {
    if (lower_ascii(files).find(ending) != std::string::npos) throw Untranslated{name};
  }
  if (type != "csv" && parameters.has("encoding") && lower_ascii(parameters.text("encoding")) != "utf-8")
    throw Untranslated{"another encoding than UTF-8"};
  if (type == "text_lines")
    return fmt::format("text_lines({}).map(lambda line: {{{}: line}})", files, first_field);
  if (type == "tfrecord") return tfrecord(node, arguments, signature, files);

  job.note(node.id, "it is read by Python code, which is slow and takes only clean files.");
  const std::string spec = element_spec(signature);
  if (type == "idx" || type == "npy") return fmt::format("{}({}, {})", type, files, spec);
  if (type == "binary") {
    const std::string stored =
        fmt::format("np.dtype({}).newbyteorder({})", python_string(parameters.text("dtype")),
                    python_string(parameters.text("byte_order")));
    return fmt::format("windows({}, {}, {}, stride={}, header_bytes={})", files, spec, stored,
                       arguments.number(parameters.has("stride") ? "stride" : "length"),
                       arguments.number("header_bytes"));
  }
  const std::string defaults = arguments.by_field("defaults", signature, false);
  if (type == "csv")
    return fmt::format("csv_rows({}, {}, defaults={}, {})", files, spec, defaults, csv_options(parameters));
  if (type == "jsonl") return fmt::format("json_lines({}, {}, defaults={})", files, spec, defaults);
  if (type == "webdataset")
    return fmt::format("webdataset({}, {}, defaults={}, listed={})", files, spec, defaults,
                       python_bool(parameters.has("columns")));
  throw Untranslated{type};
}

}  // namespace headrace::tf
