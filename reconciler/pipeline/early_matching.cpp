#include "reconciler/pipeline/early_matching.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <list>
#include <unordered_map>

#include "reconciler/figures/corrected_figures.h"
#include "reconciler/figures/matching.h"
#include "reconciler/model/calendar.h"

namespace jobmeter {
namespace {

// These bound the memory. What does not fit goes on unmatched.
constexpr std::size_t kMostWaitingRuns = 50'000;
constexpr std::size_t kMostWaitingRecords = 16'000;
constexpr std::size_t kMostWaitingTextBytes = std::size_t{24} << 20;

template <typename T>
void move_to_end(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

std::size_t text_bytes_of(const Run& run) {
  return run.hosts.size() + run.requested.size() + run.used.size() + run.job_name.size() +
         run.account.size();
}

class EarlyMatcher {
 public:
  EarlyMatcher(Channel<Batch>& records, const Cluster& cluster, const HandOn& hand_on)
      : records_(records), cluster_(cluster), hand_on_(hand_on) {
    take_records();  // Tells of which day the first file is.
  }

  void take_logs(Batch& batch) {
    log_bytes_ = batch.file_bytes_read;
    pass_on_notes(batch);
    const std::int64_t logged_until = batch.runs.empty() ? 0 : batch.runs.back().end_time;
    for (Run& run : batch.runs) add_run(std::move(run));
    keep_cursors(batch);
    while (next_day_time_ <= logged_until - kDayS - kClockSkewS && take_records()) {
    }
    release_overdue();
  }

  void finish() {
    while (take_records()) {
    }
    release_overdue();
    hand_on();
  }

 private:
  // Runs and records are large, so each is moved as seldom as can be.
  struct Waiting {
    explicit Waiting(Run&& logged) : run(std::move(logged)) {}

    Run run;
    std::list<SpooledRecord> records;
  };

  bool take_records() {
    std::optional<Batch> batch = records_.receive();
    next_day_time_ = batch ? batch->next_day_time : INT64_MAX;
    if (!batch) return false;
    record_bytes_ = batch->file_bytes_read;
    pass_on_notes(*batch);
    for (SpooledRecord& spooled : batch->records) add_record(std::move(spooled));
    keep_cursors(*batch);
    release_overdue();
    records_.give_back(std::move(*batch));
    return true;
  }

  // All that need not wait.
  void pass_on_notes(Batch& batch) {
    move_to_end(batch.resumed, out_.resumed);
    move_to_end(batch.restarted, out_.restarted);
    move_to_end(batch.events, out_.events);
    move_to_end(batch.odd_lines, out_.odd_lines);
    move_to_end(batch.notices, out_.notices);
    move_to_end(batch.clock_readings, out_.clock_readings);
  }

  // A file counts as read only when nothing of it can be waiting.
  void keep_cursors(Batch& batch) {
    if (!batch.finished.empty())
      cursors_.emplace_back(first_place_ + queue_.size(), std::move(batch.finished));
  }

  bool may_get_records(const Run& run) const {
    return run.end_time + kClockSkewS >= next_day_time_;
  }

  void add_run(Run&& run) {
    const std::string_view number = job_number(id_on_nodes(run));
    if (!may_get_records(run) || places_.contains(number)) {
      out_.runs.push_back(std::move(run));
      return hand_on_if_due();
    }
    text_bytes_ += text_bytes_of(run);
    queue_.push_back(std::make_unique<Waiting>(std::move(run)));
    places_.emplace(job_number(id_on_nodes(queue_.back()->run)), first_place_ + queue_.size() - 1);
  }

  void add_record(SpooledRecord&& spooled) {
    const auto place = places_.find(job_number(spooled.record.job_id));
    if (place == places_.end()) {
      out_.records.push_back(std::move(spooled));
      return hand_on_if_due();
    }
    std::unique_ptr<Waiting>& waiting = queue_[place->second - first_place_];
    if (std::ssize(waiting->records) + 1 >= waiting->run.node_count ||
        record_count_ >= kMostWaitingRecords)
      return release(std::move(waiting), &spooled);
    waiting->records.push_back(std::move(spooled));
    ++record_count_;
  }

  void release_overdue() {
    for (; !queue_.empty(); queue_.pop_front(), ++first_place_) {
      if (!queue_.front()) continue;
      const bool fits = places_.size() <= kMostWaitingRuns && text_bytes_ <= kMostWaitingTextBytes;
      if (fits && may_get_records(queue_.front()->run)) break;
      release(std::move(queue_.front()));
    }
    for (; !cursors_.empty() && cursors_.front().first <= first_place_; cursors_.pop_front())
      move_to_end(cursors_.front().second, out_.finished);
    hand_on_if_due();
  }

  void release(std::unique_ptr<Waiting> waiting, SpooledRecord* last = nullptr) {
    auto& [run, records] = *waiting;
    places_.erase(job_number(id_on_nodes(run)));
    text_bytes_ -= text_bytes_of(run);
    record_count_ -= records.size();
    const std::size_t first = out_.records.size();
    std::ranges::move(records, std::back_inserter(out_.records));
    if (last != nullptr) out_.records.push_back(std::move(*last));
    std::vector<const SpooledRecord*> own;
    for (std::size_t i = first; i < out_.records.size(); ++i) own.push_back(&out_.records[i]);
    if (const auto match = own.empty() ? std::nullopt : plain_match(run, std::move(own)))
      out_.matches.emplace_back(EarlyMatch{out_.runs.size(), first, match->records.size(),
                                           figures_of(run, cluster_, *match)});
    out_.runs.push_back(std::move(run));
    hand_on_if_due();
  }

  void hand_on_if_due() {
    if (out_.size() + out_.finished.size() >= kItemsPerBatch) hand_on();
  }

  void hand_on() {
    out_.file_bytes_read = log_bytes_ + record_bytes_;
    const std::size_t runs = out_.runs.size();
    const std::size_t records = out_.records.size();
    hand_on_(out_);
    out_.runs.reserve(runs + runs / 4);
    out_.matches.reserve(runs + runs / 4);
    out_.records.reserve(records + records / 4);
  }

  Channel<Batch>& records_;
  const Cluster& cluster_;
  const HandOn& hand_on_;
  std::int64_t next_day_time_ = 0;

  // In the order of the logs, with null for those that have gone on. A place counts from the first
  // run that ever waited.
  std::deque<std::unique_ptr<Waiting>> queue_;
  std::size_t first_place_ = 0;
  std::unordered_map<std::string_view, std::size_t> places_;  // By job number.
  std::deque<std::pair<std::size_t, FinishedSources>>
      cursors_;  // With the place that they wait for.
  std::size_t record_count_ = 0;
  std::size_t text_bytes_ = 0;

  Batch out_;
  std::int64_t log_bytes_ = 0;
  std::int64_t record_bytes_ = 0;
};

}  // namespace

void match_early(Channel<Batch>& logs, Channel<Batch>& records, const Cluster& cluster,
                 const HandOn& hand_on) {
  EarlyMatcher matcher(records, cluster, hand_on);
  while (std::optional<Batch> batch = logs.receive()) matcher.take_logs(*batch);
  matcher.finish();
}

}  // namespace jobmeter
