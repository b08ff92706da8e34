#pragma once

// Brings what an older reader or derivation stored up to this one.

#include <filesystem>
#include <optional>
#include <string>

#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/database.h"

namespace jobmeter {

// Opens a database as its constructor does. If its contents are an older version's, and it can be
// written, files that are still there are read again and every figure is derived again. For a
// writer, any work that was left pending is done too.
Database open_up_to_date(const std::filesystem::path& path, Database::Access access,
                         const Schedulers& schedulers, const std::optional<std::string>& zone);

}  // namespace jobmeter
