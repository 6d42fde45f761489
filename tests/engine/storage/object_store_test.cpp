#include <QJsonDocument>
#include <QJsonObject>

#include "io/file.h"
#include "io/listing.h"
#include "io/location.h"
#include "io/remote/stores.h"
#include "tests/engine/storage/harness.h"

using namespace headrace;
using namespace headrace::testing;
using Fault = Saboteur::Fault;

namespace {

std::string page(const std::string& contents) {
  return "<ListBucketResult>" + contents + "</ListBucketResult>";
}

std::string object(const std::string& key) {
  return "<Contents><Key>" + key + "</Key><Size>5</Size><ETag>&quot;1&quot;</ETag></Contents>";
}

QByteArray from_base64_url(const QString& text) {
  return QByteArray::fromBase64(text.toUtf8(), QByteArray::Base64UrlEncoding);
}

}  // namespace

// What is sent to S3 and to Google's storage, and what is made of their answers, with nginx in their place.
class ObjectStoreTest : public QObject {
  Q_OBJECT

  Scratch home_;
  Nginx server_{
      "location = /token { return 200 '{\"access_token\": \"granted\", \"expires_in\": 3600}'; }"
      "location /closed/ { alias www/bucket/; if ($http_authorization != 'Bearer granted') { return 401; } "
      "}"};
  std::unique_ptr<Saboteur> store_;

  // The request for one object.
  std::string sent_for(const std::string& url) {
    const size_t before = store_->requests().size();
    const std::string error = error_of([&] { QCOMPARE(read_file(url).view(), "hello"); });
    return error + store_->requests().substr(before);
  }

 private slots:
  void initTestCase() {
    isolate_from_the_user(home_);
    server_.write("www/bucket/a b+é", "hello");
    server_.write("www/bucket/key", "hello");
    store_ = std::make_unique<Saboteur>(server_.port);
    qputenv("AWS_ENDPOINT_URL", store_->url().c_str());
    qputenv("STORAGE_EMULATOR_HOST", store_->url().c_str());
  }

  void without_keys_nothing_is_signed() {
    for (const char* url : {"s3://bucket/a b+é", "gs://bucket/a b+é"}) {
      const std::string sent = sent_for(url);
      VERIFY_CONTAINS(std::string_view{sent}, "GET /bucket/a%20b%2B%C3%A9 ");
      QCOMPARE(count_in(sent, "Authorization"), 0);
    }
    VERIFY_CONTAINS(sent_for("gs://closed/key"), "No credentials were sent");
    VERIFY_CONTAINS(sent_for("s3://id:secret@bucket/key"), "holds credentials");
  }

  void aws_keys_come_from_the_usual_places() {
    const Scratch home;
    const Environment moved{{"HOME", home.path()}};
    home.write(
        ".aws/credentials",
        "[default]\r\naws_access_key_id=FIRST\r\naws_secret_access_key = s\r\n\r\n# work\r\n"
        "[work]\r\nAWS_ACCESS_KEY_ID = SECOND\r\naws_secret_access_key = s\r\naws_session_token = a/b==\r\n");
    home.write(
        ".aws/config",
        "[profile work]\nregion = eu-west-3\nsts =\n  region = wrong\n[profile sso]\nsso_session = x\n");
    VERIFY_CONTAINS(sent_for("s3://bucket/key"), "Credential=FIRST/");
    const Environment work{{"AWS_PROFILE", "work"}};
    for (const char* part :
         {"Credential=SECOND/", "/eu-west-3/s3/", "x-amz-security-token: a/b==", ";x-amz-security-token"})
      VERIFY_CONTAINS(sent_for("s3://bucket/key"), part);
    for (const auto& [profile, error] :
         {std::pair{"wrok", "AWS_PROFILE is wrok"}, {"sso", "export-credentials"}}) {
      const Environment other{{"AWS_PROFILE", profile}};
      VERIFY_CONTAINS(sent_for("s3://bucket/key"), error);
    }
    const Environment half{{"AWS_ACCESS_KEY_ID", "THIRD"}};
    VERIFY_CONTAINS(sent_for("s3://bucket/key"), "only half");
    const Environment whole{{"AWS_SECRET_ACCESS_KEY", "s"}};
    VERIFY_CONTAINS(sent_for("s3://bucket/key"), "Credential=THIRD/");

    store_->plan({refusal(301, "x-amz-bucket-region: ap-south-1\r\n")});
    VERIFY_CONTAINS(sent_for("s3://bucket/key"), "/ap-south-1/s3/");
    const Environment anonymous{{"AWS_NO_SIGN_REQUEST", "YES"}};
    QCOMPARE(count_in(sent_for("s3://bucket/key"), "Authorization"), 0);
  }

  void aws_files_may_have_long_lines_and_nested_settings() {
    const Scratch home;
    const std::string name(60, 'p');
    const std::string token = std::string(5000, 't') + " ;#:=";
    home.write(".aws/config", "\xef\xbb\xbf[profile " + name +
                                  "1]\n  region = eu-west-3\n  services = own\n" + "[profile " + name +
                                  "2]\nregion = wrong\n[profile empty]\n" +
                                  "[services own]\ns3 =\n  endpoint_url = " + store_->url() +
                                  "\nsts =\n  endpoint_url = http://127.0.0.1:1\n");
    home.write(".aws/credentials", "[" + name + "1]\naws_access_key_id = LONG\n; aws_access_key_id = OLD\n" +
                                       "aws_secret_access_key = s\naws_session_token = " + token);
    const Environment moved{{"HOME", home.path()}, {"AWS_PROFILE", name + "1"}};
    const std::string sent = sent_for("s3://other/key");  // whose region is not remembered
    for (const std::string& part : Names{"Credential=LONG/", "/eu-west-3/s3/", token + "\r\n"})
      QCOMPARE(count_in(sent, part), 1);
    {
      const Environment unset{{"AWS_ENDPOINT_URL", ""}};
      const remote::Request request = remote::s3_request(remote::split_url("s3://bucket/key"));
      QVERIFY(request.url.starts_with("http://127.0.0.1:") &&
              !request.url.starts_with("http://127.0.0.1:1/"));
    }
    const Environment empty{{"AWS_PROFILE", "empty"}};
    VERIFY_CONTAINS(sent_for("s3://bucket/key"), "GET /bucket/key ");
  }

