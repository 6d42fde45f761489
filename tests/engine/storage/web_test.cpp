#include <random>

#include "io/access_observer.h"
#include "io/file.h"
#include "io/listing.h"
#include "io/random_access.h"
#include "io/reader.h"
#include "io/remote/transfer.h"
#include "nodes/catalogue.h"
#include "runtime/scheduling/control.h"
#include "tests/engine/storage/harness.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;
using Fault = Saboteur::Fault;

namespace {

const std::string kLarge = random_bytes(14'000'000, 1);

std::string read_part(const RandomAccessFile& file, int64_t offset, size_t size) {
  std::string part(size, '\0');
  part.resize(file.read_at(offset, std::as_writable_bytes(std::span(part))));
  return part;
}

std::string with_user(std::string url, const std::string& user) {
  return url.insert(url.find("://") + 3, user + '@');
}

std::string images_at(const std::string& path) {
  return "nodes:\n a: {type: image_folder, path: '" + path +
         "'}\n b: {type: map, input: a, fn: 'lambda image, label: {\"x\": decode_image(image), \"y\": "
         "label}'}";
}

}  // namespace

class WebTest : public QObject {
  Q_OBJECT

  Scratch home_;
  Nginx server_{
      "location /whole/ { alias www/; max_ranges 0; }"
      "location /private/ { alias www/; auth_basic closed; auth_basic_user_file users; }"
      "location /signed/ { alias www/; if ($arg_sig !~ ^sesame) { return 403; } }"
      "location /unsized/ { alias www/; ssi on; ssi_types *; }"
      "location = /moved { return 302 /large; }"};

 private slots:
  void initTestCase() {
    isolate_from_the_user(home_);
    server_.write("users", "ann:{PLAIN}open/sesame\n");
    server_.write("www/large", kLarge);
    server_.write("www/small", "a few bytes");
    server_.write("www/empty");
    char level = 0;
    for (const char* name : {"cat/a.bmp", "cat/deep/b.bmp", "cat/z.bmp", "cat-2/c.bmp",
                             "dog & co/100% #1?.bmp", "é [1]/d.bmp", "cat/.hidden.bmp"})
      server_.write(std::string("www/pets/") + name, grey_bmp(1, 1, ++level));
  }

  void every_way_of_reading_gives_the_bytes() {
    for (const char* place : {"", "whole/", "unsized/"}) {
      for (const auto& [name, contents] :
           {std::pair<std::string, std::string>{"large", kLarge}, {"small", "a few bytes"}, {"empty", ""}}) {
        const std::string url = server_.url(place + name);
        QVERIFY2(read_file(url).view() == contents, url.c_str());
        QCOMPARE(file_status(url).size, std::ssize(contents));
        const auto file = open_random_access(url);
        QCOMPARE(file->size(), std::ssize(contents));
        for (const size_t offset : {0, 3, 11, 1 << 20, 13'999'999, 19'000'000}) {
          const std::string rest = contents.substr(std::min(offset, contents.size()));
          QVERIFY2(read_all(url, offset) == rest, url.c_str());
          for (const size_t size : {7, 30'000, 300'000})
            QVERIFY2(read_part(*file, offset, size) == rest.substr(0, size), url.c_str());
        }
      }
    }
    QVERIFY(read_all(server_.url("moved")) == kLarge);
    VERIFY_CONTAINS(error_of([&] { read_file_up_to(server_.url("large"), 1000); }), "too large");
    VERIFY_CONTAINS(error_of([&] { read_all(server_.url("absent")); }),
                    "absent: it does not exist (HTTP 404).");
  }

  void compressed_files_are_read_from_an_offset() {
    server_.write("www/packed", kLarge.substr(0, 3'000'000));
    QCOMPARE(Child("gzip", {"-1", "www/packed"}, server_.path()).finish().status, 0);
    for (const std::string& path : {server_.url("packed.gz"), server_.path("www/packed.gz").string()}) {
      QVERIFY(open_reader(path)->compressed());
      QVERIFY(!open_reader(path, {.compression = Compression::None})->compressed());
      QVERIFY(read_all(path, 2'000'000) == kLarge.substr(2'000'000, 1'000'000));
    }
  }

