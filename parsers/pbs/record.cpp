#include "parsers/pbs/record.h"

#include <chrono>

#include "parsers/x3.h"

namespace jobmeter {
namespace {

using namespace grammar;

constexpr std::size_t kStampLength = std::string_view("MM/DD/YYYY HH:MM:SS").size();

// Also keeps what the grammar was looking for when it stopped, and where.
struct Frame {
  bool set_stamp(std::string_view stamp) {
    const auto pair_at = [&](std::size_t at) {
      return static_cast<unsigned>((stamp[at] - '0') * 10 + (stamp[at + 1] - '0'));
    };
    const unsigned month = pair_at(0), day = pair_at(3), year = pair_at(6) * 100 + pair_at(8);
    const unsigned hour = pair_at(11), minute = pair_at(14), second = pair_at(17);
    const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(year)),
                                           std::chrono::month(month), std::chrono::day(day)};
    if (!date.ok() || hour > 23 || minute > 59 || second > 60) return false;
    record.stamp =
        std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count() +
        std::int64_t{hour * 3600 + minute * 60 + second};
    expect("a record type and ';'", stamp);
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
  Record record;
};

std::size_t through_semicolon(std::string_view rest) {
  const std::size_t semicolon = rest.find(';');
  return semicolon == rest.npos ? kNoMatch : semicolon + 1;
}

// Every line has one, and X3's own parser of numbers takes several times as long over it.
std::size_t stamp_length(std::string_view rest) {
  constexpr std::string_view kLowest = "00/00/0000 00:00:00;";
  constexpr std::string_view kHighest = "99/99/9999 99:99:99;";
  if (rest.size() < kLowest.size()) return kNoMatch;
  std::uint8_t misfits = 0;  // With no early exit, the compiler takes many bytes at a time.
  for (std::size_t i = 0; i < kLowest.size(); ++i)
    misfits += static_cast<std::uint8_t>(rest[i] - kLowest[i]) > kHighest[i] - kLowest[i] ? 1 : 0;
  return misfits == 0 ? kLowest.size() : kNoMatch;
}

const auto kFrame = x3::raw[Measured<&stamp_length>()][kCall<&Frame::set_stamp>] >>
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
