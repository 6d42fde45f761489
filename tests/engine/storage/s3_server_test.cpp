#include <QDir>
#include <QUrl>

#include "io/file.h"
#include "io/listing.h"
#include "io/location.h"
#include "tests/engine/storage/harness.h"

using namespace headrace;
using namespace headrace::testing;
using Fault = Saboteur::Fault;

namespace {

constexpr int kMoreThanAPage = 1005;
const std::string kLarge = random_bytes(5'000'000, 2);
const Names kOddNames{"a b", "a&b=c", "a+b", "a,b;c", "a[1]", "a~(1)", "aé"};

}  // namespace

// Against SeaweedFS, which checks signatures as S3 does.
class S3ServerTest : public QObject {
  Q_OBJECT

  const QString fetched_ = qEnvironmentVariable("XDG_CACHE_HOME", QDir::homePath() + "/.cache") + "/headrace";
  Scratch home_;
  Scratch data_;
  std::vector<int> ports_ = free_ports(8);
  std::unique_ptr<Child> server_;

  int s3_port() const { return ports_[6]; }

  // Through the server's own plain interface, so that nothing here signs as Headrace does.
  bool upload(const std::string& bucket_and_key, const std::string& contents) {
    const std::string path = QUrl::toPercentEncoding(bucket_and_key.c_str(), "/{}[]-").toStdString();
    const std::string url = fmt::format("http://127.0.0.1:{}/buckets/{}", ports_[4], path);
    Names arguments{"-sf", "-X", "PUT", "--data-binary", "@" + data_.write("upload", contents), url};
    if (path.find('-') == std::string::npos) arguments.emplace_back("--globoff");
    return Child("curl", arguments, data_.path()).finish().status == 0;
  }

