#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "reconciler/store/exported_views.h"

namespace jobmeter {

// Visits the rows of a view that are to be exported.
using ExportedRows = std::function<void(
    const ExportedView&, const std::function<void(const std::vector<ExportedValue>&)>&)>;

// A script for psql that replaces the site's rows, of that month or of all, in one transaction.
// Rows are written as they are read.
void write_postgresql_script(std::ostream& out, const ExportedRows& rows, const std::string& site,
                             const std::optional<std::string>& month);

}  // namespace jobmeter
