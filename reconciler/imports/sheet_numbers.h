#pragma once

// Numbers as spreadsheets write them.

#include <string>
#include <string_view>

namespace jobmeter {

enum class DecimalMark { kUnstated, kPoint, kComma };

// "1.234,5" and "1.2345E+03" give "1234.5". Throws std::invalid_argument if the number's only mark
// could be a decimal or a thousands mark, or if the number looks rounded. Other text is returned as
// it is.
std::string plain_number(std::string_view text, DecimalMark mark);

// Whether it is written like 4.71E+11.
bool has_exponent(std::string_view text);

}  // namespace jobmeter
