#pragma once

// Text that people type or paste into config files and sheets.

#include <optional>
#include <string>
#include <string_view>

namespace jobmeter {

// Trims spaces, including the no-break and zero-width ones of pasted text.
std::string_view without_outer_spaces(std::string_view text);

// With a plain space for each no-break one, and without the zero-width ones.
std::string with_plain_spaces(std::string_view text);

// With "\n" for each "\r\n" or "\r".
std::string with_plain_line_ends(std::string_view text);

// True for yes, y, true, on or 1, and false for no, n, false, off or 0, in any case.
std::optional<bool> parse_yes_no(std::string_view word);

// What follows the '=' of a setting, without its spaces, its quotes and any " ; comment".
std::string_view setting_value(std::string_view text);

}  // namespace jobmeter
