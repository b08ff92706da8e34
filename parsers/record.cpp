#include "parsers/record.h"

#include <chrono>

#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

constexpr std::size_t kStampLength = std::string_view("MM/DD/YYYY HH:MM:SS").size();

constexpr bool is_id_byte(char c) { return c != ';'; }

// What the grammar was looking for when it stopped, and where.
struct Expectation {
  const char* at = nullptr;
  const char* what = "";
};

std::optional<Record> parse_frame(std::string_view line, Expectation& expected) {
  Record record;
  unsigned month = 0, day = 0, year = 0, hour = 0, minute = 0, second = 0;
  const auto expect = [&](const char* what) {
    return Measured([&expected, what](std::string_view rest) {
      expected = {rest.data(), what};
      return std::size_t{0};
    });
  };
  const auto set_stamp = [&](auto& context) {
    const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                           std::chrono::month(month), std::chrono::day(day)};
    x3::_pass(context) = date.ok() && hour < 24 && minute < 60 && second <= 60;
    record.stamp =
        std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count() +
        std::int64_t{hour * 3600 + minute * 60 + second};
  };
  const x3::uint_parser<unsigned, 10, 2, 2> two;
  const x3::uint_parser<unsigned, 10, 4, 4> four;
  const auto date = two[into(month)] >> '/' >> two[into(day)] >> '/' >> four[into(year)];
  const auto time = two[into(hour)] >> ':' >> two[into(minute)] >> ':' >> two[into(second)];
  const auto frame = expect("a stamp of the form MM/DD/YYYY HH:MM:SS;") >> date >> ' ' >> time >>
                     ';' >> x3::eps[set_stamp] >> expect("a record type and ';'") >>
                     x3::raw[RunOf<is_letter>()][text_into(record.type)] >> ';' >>
                     expect("a job id and ';'") >>
                     x3::raw[-RunOf<is_id_byte>()][text_into(record.id)] >> ';' >> expect("");
  if (!parses_start(line, frame)) return std::nullopt;
  record.text = line.substr(static_cast<std::size_t>(expected.at - line.data()));
  return record;
}

}  // namespace

std::optional<Record> parse_record(std::string_view line) {
  Expectation ignored;
  return parse_frame(line, ignored);
}

std::optional<std::size_t> find_record(std::string_view line) {
  for (std::size_t semicolon = line.find(';', kStampLength); semicolon != line.npos;
       semicolon = line.find(';', semicolon + 1)) {
    if (parse_record(line.substr(semicolon - kStampLength))) return semicolon - kStampLength;
  }
  return std::nullopt;
}

Flaw explain_non_record(std::string_view line) {
  Expectation expected;
  parse_frame(line, expected);
  // Any start of a frame becomes a whole one when the rest of some frame is added.
  constexpr std::string_view kSample = "01/01/2000 00:00:00;E;";
  bool cut_short = false;
  for (const std::string_view sample : {kSample, std::string_view("10/10/2000 00:00:00;E;")}) {
    const std::string_view missing = sample.substr(std::min(line.size(), sample.size()));
    cut_short = cut_short || parse_record(std::string(line).append(missing) + ";").has_value();
  }
  return {static_cast<std::size_t>(expected.at - line.data()),
          std::string("expected ") + expected.what, cut_short};
}

}  // namespace jobmeter
