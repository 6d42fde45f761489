#include "core/data/digest.h"
#include "formats/arrays/array_files.h"
#include "formats/arrays/npy.h"
#include "formats/records/record_formats.h"
#include "tests/engine/binary_formats/files.h"
#include "tests/engine/storage/harness.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

Texts last_of_each_chunk(const MakeFormatOfFile& make_format, const std::string& path) {
  const auto format = make_format(path);
  const auto file = format->open(path);
  Texts digests;
  while (const std::optional<RecordBlock> block = file->next_block()) {
    for (const Chunk& chunk : block->parse()) {
      if (chunk.failed()) throw Error(*chunk.error);
      digests.push_back(digest(chunk, chunk.size - 1));
    }
  }
  return digests;
}

}  // namespace

class RemoteFormatsTest : public QObject {
  Q_OBJECT

  Files files_;

  // Serves a file, and returns its URL.
  std::string serve(const Nginx& server, const std::string& name) const {
    server.write("www/" + name, files_.read(name));
    return server.url(name);
  }

 private slots:
  void initTestCase() {
    isolate_from_the_user(files_);
    files_.write("x.npy", npy("'<i8'", "600000,", bytes_of(numbers_up_to(600'000))));
    files_.write("é.npy", npy("'|u1'", "600000,", std::string(600'000, 'x')));
    files_.write("fortran.npy", npy("'|u1'", "2, 2", "abcd", true));
    for (const char* group : {"arrays", "tars", "tables"}) QCOMPARE(files_.make(group), "");
  }

  void a_remote_file_reads_as_a_local_one() {
    const Nginx server;
    const std::vector<std::pair<std::string, MakeFormatOfFile>> cases{
        {"fortran.npy", numpy_of},   {"stored.npz", numpy_of},         {"deflated.npz", numpy_of},
        {"many.tgz", webdataset_of}, {"types.parquet.gz", parquet_of}, {"wide.parquet", parquet_of}};
    for (const auto& [name, make] : cases) {
      const Texts local = last_of_each_chunk(make, files_.path(name));
      QVERIFY(!local.empty());
      QCOMPARE(last_of_each_chunk(make, serve(server, name)), local);
    }
  }

  void a_row_group_takes_one_request_however_many_columns_it_has() {
    const Nginx server;
    QVERIFY(!last_of_each_chunk(parquet_of, serve(server, "wide.parquet")).empty());
    QVERIFY2(count_in(server.log(), "wide.parquet") < 15, server.log().c_str());
  }

  void an_unread_column_is_not_fetched() {
    const Nginx server;
    const auto whole = parquet_of(serve(server, "wide.parquet"));
    const Texts names = field_names(*whole->signature);
    const auto format = whole->without({names.begin() + 1, names.end() - 1});
    const auto file = format->open(server.url("wide.parquet"));
    const RecordBlock block = file->next_block().value();
    QCOMPARE(block.parse().at(0).columns.at(1).dense().values<int64_t>()[5], 5);
    QVERIFY(block.bytes < 400'000);  // it counts what was fetched, which for all the columns is 3 MB
  }

  void of_many_files_only_a_sample_is_asked_for_its_types() {
    const Nginx server;
    SourcePaths files;
    for (int index = 0; index < 100; ++index) {
      server.write(fmt::format("www/{}.parquet", index),
                   files_.read(index < 99 ? "int8.parquet" : "float32.parquet"));
      files.paths.push_back(server.url(fmt::format("{}.parquet", index)));
    }
    QCOMPARE(to_string(*parquet_format(files, {.default_of = no_default})->signature), "x: float32");
    QVERIFY(count_in(server.log(), ".parquet") <= 32);
  }

  void a_branch_opens_its_array_once() {
    const Nginx server;
    const std::string url = serve(server, "fortran.npy");
    const ArrayFormat format({.paths = {url}, .is_for_one_pass = true},
                             [](const std::string& file) { return open_numpy(file, "value", {}); });
    QCOMPARE(format.open(url)->next_block()->parse().at(0).size, 2);
    QVERIFY(eventually([&] { return !server.log().empty(); }));
    QCOMPARE(count_in(server.log(), "fortran.npy"), 1);
  }
};

HEADRACE_SUITE(RemoteFormatsTest);
#include "remote_test.moc"
