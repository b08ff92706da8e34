#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "reconciler/store/database.h"

namespace jobmeter {

// A script for psql that replaces the site's rows, of that month or of all, in one transaction.
// Rows are written as they are read.
void write_postgresql_script(std::ostream& out, const Database& database, const std::string& site,
                             const std::optional<std::string>& month);

}  // namespace jobmeter
