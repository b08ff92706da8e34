#pragma once

#include <string>
#include <string_view>

namespace jobmeter {

// `bytes` as UTF-8, with U+FFFD for each sequence that is not.
std::string valid_utf8(std::string_view bytes);

// `bytes` as one line that a terminal shows and does not obey: control characters are spelled out.
std::string printable(std::string_view bytes);

std::string_view without_byte_order_mark(std::string_view bytes);

}  // namespace jobmeter
