#pragma once

// The frame of an accounting record: `MM/DD/YYYY HH:MM:SS;type;id;text`.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jobmeter {

struct Record {
  std::int64_t stamp = 0;  // The server's wall clock, in seconds since 1970-01-01 00:00 on it.
  std::string_view type;
  std::string_view id;
  std::string_view text;
};

// `line` must begin with the stamp.
std::optional<Record> parse_record(std::string_view line);

// Where the first record in `line` begins, behind whatever syslog, mail or grep put before it.
std::optional<std::size_t> find_record(std::string_view line);

struct Flaw {
  std::size_t offset = 0;
  std::string cause;
  bool cut_short = false;  // More bytes could still make it a record.
};

// Why `line` is no record.
Flaw explain_non_record(std::string_view line);

}  // namespace jobmeter
