#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "core/data/chunk.h"
#include "profile/report.h"

namespace headrace::cli {

// Writes to standard output. Throws Error if that fails, as on a full disk.
void write_output(std::string_view text);
int64_t lines_written();

// Writes to standard error, above the status line, with credentials hidden. Thread-safe.
void log_line(std::string_view line);

// The status line is one line on a terminal that is redrawn in place. Empty text removes it.
bool has_status_line();
void show_status(std::string_view text);
// Keeps the status line up to date, for as long as the result lives.
std::jthread showing_status(std::function<std::string()> line);

// Escapes control characters, so that a file's name cannot send commands to the terminal.
std::string printable(std::string_view text);

// Columns two spaces apart. The first `left_aligned` are text, the rest figures.
std::string format_table(const std::vector<std::vector<std::string>>& rows, size_t left_aligned);

// The token is stopped by Ctrl-C or SIGTERM; a second signal ends the process at once. Call it before
// starting any thread.
std::stop_token watch_for_interrupts();

// One line of JSON for each element, to standard output.
void print_elements(const Chunk& chunk);

// The progress bar's line.
std::string format_progress(const Report& report);

// The table by node, the totals and the verdict.
std::string format_summary(const Report& report);

}  // namespace headrace::cli