  void connections_are_used_again() {
    const Nginx server;
    server.write("www/file", "x");
    for (int time = 0; time < 20; ++time)
      QCOMPARE(time % 2 ? read_all(server.url("file")) : read_file(server.url("file")).view(), "x");
    QVERIFY(eventually([&] { return count_in(server.log(), "\n") == 20; }));
    QCOMPARE(count_in(server.log(), server.log().substr(0, server.log().find('\n'))), 20);
  }

  void a_shard_of_some_megabytes_is_one_round_trip() {
    server_.write("www/shard", kLarge.substr(0, 5'000'000));
    Saboteur watched(server_.port);
    QVERIFY(read_all(watched.url("shard")) == kLarge.substr(0, 5'000'000));
    QCOMPARE(count_in(watched.requests(), "GET "), 1);
  }

  void a_local_file_that_is_cut_underneath_is_an_error() {
    const std::string path = home_.write("cut", kLarge.substr(0, 1000));
    const auto reader = open_reader(path);
    const auto file = open_random_access(path);
    std::filesystem::resize_file(path, 500);
    VERIFY_CONTAINS(error_of([&] { reader->discard(kEndless); }), "cut changed while it was being read");
    VERIFY_CONTAINS(error_of([&] { read_part(*file, 600, 10); }), "changed while");
  }

  void small_reads_share_requests() {
    Saboteur watched(server_.port);
    const auto file = open_random_access(watched.url("large"));
    for (const int64_t offset : {0, 13'999'992, 13'990'000, 100, 3'000'000, 3'000'008})
      QVERIFY(read_part(*file, offset, 8) == kLarge.substr(offset, 8));
    QCOMPARE(count_in(watched.requests(), "GET "), 3);
  }

