#pragma once

#include <iosfwd>
#include <string_view>

#include "reconciler/answers/invoices.h"

namespace jobmeter {

// `format` is table, csv, json or html.
void write_statement(std::ostream& out, std::string_view format, const Statement& statement,
                     const Policy& policy);

}  // namespace jobmeter
