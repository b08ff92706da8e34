#pragma once

// Turns the lines of a log into records. A record may span lines because mail or an editor wrapped
// it, or because a user put a line break into the account string. A line may hold several records,
// because a crash cut one short or left NULs in its place.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "parsers/line.h"

namespace jobmeter {

// A record from its time stamp on, or a line that belongs to none.
struct LogEntry {
  struct Piece {
    std::size_t text_offset = 0;
    Position position;
  };

  Position position_of(std::size_t text_offset) const;

  std::string text;
  bool is_record = false;
  bool too_long = false;
  bool may_grow = false;  // The file ends in the middle of it.
  bool may_be_forged =
      false;  // It shares its line with another, and a user's text may pose as the joint.
  Position start;
  std::vector<Piece> continuations;
};

class RecordJoiner {
 public:
  // An entry is handed on once the next one begins. The receiver may move from it.
  explicit RecordJoiner(std::function<void(LogEntry&)> on_entry) : on_entry_(std::move(on_entry)) {}

  void add(const Line& line);
  void finish();

 private:
  // What the record so far lacks. Kept up as lines arrive, so that many lines stay cheap.
  struct Progress {
    std::size_t scanned = 0;
    bool has_account = false;
    bool account_open = false;
    bool is_prose = false;
    bool is_rerun = false;
    bool is_reservation = false;
    bool needs_exit_status = false;
    bool has_exit_status = false;
    bool has_walltime = false;
    std::size_t last_word = 0;
  };

  void add_part(const Line& line, std::string_view part);
  void begin_records(const Line& line, std::string_view content);
  void begin(const Line& line, std::string_view content, bool is_record);
  void append(const Line& line, std::string_view content);
  void hand_on();
  const Progress& progress();
  bool unfinished();
  bool is_continued_by(const Line& line, std::string_view content);
  std::string_view separator_before(std::string_view content, bool spaced);

  std::function<void(LogEntry&)> on_entry_;
  LogEntry entry_;
  bool has_entry_ = false;
  Progress progress_;
  std::string prefix_;
  std::size_t last_line_length_ = 0;
  bool lines_equally_long_ = false;
  bool ended_in_space_ = false;
  bool file_is_wrapped_ = false;
};

}  // namespace jobmeter
