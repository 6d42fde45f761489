#include <random>

#include "cache/access_log.h"
#include "cache/cache_file.h"
#include "core/data/digest.h"
#include "tests/engine/storage/harness.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

const std::string kKey(32, 'a');

// As version 1 wrote sample(). Later releases must go on reading it.
const char* const kVersion1 =
    "48656164726163652063616368650a01010107021a1d28b52ffd201aa50000700c662e6373762c20726f772037380100c0cd"
    "2f01010302000000000000000000000000000000000000000000000000000100feff03009001020103010102010000000000"
    "0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000016100026263"
    "000108010d1628b52ffd200d6900000c662e6373762c20726f77203816662e6373762c20726f7720383a206e6f20676f6f64"
    "2e016d02666e020320616161616161616161616161616161616161616161616161616161616161616108612073616d706c65"
    "3400152f6e6f207375636820666f6c6465722f662e6373760000010f2f6e6f207375636820666f6c646572012a0000000000"
    "000000010102016e05696e743136010305776f726473056279746573010002028601398cc46d02d91f10013af30d827f801a"
    "675690000000000000004ff3b8a56f805bfa";

std::vector<Chunk> sample() {
  const Chunk pair{make_signature({{"n", {DType::Int16, {2}}}, {"words", {DType::Bytes, {kUnknownSize}}}}),
                   2,
                   {Column(Tensor::of<int16_t>({2, 2}, {1, -2, 3, 400})),
                    Column(std::vector{Tensor::of<Bytes>({2}, {Bytes("a"), Bytes("")}),
                                       Tensor::of<Bytes>({1}, {Bytes("bc")})})},
                   Origins(numbered_records("f.csv, row"), 7, 2)};
  return {pair, pair.failure_of(
                    1, {.message = "no good.", .node = "m", .parameter = "fn", .in_parameter = {2, 3}})};
}

Tensor random_tensor(DType dtype, const Shape& shape, std::mt19937& random) {
  Tensor tensor = Tensor::empty(dtype, shape);
  if (dtype == DType::Bytes) {
    BytesArena arena;
    for (BytesView& value : tensor.values<BytesView>())
      value = arena.copy(std::string(random() % 200, static_cast<char>(random())));
    tensor.keep_contents();
  } else {
    random_bytes(tensor.byte_size(), random())
        .copy(reinterpret_cast<char*>(tensor.data()), tensor.byte_size());
  }
  return tensor;
}

Chunk random_chunk(const SignaturePtr& signature, std::mt19937& random) {
  Chunk chunk{signature, static_cast<int64_t>(1 + random() % 40)};
  for (const Field& field : *signature) {
    if (field.type.shape.is_known()) {
      chunk.columns.emplace_back(
          random_tensor(field.type.dtype, field.type.shape.with_leading(chunk.size), random));
      continue;
    }
    std::vector<Tensor> rows(chunk.size);
    for (Tensor& row : rows)
      row = random_tensor(field.type.dtype, {static_cast<int64_t>(random() % 3), 5}, random);
    chunk.columns.emplace_back(std::move(rows));
  }
  const std::array files{numbered_records("one"), numbered_records("two"), RecordNamesPtr()};
  for (int64_t row = 0; row < chunk.size; ++row)
    chunk.origins.append(files[random() % 3], random() % 2 ? row : 3);
  return random() % 8 == 0 ? chunk.failure_of(0, {.message = "bad."}) : chunk;
}

// A line for each element, with all that must survive.
Names described(const std::vector<Chunk>& chunks) {
  Names lines;
  for (const Chunk& chunk : chunks) {
    for (int64_t row = 0; row < chunk.size; ++row) {
      const Problem* error = chunk.error.get();
      lines.push_back(fmt::format("{} {} {}", chunk.origins.name(row), chunk.origins.record(row),
                                  error ? fmt::format("{} {} {} {}", error->message, error->node,
                                                      error->parameter, error->in_parameter.column)
                                        : to_string(*chunk.signature) + digest(chunk, row)));
    }
  }
  return lines;
}

void store(const Scratch& folder, const std::vector<Chunk>& chunks, std::string_view readings = {}) {
  cache::CacheWriter writer(cache::Draft::begin(folder.path(), kKey), kKey);
  for (const Chunk& chunk : chunks) writer.add(chunk);
  writer.publish("a sample", readings);
}

std::vector<Chunk> load(const Scratch& folder) {
  const auto file = cache::CacheFile::open(folder.path(), kKey);
  std::vector<Chunk> chunks(file->blocks());
  for (size_t block = 0; block < chunks.size(); ++block) chunks[block] = file->read(block);
  return chunks;
}

}  // namespace

class CacheFormatTest : public QObject {
  Q_OBJECT

 private slots:
  void any_elements_come_back_as_they_went_in() {
    std::mt19937 random(11);  // NOLINT(bugprone-random-generator-seed)
    const std::array<Shape, 4> shapes{Shape{}, {3, 0}, {2, 60}, {kUnknownSize, 5}};
    for (int round = 0; round < 20; ++round) {
      std::vector<Chunk> chunks;
      for (int part = round % 3; part > 0; --part) {
        Signature fields(1 + random() % 3);
        for (Field& field : fields)
          field = {std::to_string(random()),
                   {kAllDTypes[random() % kAllDTypes.size()], shapes[random() % 4]}};
        for (int count = 0; count < 8; ++count)
          chunks.push_back(random_chunk(make_signature(fields), random));
      }
      const Scratch folder;
      store(folder, chunks);
      QCOMPARE(described(load(folder)), described(chunks));
    }
  }

  void version_1_is_still_read() {
    const Scratch folder;
    folder.write(kKey + ".hrcache", QByteArray::fromHex(kVersion1).toStdString());
    QCOMPARE(described(load(folder)), described(sample()));
    const auto file = cache::CacheFile::open(folder.path(), kKey);
    QCOMPARE(file->description(), "a sample");
    VERIFY_CONTAINS(file->readings(), "/no such folder/f.csv");
    QVERIFY(cache::still_hold(file->readings()));
  }

  void no_changed_or_missing_byte_goes_unnoticed() {
    const Scratch folder;
    store(folder, sample());
    const std::string sound = folder.read(kKey + ".hrcache");
    for (size_t place = 0; place < sound.size(); ++place) {
      std::string changed = sound;
      changed[place] ^= static_cast<char>(1 << place % 8);
      for (const std::string& contents : {changed, sound.substr(0, place)}) {
        folder.write(kKey + ".hrcache", contents);
        QVERIFY_THROWS_EXCEPTION(cache::Damaged, load(folder));
      }
    }
  }
};

HEADRACE_SUITE(CacheFormatTest);
#include "cache_format_test.moc"
