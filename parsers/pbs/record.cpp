#include "parsers/pbs/record.h"

#include <array>
#include <chrono>

#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

constexpr std::size_t kStampLength = std::string_view("MM/DD/YYYY HH:MM:SS").size();

// Also keeps what the grammar was looking for when it stopped, and where.
struct Frame {
  void add_part(unsigned number) { parts[part_count++] = number; }

  bool end_stamp(std::string_view semicolon) {
    const auto [month, day, year, hour, minute, second] = parts;
    const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                           std::chrono::month(month), std::chrono::day(day)};
    if (!date.ok() || hour > 23 || minute > 59 || second > 60) return false;
    record.stamp =
        std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count() +
        std::int64_t{hour * 3600 + minute * 60 + second};
    expect("a record type and ';'", semicolon);
    return true;
  }

  void set_type(std::string_view with_semicolon) {
    record.type = with_semicolon.substr(0, with_semicolon.size() - 1);
    expect("a job id and ';'", with_semicolon);
  }

  void set_id(std::string_view with_semicolon) {
    record.id = with_semicolon.substr(0, with_semicolon.size() - 1);
    expect("", with_semicolon);
  }

  void expect(const char* what, std::string_view after) {
    expected = what;
    reached = after.data() + after.size();
  }

  const char* reached = nullptr;
  const char* expected = "a stamp of the form MM/DD/YYYY HH:MM:SS;";
  std::array<unsigned, 6> parts{};
  std::size_t part_count = 0;
  Record record;
};

std::size_t through_semicolon(std::string_view rest) {
  const std::size_t semicolon = rest.find(';');
  return semicolon == rest.npos ? kNoMatch : semicolon + 1;
}

const auto kTwoDigits = x3::uint_parser<unsigned, 10, 2, 2>()[kCall<&Frame::add_part>];
const auto kFourDigits = x3::uint_parser<unsigned, 10, 4, 4>()[kCall<&Frame::add_part>];
const auto kFrame = kTwoDigits >> '/' >> kTwoDigits >> '/' >> kFourDigits >> ' ' >> kTwoDigits >>
                    ':' >> kTwoDigits >> ':' >> kTwoDigits >>
                    x3::raw[';'][kCall<&Frame::end_stamp>] >>
                    x3::raw[RunOf<is_letter>() >> ';'][kCall<&Frame::set_type>] >>
                    x3::raw[Measured<&through_semicolon>()][kCall<&Frame::set_id>];

}  // namespace

std::optional<Record> parse_record(std::string_view line) {
  Frame frame{line.data()};
  if (!parses_start(line, kFrame, frame)) return std::nullopt;
  frame.record.text = line.substr(static_cast<std::size_t>(frame.reached - line.data()));
  return frame.record;
}

std::optional<std::size_t> find_record(std::string_view line) {
  for (std::size_t semicolon = line.find(';', kStampLength); semicolon != line.npos;
       semicolon = line.find(';', semicolon + 1)) {
    if (line[semicolon - 3] == ':' && parse_record(line.substr(semicolon - kStampLength)))
      return semicolon - kStampLength;
  }
  return std::nullopt;
}

Flaw explain_non_record(std::string_view line) {
  Frame frame{line.data()};
  parses_start(line, kFrame, frame);
  // Any start of a frame becomes a whole one when the rest of some frame is added.
  constexpr std::string_view kSample = "01/01/2000 00:00:00;E;";
  bool cut_short = false;
  for (const std::string_view sample : {kSample, std::string_view("10/10/2000 00:00:00;E;")}) {
    const std::string_view missing = sample.substr(std::min(line.size(), sample.size()));
    cut_short = cut_short || parse_record(std::string(line).append(missing) + ";").has_value();
  }
  return {static_cast<std::size_t>(frame.reached - line.data()),
          std::string("expected ") + frame.expected, cut_short};
}

}  // namespace jobmeter
