#pragma once

#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

namespace headrace::testing {

// "id=1 tags=[2](a b)", or a failure's message after "!".
std::string show(const Chunk& chunk, int64_t element);

// What one source makes of one file, which is called `data`.
struct Reading {
  Reading(const std::string& type, std::string_view contents, const std::string& parameters = {});

  std::string rows;       // each shown, with " | " between
  std::string signature;  // of the first
  std::string error;
  std::string log;
  int64_t skipped = 0;
};

std::string shown_rows(const Trial& trial);
std::string as_utf16(const char* utf8, bool big_endian, bool with_mark);

}  // namespace headrace::testing

#define COMPARE_TEXT(actual, expected) \
  QCOMPARE(QByteArray::fromStdString(actual), QByteArray::fromStdString(expected))
