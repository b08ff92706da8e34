#pragma once

// Numbers as spreadsheets write them.

#include <string>
#include <string_view>

namespace jobmeter {

enum class DecimalMark { kUnstated, kPoint, kComma };

// "1234.5" of "1.234,5" or "1.2345E+03". Throws std::invalid_argument where its one mark could be
// either, or where it looks rounded. What is no such number comes back as it is.
std::string plain_number(std::string_view text, DecimalMark mark);

// Whether it is written like 4.71E+11.
bool has_exponent(std::string_view text);

}  // namespace jobmeter
