#include "parsers/pbs/joiner.h"

#include <algorithm>

#include "parsers/pbs/fields.h"
#include "parsers/pbs/record.h"
#include "parsers/text.h"

namespace jobmeter {
namespace {

constexpr int kMostPartsOfALine = 1000;

// With the NULs that a crash leaves in a file, and the end mark of DOS editors.
constexpr bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\0' || c == '\f' || c == '\x1A';
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Such a line is a record whose stamp is damaged, not the rest of the one above.
bool has_record_type(std::string_view content) {
  const std::string_view head = content.substr(0, content.find('='));
  return std::ranges::count(head, ';') >= 2;
}

// Whether the last value is a quoted string, or JSON, that is still open.
bool ends_inside_quotes(std::string_view text) {
  constexpr std::size_t kLongestValue = 1024;
  text = text.substr(text.size() - std::min(text.size(), kLongestValue));
  const std::size_t equals = text.rfind('=');
  if (equals == text.npos || equals + 1 == text.size()) return false;
  const std::string_view value = text.substr(equals + 1);
  if (value[0] == '{') return std::ranges::count(value, '{') > std::ranges::count(value, '}');
  return (value[0] == '"' || value[0] == '\'') && std::ranges::count(value, value[0]) == 1;
}

bool ends_within_a_value(std::string_view text) {
  if (std::ranges::count(text, '"') % 2 + std::ranges::count(text, '\'') % 2 > 0) return true;
  const std::size_t account = text.find(" account=");
  return account != text.npos && !holds(text.substr(account), " jobname=");
}

bool has_text_of_a_user(std::string_view text) {
  return holds(text, "account=") || holds(text, "project=") || holds(text, "jobname=") ||
         holds(text, "Resource_List.");
}

// Up to where the next record begins. One that begins inside a value is the user's text, unless
// that would hide a job's end in a record of another kind.
std::string_view first_record_of(std::string_view text) {
  const auto second = find_record(text.substr(1));
  if (!second) return text;
  const std::string_view first = text.substr(0, *second + 1);
  if (first.ends_with('\r')) return text;  // No crash did that, and the file will be refused.
  if (!ends_within_a_value(first)) return first;
  const std::string_view type = parse_record(text)->type;
  return type != "E" && type != "R" && holds(text.substr(*second), " Exit_status=") ? first : text;
}

Position position_in(const Line& line, std::string_view part) {
  const std::int64_t skipped = part.data() - line.text.data();
  return {line.number, skipped + 1, line.offset + skipped};
}

}  // namespace

Position LogEntry::position_of(std::size_t text_offset) const {
  const auto next = std::ranges::upper_bound(continuations, text_offset, {}, &Piece::text_offset);
  const Piece piece = next == continuations.begin() ? Piece{0, start} : *(next - 1);
  const auto further = static_cast<std::int64_t>(text_offset - piece.text_offset);
  return {piece.position.line, piece.position.column + further, piece.position.offset + further};
}

void RecordJoiner::add(const Line& line) {
  std::string_view rest = without_byte_order_mark(line.text);
  // What stands on the two sides of NULs was never one record.
  for (int parts = 1; parts < kMostPartsOfALine; ++parts) {
    const std::size_t nul = rest.find('\0');
    if (nul == rest.npos) break;
    add_part(line, rest.substr(0, nul));
    rest.remove_prefix(std::min(rest.find_first_not_of('\0', nul), rest.size()));
    if (trimmed(rest).empty()) return;
    entry_.may_grow = false;
    hand_on();
  }
  add_part(line, rest);
}

void RecordJoiner::add_part(const Line& line, std::string_view part) {
  std::string_view content = trimmed(part);
  if (content.empty()) return;
  if (const auto start = find_record(content)) {
    prefix_ = content.substr(0, *start);
    // Syslog's and mail's prefixes hold no fields. These are the rest of some record.
    if (holds(prefix_, "resources_used.") || holds(prefix_, "Exit_status=")) {
      prefix_.clear();
      add_part(line, content.substr(0, *start));
      entry_.may_grow = false;
    }
    begin_records(line, content.substr(*start));
  } else {
    // Quoted mail and grep put the record's prefix before its other lines too.
    const std::string_view prefix = trimmed(prefix_);
    const std::string_view rest =
        content.starts_with(prefix) ? trimmed(content.substr(prefix.size())) : content;
    if (rest.empty()) return;
    is_continued_by(line, rest) ? append(line, rest) : begin(line, content, false);
  }
  last_line_length_ = line.text.size();
  ended_in_space_ = part.ends_with(' ') || part.ends_with(" \r");
  entry_.may_grow = !line.terminated;
}

void RecordJoiner::finish() {
  if (has_entry_ && entry_.is_record && unfinished()) entry_.may_grow = true;
  hand_on();
}

void RecordJoiner::begin_records(const Line& line, std::string_view content) {
  bool may_be_forged = false;
  for (int parts = 1; !content.empty(); ++parts) {
    const std::string_view first = parts < kMostPartsOfALine ? first_record_of(content) : content;
    may_be_forged = may_be_forged || (first.size() < content.size() && has_text_of_a_user(first));
    const bool is_known_record = parts == 1 && first.size() == content.size();
    begin(line, first, is_known_record || parse_record(first));
    entry_.may_be_forged = may_be_forged;
    content.remove_prefix(first.size());
  }
}

void RecordJoiner::begin(const Line& line, std::string_view content, bool is_record) {
  hand_on();
  has_entry_ = true;
  entry_.text = content;
  entry_.is_record = is_record;
  entry_.too_long = line.too_long;
  entry_.may_grow = entry_.may_be_forged = false;
  entry_.start = position_in(line, content);
  entry_.continuations.clear();
  progress_ = {};
  lines_equally_long_ = false;
}

void RecordJoiner::append(const Line& line, std::string_view content) {
  const bool spaced = ended_in_space_ || line.text.starts_with(' ') || line.text.starts_with('\t');
  const std::string_view separator = separator_before(content, spaced);
  file_is_wrapped_ = file_is_wrapped_ || separator == " ";
  entry_.text += separator;
  entry_.continuations.push_back({entry_.text.size(), position_in(line, content)});
  entry_.text += content;
  lines_equally_long_ = line.text.size() == last_line_length_ &&
                        (entry_.continuations.size() == 1 || lines_equally_long_);
  constexpr std::size_t kMostLines = 250'000;
  entry_.too_long = line.too_long || entry_.text.size() > kLongestRecordBytes ||
                    entry_.continuations.size() > kMostLines;
}

void RecordJoiner::hand_on() {
  if (has_entry_) on_entry_(entry_);
  has_entry_ = false;
}

const RecordJoiner::Progress& RecordJoiner::progress() {
  const std::string_view text = entry_.text;
  constexpr std::size_t kOverlap = 14;  // A key may lie across the last join.
  const std::size_t from = progress_.scanned - std::min(progress_.scanned, kOverlap);
  const std::string_view fresh = text.substr(from);
  if (!progress_.needs_exit_status && entry_.continuations.size() <= 1) {
    const Record record = *parse_record(text);
    progress_.is_prose = !record.text.empty() && !leading_key(record.text);
    progress_.is_reservation = record.type == "B";
    progress_.is_rerun = record.type == "R" && !record.text.empty();
    progress_.needs_exit_status = record.type == "E" || progress_.is_rerun;
  }
  std::string_view after_account = fresh;
  if (const std::size_t account = fresh.find(" account=");
      !progress_.has_account && account != fresh.npos) {
    progress_.has_account = true;
    progress_.account_open = !holds(text.substr(0, from + account), "jobname=");
    after_account.remove_prefix(account);
  }
  if (holds(after_account, progress_.is_reservation ? " ctime=" : " jobname="))
    progress_.account_open = false;
  // PBS Pro 10 writes some R records without one.
  if (holds(fresh, progress_.is_rerun ? " end=" : "Exit_status=")) progress_.has_exit_status = true;
  if (holds(fresh, "used.walltime=")) progress_.has_walltime = true;
  if (const std::size_t space = fresh.find_last_of(" \n"); space != fresh.npos) {
    progress_.last_word = from + space + 1;
  }
  progress_.scanned = text.size();
  return progress_;
}

bool RecordJoiner::unfinished() {
  const Progress& so_far = progress();
  return so_far.needs_exit_status ? !so_far.has_exit_status : so_far.account_open;
}

bool RecordJoiner::is_continued_by(const Line& line, std::string_view content) {
  if (!has_entry_ || !entry_.is_record || entry_.too_long) return false;
  if (has_record_type(content)) return false;
  if (unfinished() || progress_.account_open || leading_key(content)) return true;
  // The rest of an account string that had fields of its own before its line break.
  if (progress_.has_account && holds(content, " jobname=") && !holds(content, "user=")) return true;
  if (file_is_wrapped_ && progress_.is_prose) return true;
  // Lines cut at a fixed width, wherever that fell.
  if (lines_equally_long_ && line.text.size() <= last_line_length_) return true;
  return ends_inside_quotes(entry_.text) ||
         (progress_.needs_exit_status && !progress_.has_walltime &&
          holds(content, " resources_used.") && !holds(content, "Exit_status="));
}

// What the line break stood for: a space, nothing (a word was cut), or itself.
std::string_view RecordJoiner::separator_before(std::string_view content, bool spaced) {
  const auto key = leading_key(content);
  const std::string_view last_word = std::string_view(entry_.text).substr(progress_.last_word);
  constexpr std::size_t kLongestKey = 64;
  const std::string_view head = last_word.substr(0, kLongestKey);
  if (!spaced && !holds(head, "=")) {
    const std::string mended = std::string(head).append(content.substr(0, kLongestKey));
    const auto mended_key = leading_key(mended);
    if (mended_key && is_log_key(*mended_key)) return "";
  }
  if (progress_.account_open) return key == "jobname" || key == "project" ? " " : "\n";
  if (spaced || ends_inside_quotes(entry_.text)) return " ";
  if (!key) return "";
  // Chunk lists have `name=` inside them.
  const bool in_list = head.starts_with("exec_vnode=") || head.starts_with("Resource_List.");
  return in_list && !is_log_key(*key) && lines_equally_long_ ? "" : " ";
}

}  // namespace jobmeter