  void faults_at_any_place_lose_nothing() {
    const Environment impatient{{"HEADRACE_NETWORK_TIMEOUT", "0.3"}};
    std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
    Saboteur flaky(server_.port);
    for (int round = 0; round < 6; ++round) {
      flaky.plan({{Fault::Cut, 400 + random() % 900'000},
                  refusal(round % 2 ? 503 : 429),
                  {Fault::Cut, random() % 200},
                  {round % 3 ? Fault::Cut : Fault::Stall, 400 + random() % 50'000}});
      const std::string url = flaky.url(round < 3 ? "large" : "whole/large");
      const std::string got = round % 3 == 0   ? read_all(url)
                              : round % 3 == 1 ? std::string(read_file(url).view())
                                               : read_part(*open_random_access(url), 0, kLarge.size());
      QVERIFY2(got == kLarge, qPrintable(QString::number(round)));
      QVERIFY(flaky.faults_left() == 0 || round == 2);  // whose first fault lies past the end of a probe
    }
  }

  void a_broken_body_carries_on_from_where_it_was() {
    Saboteur flaky(server_.port);
    flaky.plan({{Fault::Cut, 5'000'000}});
    QVERIFY(read_file(flaky.url("large")).view() == kLarge);
    VERIFY_CONTAINS(flaky.requests(), "Range: bytes=4999");
  }

  void lasting_faults_end_in_a_message() {
    const Environment few{{"HEADRACE_NETWORK_RETRIES", "2"}};
    Saboteur down(server_.port);
    down.plan({refusal(503), refusal(503), refusal(503), refusal(503)});
    VERIFY_CONTAINS(error_of([&] { read_all(down.url("small")); }),
                    "small: the server answered HTTP 503, after 3 tries.");
    down.plan({refusal(206, "Content-Range: bytes 5-10/11\r\n", " bytes")});
    VERIFY_CONTAINS(error_of([&] { read_all(down.url("small")); }),
                    "did not send the part that was asked for");
    down.plan({refusal(403, "", "<Error><Code>RequestTimeTooSkewed</Code></Error>")});
    VERIFY_CONTAINS(error_of([&] { read_all(down.url("small")); }), "clock");
    down.plan({{Fault::Cut, 5000}});
    VERIFY_CONTAINS(error_of([&] { read_all(down.url("unsized/large")); }), "it broke off");
    VERIFY_CONTAINS(error_of([&] { read_all("ftp://127.0.0.1/a"); }), "hf:// or webhdfs://");
  }

  void retry_after_may_be_a_date() {
    Saboteur busy(server_.port);
    busy.plan({refusal(503, "Retry-After: Fri, 01 Jan 2100 00:00:00 GMT\r\n")});
    remote::Connections connections(busy.url());
    remote::Transfer transfer(connections, {.url = busy.url("small")}, "", 0);
    transfer.peek();
    QVERIFY(transfer.retry_after_seconds() >= 3600);
  }

  void a_file_that_changes_underneath_is_an_error() {
    const std::string path = server_.write("www/changing", kLarge);
    const auto reader = open_reader(server_.url("changing"));
    const auto file = open_random_access(server_.url("changing"));
    std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) + std::chrono::seconds(5));
    VERIFY_CONTAINS(error_of([&] { read_part(*file, 100'000, 10); }),
                    "changing changed while it was being read");
    VERIFY_CONTAINS(error_of([&] { reader->discard(kEndless); }), "changed while");
    server_.write("www/changing", "shorter");
    VERIFY_CONTAINS(error_of([&] { read_part(*file, 200'000, 10); }), "changed while");
  }

  void waiting_can_be_cancelled() {
    Saboteur slow(server_.port);
    for (const Fault& fault :
         {Fault{Fault::Stall, 0}, Fault{Fault::Stall, 5000}, refusal(503, "Retry-After: 60\r\n")}) {
      const Environment patient{{"HEADRACE_NETWORK_TIMEOUT", "3600"}};
      slow.plan({fault});
      std::stop_source stop;
      StopControl control(stop.get_token());
      const WorkScope scope({&control});
      const std::jthread canceller([&] {
        eventually([&] { return slow.faults_left() == 0; });
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        stop.request_stop();
      });
      QVERIFY_THROWS_EXCEPTION(Cancelled, read_all(slow.url("large")));
    }
  }

  void certificates_are_checked() {
    const Scratch keys;
    QCOMPARE(
        Child("openssl",
              {"req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout",
               "key", "-out", "cert", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"},
              keys.path())
            .finish()
            .status,
        0);
    const int port = free_ports(1)[0];
    const Nginx secure(fmt::format("listen 127.0.0.1:{} ssl; ssl_certificate {}; ssl_certificate_key {};",
                                   port, keys.path("cert").string(), keys.path("key").string()));
    secure.write("www/large", kLarge);
    const std::string url = fmt::format("https://127.0.0.1:{}/large", port);
    VERIFY_CONTAINS(error_of([&] { read_all(url); }), "certificate is not trusted");
    const Environment trust{{"CURL_CA_BUNDLE", keys.path("cert")}};
    QVERIFY(read_all(url) == kLarge);
  }

  void patterns_match_as_they_do_on_disk() {
    for (const char* pattern : {"pets/**", "pets/*/*.bmp", "pets/**/[a-c].bmp", "pets/{cat/z,cat-2/c}.bmp",
                                "pets/é [1]/*", "pets/cat*/**/*.bmp"}) {
      Names local;
      Names remote;
      for (const std::string& name : expand_pattern(pattern, server_.path("www")))
        local.push_back(server_.read("www/" + name));
      // As an interleave does, which takes each name for a pattern again.
      for (const std::string& url : expand_pattern(server_.url(pattern), ""))
        remote.push_back(read_all(expand_pattern(url, "").at(0)));
      QVERIFY2(local == remote, pattern);
    }
    VERIFY_CONTAINS(error_of([&] { expand_pattern(server_.url("pets/*.png"), ""); }), "no file matches");
    for (const char* folder : {"pets/", "pets"})
      VERIFY_CONTAINS(error_of([&] { read_all(expand_pattern(server_.url(folder), "").at(0)); }),
                      "is a folder");
    const Project project;
    project.pipeline("nodes:\n a: {type: list_files, pattern: '" + server_.url("{small,gone}") + "'}");
    const Outcome check = project.headrace({"check", "p.yaml"});
    QCOMPARE(check.status, 1);
    VERIFY_CONTAINS(check.err, "/gone does not exist");
  }

  void an_image_folder_reads_as_it_does_on_disk() {
    const Project project;
    project.pipeline(images_at(server_.path("www/pets")));
    const Outcome local = project.print();
    QCOMPARE(count_in(local.out, "\n"), 6);
    for (const std::string& url : {server_.url("pets"), server_.url("signed/pets/?sig=sesame"),
                                   with_user(server_.url("private/pets"), "ann:open/sesame")}) {
      project.pipeline(images_at(url));
      const Outcome remote = project.print();
      QCOMPARE(remote.err + remote.out, local.out);
    }
  }

  void credentials_stay_out_of_all_that_is_written() {
    for (const std::string& url : {server_.url("signed/{small,empty}?sig=sesame"),
                                   with_user(server_.url("private/{small,empty}"), "ann:open%2Fsesame")}) {
      const Project project;
      project.pipeline(
          "variables: {url: '" + url +
          "'}\nnodes:\n a: {type: list_files, pattern: '${url}'}\n"
          " b: {type: text_lines, path: '${item.path}'}\n c: {type: interleave, input: a, each: b}\n"
          " d: {type: cache, input: c, path: kept}\n e: {type: map, input: d, fn: 'lambda x: to_number(x)'}");
      std::string written;
      for (const Names& command :
           {Names{"run", "p.yaml", "--node", "d", "--trace", "trace", "--report", "report"},
            {"run", "p.yaml", "--node", "a", "--save", "saved", "--limit", "1", "--checkpoint", "checkpoint"},
            {"print", "p.yaml"},
            {"explain", "p.yaml", "--json"},
            {"cache", "list", "kept"},
            {"check", "p.yaml", "--set",
             "a.pattern=" + with_user(server_.url("private/small?sig=sesame"), "ann:sesame")}}) {
        const Outcome outcome = project.headrace(command);
        written += outcome.out + outcome.err;
      }
      for (const std::string& file : list_files_under(project.path()))
        written += file == "p.yaml" ? "" : project.read(file);
      VERIFY_CONTAINS(std::string_view{written}, "a few bytes");
      VERIFY_CONTAINS(std::string_view{written}, "/small: the server refused (HTTP 401)");
      VERIFY_CONTAINS(project.read("trace"), "\"open\"");
      QVERIFY(!project.read("checkpoint").empty());
      QCOMPARE(count_in(written, "sesame"), 0);
    }
  }

  void credentials_stay_out_of_graphs_and_of_messages_about_mistakes() {
    const std::string url = with_user(server_.url("absent?sig=sesame"), "ann:sesame");
    const Project project;
    project.pipeline("variables: {url: '" + url +
                     "'}\nnodes:\n a: {type: range, stop: 1}\n"
                     " b: {type: map, input: a, fn: 'lambda x: read_file(url)'}");
    for (const Names& command : {Names{"explain", "p.yaml"},
                                 {"explain", "p.yaml", "--json"},
                                 {"explain", "p.yaml", "--dot"},
                                 {"check", url},
                                 {"check", "p.yaml", "--set", url},
                                 {"print", "p.yaml", "--resume", url}}) {
      const Outcome outcome = project.headrace(command);
      const std::string written = outcome.out + outcome.err;
      QVERIFY2(count_in(written, "hidden-") > 0 && count_in(written, "sesame") == 0, written.c_str());
    }
  }

  void hidden_names_tell_files_apart_and_outlast_a_signature() {
    const auto name = [](const char* url) { return without_credentials(url); };
    QVERIFY(name("http://h/get?id=1") != name("http://h/get?id=2"));
    QCOMPARE(name("http://h/a?X-Amz-Date=1&X-Amz-Signature=x"),
             name("http://h/a?X-Amz-Date=2&X-Amz-Signature=y"));
    QCOMPARE(name("http://ann:old@h/a"), name("http://ann:n?w@h/a"));
    QCOMPARE(name("see s3://bucket/a?.tar and http://h:80/b@c"),
             "see s3://bucket/a?.tar and http://h:80/b@c");
    QCOMPARE(count_in(name("[http://ann:secret@h/a, 'https://h/b?key=secret']"), "secret"), 0);
  }

  void links_of_an_index_page_are_resolved_as_a_browser_would() {
    std::string page;
    for (const char* link : {"a b", "./b%23", "../d/c", "/d/é&amp;", "sub/", "sub/deep", "../other", "?C=N",
                             "e#top", "javascript:back()", "//127.0.0.1:1/d/elsewhere", "./"})
      page += fmt::format("<a href=\"{}\">x</a>", link);
    Saboteur index(server_.port);
    index.plan({refusal(200, "", page)});
    const FolderContents contents = list_folder(index.url("d"));
    QCOMPARE(contents.files, (Names{"a b", "b#", "c", "é&"}));
    QCOMPARE(contents.folders, Names{"sub"});
  }

  void nothing_is_asked_of_the_network_without_consent() {
    Saboteur watched(server_.port);
    const std::string url = watched.url("small");
    for (const std::string& nodes :
         {" a: {type: list_files, pattern: '" + url + "'}", " a: {type: image_folder, path: '" + url + "'}",
          " a: {type: idx, path: '" + url + "'}",
          " a: {type: range, stop: 1}\nvariables: {v: {file: '" + url + "'}}",
          " a: {type: range, stop: 1}\n b: {type: map, input: a, fn: 'lambda x: read_file(\"" + url +
              "\")'}"}) {
      const Trial trial(nodes);
      QVERIFY2(needs_network({.code = trial.code}), (nodes + trial.error).c_str());
    }
    QCOMPARE(watched.requests(), "");
  }

  void a_remote_branch_is_checked_once_the_network_is_allowed() {
    server_.write("www/part.csv", "x\n1\n");
    Saboteur watched(server_.port);
    const Document document = Document::parse(
        "headrace: 1\nnodes:\n a: {type: values, fields: {path: ['" + watched.url("part.csv") +
        "']}}\n b: {type: csv, path: '${item.path}'}\n c: {type: interleave, input: a, each: b}\n");
    const CheckedPipeline offline = check_document(document, builtin_catalogue());
    QVERIFY(offline.runnable() && needs_network(offline.problems.at(0)));
    QCOMPARE(watched.requests(), "");
    const SignaturePtr signature =
        check_document(document, builtin_catalogue(), {.network = true}).find("c")->facts.signature;
    QCOMPARE(signature ? to_string(*signature) : "", "x: int64");
  }

  void a_disk_cache_follows_remote_files() {
    const Project project;
    const auto reading = [&](const std::string& name) {
      project.pipeline("nodes:\n a: {type: values, fields: {url: ['" + server_.url(name) +
                       "']}}\n"
                       " b: {type: map, input: a, fn: \"def f(url):\\n print('made')\\n return "
                       "read_file(url)\"}\n c: {type: cache, input: b, path: kept}");
      return project.print();
    };
    VERIFY_CONTAINS(reading("notes").err, "does not exist");
    server_.write("www/notes", "first");
    QCOMPARE(reading("notes").err, "made\n");
    QCOMPARE(reading("notes").err, "");
    server_.write("www/notes", "second");
    VERIFY_CONTAINS(reading("notes").out, "second");
    reading("signed/notes?sig=sesame");
    VERIFY_CONTAINS(reading("signed/notes?sig=sesame").err, "may be stale, so it is being made again");
    VERIFY_CONTAINS(reading("unsized/notes").err, "gives no ETag or date");
  }
};

HEADRACE_SUITE(WebTest);
#include "web_test.moc"
