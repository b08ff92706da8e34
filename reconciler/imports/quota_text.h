#pragma once

// What the readers of quota reports share.

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "reconciler/imports/sheet.h"

namespace jobmeter {

// For a line that fits nothing in that tool's report.
std::runtime_error unknown_line_error(std::size_t line, std::string_view text,
                                      std::string_view tool);

// Whether one of the first lines passes the test. Each is without its outer spaces.
bool begins_with_line(std::string_view text, const std::function<bool(std::string_view)>& test);

// Visits the lines that are not blank, without their outer spaces. Throws if the last is cut short.
void for_each_report_line(std::string_view text,
                          const std::function<void(std::size_t, std::string_view)>& visit);

// Bytes from a count of `unit_bytes`, or from a size such as "1.5T". K, M, G, T and P, and KiB and
// so on, are powers of 1024, and kB, MB and so on of 1000. Nothing above kMostBytes.
std::optional<std::int64_t> parse_bytes(std::string_view text, std::int64_t unit_bytes = 1);

// As parse_bytes(), but it throws.
std::int64_t bytes_on_line(std::size_t line, std::string_view text, std::int64_t unit_bytes = 1);

// Nothing for what is no plain count.
std::optional<std::int64_t> parse_file_count(std::string_view text);

// The soft limit if there is one, else the hard one. 0 is none.
std::optional<std::int64_t> quota_of(std::int64_t soft_bytes, std::int64_t hard_bytes);

// Throws unless it may be an owner's name.
std::string owner_on_line(std::size_t line, std::string_view name);

}  // namespace jobmeter
