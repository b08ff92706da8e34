#include "reconciler/loading/early_matching.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <utility>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/matching.h"
#include "reconciler/loading/waiting_records.h"
#include "reconciler/model/calendar.h"
#include "reconciler/model/prefetch.h"
#include "reconciler/model/work_sizes.h"

namespace jobmeter {
namespace {

// About 50,000 records with timelines. What does not fit goes on unmatched.
constexpr std::size_t kMostWaitingBytes = std::size_t{88} << 20;

template <typename T>
void move_to_end(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

class EarlyMatcher {
 public:
  EarlyMatcher(Channel<Batch>& records, const Cluster& cluster, const HandOn& hand_on)
      : records_(records), cluster_(cluster), hand_on_(hand_on) {
    take_records();  // Tells of which day the first file is.
  }

  // Leaves the batch empty.
  void take_logs(Batch& batch) {
    if (!batch.runs.empty()) take_records_for(batch.runs);
    log_bytes_ = batch.file_bytes_read;
    pass_on_notes(batch);
    for (Run& run : batch.runs) pass_on(std::move(run));
    batch.runs.clear();
    move_to_end(batch.finished, out_.finished);
    release_overdue();
  }

  void finish() {
    earliest_end_time_ = INT64_MAX;
    do {
      release_overdue();
    } while (take_records());
    hand_on();
  }

 private:
  // A batch of records of which some may still be waiting.
  struct Arrival {
    std::size_t end_place = 0;
    std::int64_t day_time = 0;
    FinishedSources finished;  // A file counts as read only when nothing of it is waiting.
  };

  void take_records_for(const std::vector<Run>& runs) {
    std::int64_t latest_end_time = 0;
    earliest_end_time_ = INT64_MAX;
    for (const Run& run : runs) {
      earliest_end_time_ = std::min(earliest_end_time_, run.end_time);
      latest_end_time = std::max(latest_end_time, run.end_time);
    }
    const auto is_due = [&](std::int64_t time) { return next_day_time_ <= time + kClockSkewS; };
    const auto has_room = [&] { return waiting_.bytes() < kMostWaitingBytes; };
    while ((is_due(earliest_end_time_) || (is_due(latest_end_time) && has_room())) &&
           take_records()) {
      release_overdue();
    }
  }

  bool take_records() {
    std::optional<Batch> batch = records_.receive();
    const std::int64_t day_time =
        std::exchange(next_day_time_, batch ? batch->next_day_time : INT64_MAX);
    if (!batch) return false;
    record_bytes_ = batch->file_bytes_read;
    pass_on_notes(*batch);
    waiting_.add(std::move(batch->records));
    arrivals_.push_back({waiting_.next_place(), day_time, std::move(batch->finished)});
    return true;
  }

  // All that need not wait.
  void pass_on_notes(Batch& batch) {
    move_to_end(batch.resumed, out_.resumed);
    move_to_end(batch.restarted, out_.restarted);
    move_to_end(batch.events, out_.events);
    move_to_end(batch.odd_lines, out_.odd_lines);
    move_to_end(batch.remarks, out_.remarks);
    move_to_end(batch.clock_readings, out_.clock_readings);
    hand_on_if_due();
  }

  void pass_on(Run&& run) {
    const std::size_t first = out_.records.size();
    waiting_.take_of_job(job_number(id_on_nodes(run)), out_.records);
    if (out_.records.size() > first)
      out_.matches.push_back({out_.runs.size(), first, out_.records.size() - first});
    out_.runs.push_back(std::move(run));
    hand_on_if_due();
  }

  // Keeps the matches that plainly fit, and gives them their figures.
  void match() {
    for (const auto& spooled : out_.records) prefetch(spooled->record.job_id.data(), 0);
    for (EarlyMatch& early : out_.matches) {
      std::vector<const SpooledRecord*> own(early.record_count);
      for (std::size_t i = 0; i < own.size(); ++i)
        own[i] = out_.records[early.first_record + i].get();
      const Run& run = out_.runs[early.run];
      if (const auto match = plain_match(run, std::move(own))) {
        early.figures = figures_of(run, cluster_, *match);
      } else {
        early.record_count = 0;
      }
    }
    std::erase_if(out_.matches, [](const EarlyMatch& early) { return early.record_count == 0; });
  }

  void release_overdue() {
    while (!arrivals_.empty()) {
      Arrival& oldest = arrivals_.front();
      const bool is_overdue = earliest_end_time_ == INT64_MAX ||
                              oldest.day_time < earliest_end_time_ - kDayS - kClockSkewS;
      if (oldest.end_place <= waiting_.oldest_place()) {
        move_to_end(oldest.finished, out_.finished);
        arrivals_.pop_front();
      } else if (is_overdue || waiting_.bytes() > kMostWaitingBytes) {
        waiting_.take_oldest(out_.records);
      } else {
        break;
      }
      hand_on_if_due();
    }
    hand_on_if_due();
  }

  void hand_on_if_due() {
    if (out_.size() + out_.finished.size() >= work_sizes().items_per_batch) hand_on();
  }

  void hand_on() {
    out_.file_bytes_read = log_bytes_ + record_bytes_;
    match();
    hand_on_(out_);
  }

  Channel<Batch>& records_;
  const Cluster& cluster_;
  const HandOn& hand_on_;
  std::int64_t next_day_time_ = 0;      // The records still to come are of this day on.
  std::int64_t earliest_end_time_ = 0;  // Among the last runs. INT64_MAX once there are no more.

  WaitingRecords waiting_;
  std::deque<Arrival> arrivals_;
  Batch out_;
  std::int64_t log_bytes_ = 0;
  std::int64_t record_bytes_ = 0;
};

}  // namespace

void match_early(const std::function<void(const HandOn&)>& read_logs, Channel<Batch>& records,
                 const Cluster& cluster, const HandOn& hand_on) {
  EarlyMatcher matcher(records, cluster, hand_on);
  read_logs([&](Batch& batch) { matcher.take_logs(batch); });
  matcher.finish();
}

}  // namespace jobmeter
