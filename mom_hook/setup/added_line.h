#pragma once

// Adds one line to a file of the site's, so that taking it out again restores every byte.
// An absent file is an empty optional.

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace jobmeter::node::setup {

using FileText = std::optional<std::string>;
using LineTest = std::function<bool(std::string_view setting)>;

// `line` up to its comment, with single spaces between its words.
std::string setting_of(std::string_view line);

// Appends `line` under a comment that says who added it.
std::string with_added_line(const FileText& text, std::string_view line);

// Takes out the comment of with_added_line(), and the lines whose setting_of() passes `is_ours`.
FileText without_added_lines(const FileText& text, const LineTest& is_ours);

bool has_added_line(const FileText& text);

// The setting_of() the last line that passes `test`.
std::optional<std::string> last_setting(const FileText& text, const LineTest& test);

}  // namespace jobmeter::node::setup
