#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace::cli {

// Writes to standard output. Throws Error if that fails, as on a full disk.
void write_output(std::string_view text);
int64_t lines_written();

// Writes to standard error, above the status line, with credentials hidden. Thread-safe.
void log_line(std::string_view line);

// The status line is one line on a terminal that is redrawn in place. Empty text removes it.
bool has_status_line();
void show_status(std::string_view text);

// Escapes control characters, so that a file's name cannot send commands to the terminal.
std::string printable(std::string_view text);

// Columns two spaces apart. The first `left_aligned` are text, the rest figures.
std::string format_table(const std::vector<std::vector<std::string>>& rows, size_t left_aligned);

}  // namespace headrace::cli
