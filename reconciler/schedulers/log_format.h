#pragma once

// What the reconciler needs of a scheduler's accounting log.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "parsers/line.h"
#include "reconciler/model/batch.h"
#include "reconciler/model/calendar.h"
#include "reconciler/schedulers/patcher.h"

namespace jobmeter {

// Gives a file's lines in turn. Each lasts until the next call.
using NextLine = std::function<std::optional<Line>()>;

// The file is not of this format. Nothing of it was used.
class NotALog : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file's last record, where that may not be whole.
struct OpenEnd {
  Position start;
  bool is_rejected = false;
};

// Turns one file after another into settled runs, events, odd lines and notices.
class LogReader {
 public:
  virtual ~LogReader() = default;

  // `resumes` says that earlier lines were read before. Throws NotALog.
  virtual std::optional<OpenEnd> read(const Source& source, bool resumes,
                                      const NextLine& next_line) = 0;

  // Puts into the batch whatever it has held back. Called before any file is noted as read.
  virtual void flush() = 0;
};

struct LoggedRuns {
  std::vector<Run> ended;
  std::vector<Run> unended;        // Started, and the log has no end for them (yet).
  std::vector<std::size_t> spent;  // Events that whole records have made needless.
};

// The CPU time to put into a run's record, or nothing if that is to stay as it is.
using CorrectedCput = std::function<std::optional<std::int64_t>(const Run&)>;

class LogFormat {
 public:
  virtual ~LogFormat() = default;

  // `batch` outlives the reader, and may be emptied whenever that asks for a line.
  virtual std::unique_ptr<LogReader> reader(Batch& batch) const = 0;

  // The runs of one job number. The result may not depend on the order of either list.
  virtual LoggedRuns piece_together(std::vector<Run> whole_runs, const std::vector<Event>& events,
                                    const Calendar& calendar) const = 0;

  // Tells `patcher` what to replace. Returns how many records had no place for their figure.
  virtual std::int64_t rewrite(const NextLine& next_line, const CorrectedCput& corrected,
                               Patcher& patcher) const = 0;
};

}  // namespace jobmeter