 private slots:
  void initTestCase() {
    const QString program = fetched_ + "/seaweedfs/bin/weed";
    if (!QFile::exists(program))
      QSKIP("SeaweedFS is not installed. installer/seaweedfs.sh fetches it, where micromamba is at hand.");
    isolate_from_the_user(home_);
    data_.write("s3.json", R"({"identities": [
      {"name": "tester", "credentials": [{"accessKey": "TESTER", "secretKey": "se:cr+et%41"}], "actions": ["Read", "List"]},
      {"name": "anonymous", "actions": ["Read:open", "List:open"]}]})");
    // Objects are kept in the filer itself, as a new server waits 15 s before it makes volumes.
    Names arguments{"-logtostderr=false",
                    "-logdir=.",
                    "server",
                    "-dir=.",
                    "-ip=127.0.0.1",
                    "-ip.bind=127.0.0.1",
                    "-s3",
                    "-s3.config=s3.json",
                    "-s3.port.iceberg=0",
                    "-master.telemetry=false",
                    "-master.volumeSizeLimitMB=64",
                    "-volume.max=32",
                    "-volume.minFreeSpace=0",
                    "-master.peers=none",
                    "-filer.saveToFilerLimit=6000000",
                    "-filer.maxMB=8",
                    "-filer.localSocket=filer.sock",
                    "-s3.localSocket=s3.sock"};
    auto port = ports_.begin();
    for (const char* part : {"master", "volume", "filer", "s3"}) {
      for (const char* kind : {"", ".grpc"})
        arguments.push_back(fmt::format("-{}.port{}={}", part, kind, *port++));
    }
    server_ = std::make_unique<Child>(program.toStdString(), arguments, data_.path());
    QVERIFY(eventually([&] { return accepts_connections(s3_port()) && upload("data/large", kLarge); }, 60));
    QVERIFY(upload("open/note", "public") && upload("data/empty", ""));
    QVERIFY(upload(fmt::format("data/many/a+[0001-{}]", kMoreThanAPage), "x"));
    for (const std::string& name : kOddNames) QVERIFY(upload("data/odd ones/" + name, name));
    for (const char* name : {"cat/1.bmp", "cat/in/2.bmp", "dog/3.bmp"})
      QVERIFY(upload(std::string("data/pets/") + name, grey_bmp(1, 1, name[4])));
    qputenv("AWS_ENDPOINT_URL", fmt::format("http://127.0.0.1:{}", s3_port()).c_str());
    qputenv("AWS_ACCESS_KEY_ID", "TESTER");
    qputenv("AWS_SECRET_ACCESS_KEY", "se:cr+et%41");
  }

  void cleanupTestCase() { server_.reset(); }

  void signatures_are_really_checked() {
    QVERIFY(read_all("s3://data/large") == kLarge);
    QCOMPARE(read_all("s3://data/empty"), "");
    VERIFY_CONTAINS(error_of([] { read_all("s3://data/absent"); }), "does not exist (HTTP 404 NoSuchKey)");
    const Environment wrong{{"AWS_SECRET_ACCESS_KEY", "another"}};
    VERIFY_CONTAINS(error_of([] { read_all("s3://data/large"); }), "HTTP 403 SignatureDoesNotMatch");
    VERIFY_CONTAINS(error_of([] { list_folder("s3://data"); }), "HTTP 403 SignatureDoesNotMatch");
    const Environment anonymous{{"AWS_NO_SIGN_REQUEST", "1"}};
    VERIFY_CONTAINS(error_of([] { read_all("s3://data/large"); }), "No keys were sent");
    QCOMPARE(read_all(expand_pattern("s3://open/*", "").at(0)), "public");
  }

  void odd_keys_are_listed_and_read() {
    Names contents;
    for (const std::string& url : expand_pattern("s3://data/odd ones/a*", "")) {
      const FileStatus listed = file_status(url);
      forget_file_statuses();
      QVERIFY(file_status(url) == listed);
      forget_file_statuses();
      contents.push_back(read_all(expand_pattern(url, "").at(0)));
    }
    QCOMPARE(contents, kOddNames);
  }

  void listings_go_past_one_page() {
    const Names all = expand_pattern("s3://data/many/*", "");
    QCOMPARE(all.size(), kMoreThanAPage);
    QCOMPARE(expand_pattern(fmt::format("s3://data/many/a+{{0001..{}}}", kMoreThanAPage), ""), all);
    QCOMPARE(expand_pattern("s3://data/**/?.bmp", "").size(), 3);
    VERIFY_CONTAINS(error_of([] { read_all("s3://data/many/absent"); }), "add /*");
  }

  // The key that a page ends with, which is the token for the next, has a + in it.
  void later_versions_of_libcurl_are_signed_for_too() {
    const Project project;
    project.pipeline(
        "nodes:\n a: {type: list_files, pattern: 's3://data/many/*'}\n b: {type: skip, input: a, count: "
        "1004}\n"
        " c: {type: map, input: b, fn: 'lambda path: read_file(path)'}");
    for (const char* folder : {"/libcurl-8.14", "/libcurl"}) {
      const Environment preloaded{{"LD_PRELOAD", (fetched_ + folder + "/lib/libcurl.so.4").toStdString()}};
      const Outcome outcome = project.print();
      QCOMPARE(outcome.err, "");
      QCOMPARE(outcome.out, "{\"path\": \"x\"}\n");
    }
  }

  void faults_lose_nothing() {
    Saboteur flaky(s3_port());
    const Environment through{{"AWS_ENDPOINT_URL_S3", flaky.url()}};
    flaky.plan({refusal(503), {Fault::Cut, 70'000}, {Fault::Cut, 0}, refusal(500), {Fault::Cut, 300'000}});
    QVERIFY(read_all("s3://data/large") == kLarge);
    QCOMPARE(flaky.faults_left(), 0);
  }

  void a_pipeline_reads_a_bucket_and_its_cache_follows_it() {
    const Project project;
    project.pipeline(
        "nodes:\n a: {type: image_folder, path: 's3://data/pets'}\n b: {type: cache, input: a, path: kept}\n"
        " c: {type: map, input: b, fn: 'lambda image, label: {\"x\": label * 1000 + "
        "max(decode_image(image))}'}");
    for (int run = 0; run < 2; ++run)
      QCOMPARE(project.print().out, "{\"x\": 49}\n{\"x\": 105}\n{\"x\": 1051}\n");
    QCOMPARE(list_files_under(project.path("kept")).size(), 1);
    QVERIFY(upload("data/pets/dog/3.bmp", grey_bmp(1, 1, 7)));
    VERIFY_CONTAINS(project.print().out, "1007");
  }
};

HEADRACE_SUITE(S3ServerTest);
#include "s3_server_test.moc"
