#pragma once

#include <iosfwd>
#include <string_view>

#include "reconciler/answers/invoices.h"
#include "reconciler/output/report_table.h"

namespace jobmeter {

// A row for each invoice.
ReportTable statement_table(const Statement& statement, const Currency& currency);

// `format` is table, csv, json or html.
void write_statement(std::ostream& out, std::string_view format, const Statement& statement,
                     const Policy& policy);

}  // namespace jobmeter
