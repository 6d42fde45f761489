#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace::cli {

// Throws Error if it cannot be written, as on a full disk.
void write_output(std::string_view text);
int64_t lines_written();

// To standard error, above the status line. Thread-safe.
void log_line(std::string_view line);

// One line on a terminal that is drawn over and over; empty text removes it.
bool has_status_line();
void show_status(std::string_view text);

// With control characters spelt out, so that a file's name cannot drive the terminal.
std::string printable(std::string_view text);

// Columns two spaces apart. The first `left_aligned` are text, the rest figures.
std::string format_table(const std::vector<std::vector<std::string>>& rows, size_t left_aligned);

}  // namespace headrace::cli
