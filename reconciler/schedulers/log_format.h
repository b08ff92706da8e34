#pragma once

// What the reconciler needs of a scheduler's accounting log.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "parsers/line.h"
#include "reconciler/figures/versions.h"
#include "reconciler/model/batch.h"
#include "reconciler/model/calendar.h"
#include "reconciler/model/capacity.h"
#include "reconciler/model/cluster.h"
#include "reconciler/model/erasure.h"
#include "reconciler/schedulers/patcher.h"

namespace jobmeter {

// Gives a file's lines in turn. Each lasts until the next call.
using NextLine = std::function<std::optional<Line>()>;

inline NextLine lines_of(std::string_view text) {
  return [text, at = std::size_t{0}, number = std::int64_t{0}]() mutable -> std::optional<Line> {
    if (at >= text.size()) return std::nullopt;
    const std::size_t end = std::min(text.find('\n', at), text.size());
    Line line{.text = text.substr(at, end - at),
              .number = ++number,
              .offset = static_cast<std::int64_t>(at)};
    line.terminated = end < text.size();
    at = end + 1;
    return line;
  };
}

// The file is not of this format. Nothing of it was used.
class NotALog : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A file's last record, where that may not be whole.
struct OpenEnd {
  Position start;
  bool is_rejected = false;
  bool waits = true;  // Else the file is whole, and must be read from `start` again if it grows.
};

// Turns one file after another into runs (after derive_usage()), events, odd lines and remarks.
class LogReader {
 public:
  virtual ~LogReader() = default;

  // `resumes` says that earlier lines were read before. Throws NotALog.
  virtual std::optional<OpenEnd> read(const Source& source, bool resumes,
                                      const NextLine& next_line) = 0;

  // Puts into the batch whatever the reader still keeps. Called before any file is noted as read.
  virtual void flush() = 0;
};

using SourcePairs = std::set<std::pair<std::int64_t, std::int64_t>>;

struct LoggedRuns {
  std::vector<Run> ended;
  std::vector<Run> unended;        // Started, and the log has no end for them (yet).
  std::vector<std::size_t> spent;  // Events that whole records have made needless.
  // Whole records that are part of a run with another key. They are kept, but as events.
  std::vector<Event> absorbed;
  SourcePairs zone_clashes;               // They gave one run in different time zones.
  std::vector<Reservation> reservations;  // Where the number is a reservation's, and not a job's.
};

// The CPU time to put into a run's record, or nothing if that is to stay as it is.
using CorrectedCput = std::function<std::optional<std::int64_t>(const Run&)>;

// What the start of a file shows it to be.
struct LogIdentity {
  // The line that shows it. The earliest decides, as users' text comes later.
  std::int64_t line = 0;
  // If the file names clusters: the source's logged_cluster if it is among them, else the first.
  std::string cluster;
  std::string refusal;  // Why it cannot be used, and what to do.
  bool has_records = true;
};

struct LogTraits {
  bool names_clusters = false;
  // Else a file may be written anew, and give the same run with other times.
  bool only_grows = true;
  LogRules rules;
};

// What is erased of one job.
struct JobErasure {
  const Erasures& erasures;
  std::vector<Period> times;  // Of its runs that are.

  bool has_erased_run() const { return !times.empty(); }
  // For a record of a run, or of a part of one.
  bool covers(std::string_view user, std::int64_t start_time) const {
    return erasures.has_user(user, start_time) || std::ranges::any_of(times, [&](Period time) {
             return time.begin <= start_time && start_time < time.end;
           });
  }
};

class LogFormat {
 public:
  virtual ~LogFormat() = default;

  virtual LogTraits traits() const { return {}; }

  // By its first lines. Nothing if it is not this scheduler's.
  virtual std::optional<LogIdentity> recognise(const Source& source,
                                               const NextLine& next_line) const = 0;

  // `batch` outlives the reader, and may be emptied whenever the reader asks for a line.
  virtual std::unique_ptr<LogReader> reader(Batch& batch) const = 0;

  // Merges two whole runs with the same key. The result may not depend on their order, unless the
  // scheduler's own database gave both.
  virtual MergedRun merge(const Run& stored, const Run& read) const { return merged(stored, read); }

  // The runs of one job number. Each list is in the order of storing, on which the result may
  // depend only as for merge().
  virtual LoggedRuns piece_together(std::vector<Run> whole_runs, const std::vector<Event>& events,
                                    const Calendar& calendar) const = 0;

  // An event's text without the names that are erased.
  virtual std::string erased_event(const std::string& text, const JobErasure& /*job*/) const {
    return text;
  }

  // Tells `patcher` what to replace. Returns how many records had no place for their figure.
  virtual std::int64_t rewrite(const Source& source, const NextLine& next_line,
                               const CorrectedCput& corrected, Patcher& patcher) const = 0;
};

}  // namespace jobmeter
