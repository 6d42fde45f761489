#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>
#include <zstd.h>

#include <random>

#include "io/file.h"
#include "io/listing.h"
#include "io/reader.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

using namespace headrace;
using testing::error_of;
using testing::Scratch;
using Names = std::vector<std::string>;

namespace {

std::string gzip(const std::string& text) {
  std::string packed(text.size() * 2 + 1000, '\0');
  const auto stream = std::make_unique<isal_zstream>();
  isal_deflate_stateless_init(stream.get());
  stream->gzip_flag = IGZIP_GZIP;
  stream->end_of_stream = 1;
  stream->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  stream->avail_in = text.size();
  stream->next_out = reinterpret_cast<uint8_t*>(packed.data());
  stream->avail_out = packed.size();
  isal_deflate_stateless(stream.get());
  return packed.substr(0, stream->total_out);
}

std::string zstd(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  return packed.substr(0, ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1));
}

std::string read_all(const std::string& path, size_t step) {
  const auto reader = open_reader(path);
  std::string text;
  std::string piece(step, '\0');
  while (const size_t got = reader->read(std::as_writable_bytes(std::span(piece))))
    text.append(piece, 0, got);
  return text;
}

std::string noise(size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::string text(size, '\0');
  for (char& letter : text) letter = static_cast<char>('a' + random() % 20);
  return text;
}

}  // namespace

class FilesTest : public QObject {
  Q_OBJECT

 private slots:
  void compressed_files_read_as_plain_ones() {
    const Scratch scratch;
    for (unsigned seed = 0; seed < 20; ++seed) {
      const std::string first = noise(seed * 9001, seed);
      const std::string second = noise(seed * 7, seed + 1);
      for (const auto pack : {gzip, zstd}) {
        const std::string path = scratch.write("data", pack(first) + pack("") + pack(second));
        QVERIFY(read_all(path, 1 + seed * 997) == first + second);
      }
    }
  }

  void a_gzip_header_with_every_part_may_lie_across_two_reads() {
    using namespace std::string_literals;
    const Scratch scratch;
    const std::string body = gzip("tail").substr(10);
    const std::string full = "\x1f\x8b\x08\x1e\0\0\0\0\0\0\2\0xyname\0note\0"s;
    const uint32_t sum = crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(full.data()), full.size());
    const std::string second = full + static_cast<char>(sum) + static_cast<char>(sum >> 8) + body;
    for (size_t before = 0; before < second.size(); ++before) {
      std::string both = "\x1f\x8b\x08\x08\0\0\0\0\0\0"s;
      both.resize(65535 - before - body.size(), 'n');
      both.append(1, '\0').append(body).append(second);
      QCOMPARE(read_all(scratch.write("data", both), 100), "tailtail");
    }
  }

  void a_cut_or_altered_file_is_refused() {
    const Scratch scratch;
    for (const auto pack : {gzip, zstd}) {
      const std::string whole = pack(noise(300, 1));
      for (size_t size = 4; size < whole.size(); ++size) {
        VERIFY_CONTAINS(error_of([&] { read_all(scratch.write("cut", whole.substr(0, size)), 64); }),
                        "cut is damaged");
      }
    }
    std::string altered = gzip("some text");
    altered[altered.size() - 6] ^= 1;
    VERIFY_CONTAINS(error_of([&] { read_all(scratch.write("altered", altered), 64); }), "checksum");
  }

  // ISA-L hands back more input than it was given.
  void damage_just_after_a_gzip_header_is_refused() {
    const Scratch scratch;
    const std::string file =
        QByteArray::fromHex("1f8b08890000000000000012000900090000272000002720").toStdString();
    VERIFY_CONTAINS(error_of([&] { read_all(scratch.write("data", file + std::string(40, '\xb4')), 64); }),
                    "is damaged");
  }

  void all_before_the_damage_is_delivered() {
    const Scratch scratch;
    const std::string text = noise(5000, 2);
    std::string packed = gzip(text);
    packed[packed.size() - 6] ^= 1;
    const auto reader = open_reader(scratch.write("altered", packed));
    std::vector<std::byte> buffer(9000);
    QCOMPARE(reader->read(buffer), text.size());
    VERIFY_CONTAINS(error_of([&] { reader->read(buffer); }), "checksum");
  }

  void what_is_not_a_file_is_named() {
    const Scratch scratch;
    mkfifo(scratch.path("pipe").c_str(), 0600);
    VERIFY_CONTAINS(error_of([&] { read_file(scratch.path("pipe").string()); }), "not a regular file");
    VERIFY_CONTAINS(error_of([&] { read_file(scratch.path().string()); }), "a folder");
    VERIFY_CONTAINS(error_of([&] { read_file(scratch.path("gone").string()); }), "gone: No such file");
  }

  void saving_keeps_links_and_permissions_and_leaves_no_draft() {
    namespace fs = std::filesystem;
    const Scratch scratch;
    fs::permissions(scratch.write("real", "old"), fs::perms::owner_read | fs::perms::owner_write);
    fs::create_symlink("real", scratch.path("link"));
    write_file_atomically(scratch.path("link"), "new");
    QCOMPARE(scratch.read("real"), "new");
    QCOMPARE(fs::status(scratch.path("real")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    QCOMPARE(list_folder(scratch.path()).files, (Names{"link", "real"}));
    VERIFY_CONTAINS(error_of([] { write_file_atomically("/dev/full", "text"); }), "No space left");
  }

  void patterns_expand_in_order() {
    const Scratch scratch;
    for (const char* name :
         {"b.txt", "a.txt", ".hidden.txt", "s-08", "s-09", "s-10", "scans [2024]/x.txt", "deep/er/y.txt"})
      scratch.write(name);
    std::filesystem::create_directory_symlink("..", scratch.path("deep/loop"));
    const auto expand = [&](const std::string& pattern) { return expand_pattern(pattern, scratch.path()); };
    QCOMPARE(expand("*.txt"), (Names{"a.txt", "b.txt"}));
    QCOMPARE(expand("s-{08..10}"), (Names{"s-08", "s-09", "s-10"}));
    QCOMPARE(expand("{b,a}.txt"), (Names{"b.txt", "a.txt"}));
    QCOMPARE(expand("scans [2024]/*"), Names{"scans [2024]/x.txt"});
    QCOMPARE(expand("**/*.txt"), (Names{"a.txt", "b.txt", "deep/er/y.txt", "scans [2024]/x.txt"}));
    QCOMPARE(expand(scratch.path("a.*")), Names{scratch.path("a.txt")});

    VERIFY_CONTAINS(error_of([&] { expand("s-{08..11}"); }), "s-11 does not exist");
    VERIFY_CONTAINS(error_of([&] { expand("*.png"); }), "no file matches");
    VERIFY_CONTAINS(error_of([&] { expand("deep"); }), "write deep/*");
    VERIFY_CONTAINS(error_of([&] { expand("{0..9999}{0..9999}"); }), "too many files");
  }
};

HEADRACE_SUITE(FilesTest);
#include "files_test.moc"
