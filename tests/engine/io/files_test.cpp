#include <archive.h>
#include <archive_entry.h>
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

// One file through a filter, or with no filter a zip of them all.
std::string packed(const char* filter, const std::vector<std::pair<std::string, std::string>>& files) {
  std::string out(1 << 20, '\0');
  size_t size = 0;
  archive* writer = archive_write_new();
  archive_write_set_format_by_name(writer, filter != nullptr ? "raw" : "zip");
  if (filter != nullptr) archive_write_add_filter_by_name(writer, filter);
  archive_write_set_bytes_in_last_block(writer, 1);
  archive_write_open_memory(writer, out.data(), out.size(), &size);
  for (const auto& [name, text] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, name.ends_with('/') ? AE_IFDIR : AE_IFREG);
    archive_write_header(writer, entry);
    archive_write_data(writer, text.data(), text.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return out.substr(0, size);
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

  void other_wrappings_are_known_by_their_content() {
    const Scratch scratch;
    std::string text;
    for (int line = 0; line < 30'000; ++line) text += std::to_string(line * line) + '\n';
    const std::string zip =
        packed(nullptr, {{"d/", ""}, {"__MACOSX/d/._a.csv", "x"}, {"d/a.csv", text}, {"d/.DS_Store", "y"}});
    const std::string skippable("\x50\x2a\x4d\x18\x04\0\0\0size", 12);
    for (const std::string& file : {packed("bzip2", {{"a", text}}), packed("xz", {{"a", text}}), zip,
                                    skippable + zstd(text), gzip(text) + std::string(200'000, '\0')}) {
      QVERIFY(read_all(scratch.write("data", file), 70'001) == text);
      VERIFY_CONTAINS(error_of([&] { read_all(scratch.write("cut", file.substr(0, 9000)), 70'001); }), "cut");
    }
    const std::string half = packed("bzip2", {{"a", "one\n"}});
    QCOMPARE(read_all(scratch.write("two streams", half + half), 3), "one\none\n");
    QCOMPARE(read_all(scratch.write("nothing", packed("xz", {{"a", ""}})), 3), "");
    // An empty frame that asks for a window of 256 MiB, which is twice what zstd allows unasked.
    QCOMPARE(read_all(scratch.write("long", std::string("\x28\xb5\x2f\xfd\0\x90\x01\0\0", 9) + zstd("a")), 3),
             "a");
  }

  void what_only_stands_in_for_the_data_is_named() {
    const Scratch scratch;
    const auto error = [&](const std::string& name, const std::string& text) {
      return error_of([&] { read_all(scratch.write(name, text), 100); });
    };
    VERIFY_CONTAINS(error("a.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"),
                    "LFS");
    VERIFY_CONTAINS(error("a.csv", "\n<!DOCTYPE html><title>Quota exceeded</title>"), "web page");
    VERIFY_CONTAINS(error("a.txt", "<html><title>Sign in</title>"), "sign-in");
    VERIFY_CONTAINS(error("a.zip", packed(nullptr, {{"a.csv", "1"}, {"b.csv", "2"}})), "a.csv and b.csv");
    VERIFY_CONTAINS(error("a.xlsx", packed(nullptr, {{"[Content_Types].xml", "1"}})), "Excel");
    for (const char* name : {"page.html", "page.txt"})
      QCOMPARE(read_all(scratch.write(name, "<html>"), 9), "<html>");
  }

  void one_of_a_globs_extensions_is_enough() {
    const Scratch scratch;
    for (const char* name : {"a/1.png", "b/2.jpg", "c/3.txt"}) scratch.write(name, "");
    QCOMPARE(expand_pattern("{a,b}/*.{png,jpg}", scratch.path()), (Names{"a/1.png", "b/2.jpg"}));
    for (const char* pattern : {"{a,c}/*.{png,jpg}", "a/1.{png,jpg}", "a/{1,2}*.png"})
      QVERIFY2(!error_of([&] { expand_pattern(pattern, scratch.path()); }).empty(), pattern);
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