  void an_odd_key_is_signed_as_it_is_sent() {
    const Environment keys{{"AWS_ACCESS_KEY_ID", "ID"},
                           {"AWS_SECRET_ACCESS_KEY", "s"},
                           {"AWS_ENDPOINT_URL", "http://[::1]:9000"}};
    const remote::Request request = remote::s3_request(remote::split_url("s3://bucket/../a//b?#%+ {é}*"));
    const std::string path = "/bucket/../a//b%3F%23%25%2B%20%7B%C3%A9%7D%2A";
    QCOMPARE(request.url, "http://[::1]:9000" + path);
    QCOMPARE(remote::parse_address(request.url).value_or(remote::Url()).path, path);
    QCOMPARE(request.headers.front(), "host: [::1]:9000");
  }

  void a_listing_is_paged_retried_and_remembered() {
    const Fault first =
        refusal(200, "",
                page(object("d/a+b%2B.tar") + object("d/") +
                     "<EncodingType>url</EncodingType>"
                     "<IsTruncated>true</IsTruncated><NextContinuationToken>x/y=</NextContinuationToken>"));
    Fault cut_short = first;
    cut_short.answer.resize(first.answer.size() - 20);
    store_->plan({cut_short, first, refusal(503, "", "<Error><Code>SlowDown</Code></Error>"),
                  refusal(200, "", page(object("d/a&amp;b.tar") + object("d/a.txt")))});
    QCOMPARE(expand_pattern("gs://bucket/d/a*.tar", ""),
             (Names{"gs://bucket/d/a b+.tar", "gs://bucket/d/a&b.tar"}));
    const std::string sent = store_->requests();
    VERIFY_CONTAINS(
        store_->requests(),
        "/bucket?continuation-token=x%2Fy%3D&delimiter=%2F&encoding-type=url&list-type=2&prefix=d%2Fa ");
    QCOMPARE(file_status("gs://bucket/d/a&b.tar").size, 5);
    QCOMPARE(store_->requests(), sent);

    store_->plan({first, first});
    VERIFY_CONTAINS(error_of([] { list_folder("s3://bucket/d"); }), "gives no next page");
    store_->plan({refusal(200, "", "<html>Welcome</html>")});
    VERIFY_CONTAINS(error_of([] { list_folder("s3://bucket/d"); }), "not a bucket's listing");
  }

  void a_google_user_gets_a_token_once() {
    const Environment user{
        {"GOOGLE_APPLICATION_CREDENTIALS",
         home_.write("user.json",
                     "{\"type\": \"authorized_user\", \"client_id\": \"i\", \"client_secret\": \"s\", "
                     "\"refresh_token\": \"1+2\", \"token_uri\": \"" +
                         store_->url("token") + "\"}")}};
    VERIFY_CONTAINS(sent_for("gs://closed/key"),
                    "grant_type=refresh_token&client_id=i&client_secret=s&refresh_token=1%2B2");
    QCOMPARE(count_in(sent_for("gs://closed/key"), "POST"), 0);
    store_->plan({refusal(401)});
    QCOMPARE(count_in(sent_for("gs://closed/key"), "POST"), 1);
    store_->plan({refusal(401), refusal(400, "", "{\"error\": \"invalid_grant\"}")});
    VERIFY_CONTAINS(sent_for("gs://closed/key"), "(HTTP 400 invalid_grant). Renew");
  }

  void a_google_service_account_signs_for_its_token() {
    QCOMPARE(Child("openssl", {"genrsa", "-out", "key.pem", "2048"}, home_.path()).finish().status, 0);
    QJsonObject account{{"type", "service_account"},
                        {"client_email", "reader@example.test"},
                        {"private_key", home_.read("key.pem").c_str()},
                        {"token_uri", store_->url("token").c_str()}};
    const Environment named{{"GOOGLE_APPLICATION_CREDENTIALS",
                             home_.write("account.json", QJsonDocument(account).toJson().toStdString())}};
    const QString sent = sent_for("gs://closed/key").c_str();
    QVERIFY2(sent.startsWith("POST") && sent.contains("Bearer granted"), qPrintable(sent));
    const QStringList parts = sent.section("assertion=", 1).section("GET /", 0, 0).split('.');
    QCOMPARE(QJsonDocument::fromJson(from_base64_url(parts.at(1)))["iss"], "reader@example.test");
    home_.write("message", (parts[0] + '.' + parts[1]).toStdString());
    home_.write("signature", from_base64_url(parts.at(2)).toStdString());
    QCOMPARE(
        Child("openssl", {"dgst", "-sha256", "-prverify", "key.pem", "-signature", "signature", "message"},
              home_.path())
            .finish()
            .status,
        0);

    account["private_key"] = "secret nonsense";
    const Environment broken{{"GOOGLE_APPLICATION_CREDENTIALS",
                              home_.write("broken.json", QJsonDocument(account).toJson().toStdString())}};
    VERIFY_CONTAINS(sent_for("gs://closed/key"), "broken.json is not valid");
  }
};

HEADRACE_SUITE(ObjectStoreTest);
#include "object_store_test.moc"
