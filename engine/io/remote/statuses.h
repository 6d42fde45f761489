#pragma once

#include "io/location.h"

// What servers have said of their files since the last check.
namespace headrace::remote {

std::optional<FileStatus> remembered_status(std::string_view path, bool only_if_listed = false);
void remember_status(std::string_view path, const FileStatus& status, bool is_listed = true);
// For lately_opened_files().
void note_opened(std::string_view path, const FileStatus& status);
void forget_statuses();

}  // namespace headrace::remote
