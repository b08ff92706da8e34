#pragma once

// Nodes write their records in one form: the fields in a fixed order, no blanks, and hardly ever an
// escape. Reading that form in one pass nearly halves the time of a first load, against parsing it
// as any JSON.

#include <string_view>

#include "schema/node_record.h"

namespace jobmeter {

// Fills an empty `record` if `line` is as to_json_line() writes it. It may return false for a few
// such lines, and leave `record` half written. If it returns true, parsing the line as JSON gives
// the same fields.
bool read_written_record(std::string_view line, NodeRecord& record);

}  // namespace jobmeter
