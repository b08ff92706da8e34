#include "reconciler/schedulers/pbs/log_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "parsers/pbs/record.h"

namespace jobmeter {
namespace {

bool has_bare_carriage_returns(const LogEntry& entry) {
  const std::size_t end = entry.text.find('\r');
  return entry.may_grow && end != entry.text.npos &&
         parse_record(std::string_view(entry.text).substr(end + 1));
}

std::string not_a_log(std::string_view cause) {
  return fmt::format("this is not a Torque or PBS accounting log ({})", cause);
}

// A file that no scheduler knows by its content ends up here, so this speaks of Slurm's too.
bool has_columns(std::string_view text) {
  constexpr int kFewestBars = 3;
  return std::ranges::count(text.substr(0, text.find('\n')), '|') >= kFewestBars;
}

std::string describe_first_line(const LogEntry& entry, const Flaw& flaw) {
  if (entry.text.starts_with("\xFF\xFE") || entry.text.starts_with("\xFE\xFF")) {
    return "it is UTF-16; save it as UTF-8";
  }
  if (entry.text.starts_with("{\"v\":")) return "it holds node records, which go after --records";
  const Position position = entry.position_of(flaw.offset);
  return fmt::format("line {}, column {}: {}", position.line, position.column, flaw.cause);
}

}  // namespace

void LogCheck::see(const LogEntry& entry) {
  constexpr std::int64_t kMostLeadingLines = 10'000;
  constexpr std::int64_t kMostLeadingBytes = std::int64_t{64} << 20;
  if (!passed_ && has_bare_carriage_returns(entry)) {
    refusal_ = not_a_log("its lines end in a carriage return alone; convert them to newlines");
    ++stray_lines_;
    finish();
  }
  passed_ = passed_ || entry.is_record;
  if (passed_) return;
  const Flaw flaw = explain_non_record(entry.text);
  if (entry.may_grow && flaw.cut_short) return;  // The day's first record, being written.
  if (stray_lines_++ == 0) {
    refusal_ = has_columns(entry.text)
                   ? "this has columns, but no header with a JobID. If it is sacct's output, name "
                     "its columns with --sacct-format"
                   : not_a_log(describe_first_line(entry, flaw));
  }
  if (stray_lines_ > kMostLeadingLines || entry.start.offset > kMostLeadingBytes) finish();
}

void LogCheck::finish() const {
  if (!passed_ && stray_lines_ > 0) throw NotALog(refusal_);
}

}  // namespace jobmeter
