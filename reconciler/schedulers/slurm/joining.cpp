#include "reconciler/schedulers/slurm/joining.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "reconciler/figures/diagnosis.h"
#include "reconciler/schedulers/slurm/versions.h"
#include "reconciler/schedulers/slurm/zone_shifts.h"

namespace jobmeter {
namespace {

// One window may end at 23:59, and the next begin at midnight.
constexpr std::int64_t kGapBetweenWindowsS = 60;

// A row gives way to any run that more trusted rows have made of the same time.
enum class Trust : std::uint8_t { kSlurmdbd, kSaved, kSuspect };

Trust trust_in(const Piece& piece) {
  if ((piece.run.flags & kSuspect) != 0) return Trust::kSuspect;
  return piece.run.provenance == Provenance::kAsked ? Trust::kSlurmdbd : Trust::kSaved;
}

bool was_resized(const Run& run) { return (run.flags & kNodesReleased) != 0; }

bool overlap_in_time(const Run& one, const Run& other) {
  return one.start_time == other.start_time ||
         (one.start_time < other.end_time && other.start_time < one.end_time);
}

bool may_be_one_row(const Run& one, const Run& other) {
  return !differ_in_size(one, other) &&
         (!one.submit_time || !other.submit_time || one.submit_time == other.submit_time);
}

// Whether `whole` says all that `piece` does.
bool accounts_for(const Run& whole, const Piece& piece) {
  const Run& part = piece.run;
  // A job that is killed while suspended gets the time of its suspension as its end.
  if (part.start_time < whole.start_time || (part.end_time > whole.end_time && !piece.is_running()))
    return piece.shift_s != 0 && part.walltime_s == whole.walltime_s;
  if (was_resized(whole)) return part.user == whole.user;
  if (part.start_time == whole.start_time && !piece.is_running())
    return !exports_conflict(whole, part);
  return may_be_one_row(whole, part);
}

void take_in(Run& run, const Run& other) {
  if (was_resized(run)) return;  // Its figures are sums over its phases.
  add_what_it_lacks(run, other);
  if (run.digest) run.digest = content_digest(run);
  derive_usage(run);
}

bool is_better_piece(const Piece& one, const Piece& other) {
  const auto rank = [](const Piece& piece) {
    const Run& run = piece.run;
    // Summer time can stretch a shifted copy, but leaves its Elapsed alone.
    const std::int64_t length_s =
        piece.shift_s == 0 ? run.end_time - run.start_time : run.walltime_s;
    return std::tuple(!piece.is_running(), was_resized(run),
                      trust_in(piece) == Trust::kSlurmdbd ? piece.arrival : 0, length_s,
                      piece.shift_s == 0);
  };
  return rank(one) == rank(other) ? knows_more(one.run, other.run) : rank(one) > rank(other);
}

// Nothing if they are not slices of one row. They come by their start, the longest first.
std::optional<Run> joined_slices(std::span<const Piece> slices) {
  const Run& last = std::ranges::max_element(slices, {}, [](const Piece& piece) {
                      return std::pair(!piece.is_running(), piece.run.end_time);
                    })->run;
  Run run = last;
  run.digest.reset();
  run.start_time = slices.front().run.start_time;
  std::int64_t covered_until = run.start_time;
  std::int64_t walltime_s = 0;
  for (const Piece& slice : slices) {
    const Run& part = slice.run;
    if (!may_be_one_row(last, part) || was_resized(part)) return std::nullopt;
    add_what_it_lacks(run, part);
    run.flags |= part.flags & (kConflict | kUnsettled);
    const std::int64_t end_time = std::min(part.end_time, last.end_time);
    if (end_time <= covered_until) continue;
    const std::int64_t gap_s = part.start_time - covered_until;
    if (gap_s < 0 && !may_be_cut_at(part.start_time) && !may_be_cut_at(covered_until))
      return std::nullopt;
    const std::int64_t length_s = part.end_time - part.start_time;
    const std::int64_t suspended_s = length_s - part.logged_walltime_s.value_or(length_s);
    // No row says whether it was suspended in a gap, or in which part of a slice.
    const bool is_used_in_part = gap_s < 0 || end_time < part.end_time;
    if (gap_s > kGapBetweenWindowsS || (is_used_in_part && suspended_s > 0))
      run.flags |= kUnsettled;
    walltime_s += std::max<std::int64_t>(end_time - covered_until - suspended_s, 0);
    covered_until = end_time;
  }
  run.logged_walltime_s = walltime_s;
  derive_usage(run);
  return run;
}

class PieceJoiner {
 public:
  explicit PieceJoiner(const Calendar& calendar) : calendar_(calendar) {}

  JoinedRuns join(std::vector<Piece> pieces) {
    result_.zone_clashes = undo_zone_shifts(pieces);
    std::ranges::sort(pieces, {}, [](const Piece& piece) {
      return std::tuple(piece.run.start_time, -piece.run.end_time, piece.arrival);
    });
    std::array<std::vector<Piece>, 3> by_trust;
    for (Piece& piece : pieces) {
      if (piece.stage == JobRow::Stage::kRunning) {
        if (piece.run.submit_time)
          first_running_.try_emplace(*piece.run.submit_time, running_.size());
        running_.push_back(std::move(piece));
      } else {
        by_trust[static_cast<std::size_t>(trust_in(piece))].push_back(std::move(piece));
      }
    }
    for (std::vector<Piece>& equals : by_trust) join_equals(std::move(equals));
    sort_out_running();
    for (auto& [start_time, run] : ended_) {
      if ((run.flags & kConflict) != 0) run.flags |= kUnsettled;
      result_.ended.push_back(std::move(run));
    }
    return std::move(result_);
  }

 private:
  void join_equals(std::vector<Piece> pieces) {
    std::erase_if(pieces, [&](const Piece& piece) { return gives_way(piece); });
    std::vector<Piece> group;
    std::size_t last = 0;  // The one that ends last.
    for (Piece& piece : pieces) {
      if (!group.empty() && !goes_on(group[last], piece)) {
        join_group(std::exchange(group, {}));
        last = 0;
      }
      if (!group.empty() && piece.run.end_time > group[last].run.end_time) last = group.size();
      group.push_back(std::move(piece));
    }
    if (!group.empty()) join_group(std::move(group));
  }

  bool gives_way(const Piece& piece) {
    bool overlaps = false;
    for (auto run = std::make_reverse_iterator(ended_.upper_bound(piece.run.end_time));
         run != ended_.rend() && run->second.end_time >= piece.run.start_time; ++run) {
      if (!overlap_in_time(run->second, piece.run) && !have_same_submit(run->second, piece.run))
        continue;
      overlaps = true;
      if (trust_in(piece) == Trust::kSaved && accounts_for(run->second, piece))
        take_in(run->second, piece.run);
    }
    if (overlaps) absorb(piece);
    return overlaps;
  }

  bool is_on_the_hour(std::int64_t time) const {
    constexpr std::int64_t kHourS = 3600;
    return time % kHourS == 0 || calendar_.wall_clock_at(time) % kHourS == 0;
  }

  bool goes_on(const Piece& earlier, const Piece& later) const {
    const bool is_same_row = have_same_submit(earlier.run, later.run);
    // The window that cut a running job may have reached beyond its end, and into its next run.
    if (earlier.is_running() && earlier.run.submit_time && later.run.submit_time)
      return is_same_row;
    if (overlap_in_time(earlier.run, later.run)) return true;
    if (!is_same_row || earlier.stage == JobRow::Stage::kResizing ||
        (earlier.run.outcome != later.run.outcome && !later.is_running()))
      return false;
    const std::int64_t end_time = earlier.run.end_time;
    const std::int64_t gap_s = later.run.start_time - end_time;
    if (gap_s <= kGapBetweenWindowsS) return gap_s == 0 || may_be_cut_at(later.run.start_time);
    // The export of a window between them is missing.
    return is_on_the_hour(later.run.start_time) &&
           (is_on_the_hour(end_time) || is_on_the_hour(end_time + 1) ||
            is_on_the_hour(end_time + kGapBetweenWindowsS));
  }

  // An export from before a slice's window may have shown the job running.
  void add_true_start(std::vector<Piece>& group) {
    const Run& first = group.front().run;
    const auto seen = first_running_.find(first.submit_time.value_or(0));
    if (seen == first_running_.end() || trust_in(group.front()) != Trust::kSaved ||
        !is_on_the_hour(first.start_time) ||
        running_[seen->second].run.start_time >= first.start_time)
      return;
    needed_.push_back(running_[seen->second].arrival);
    group.insert(group.begin(), running_[seen->second]);
  }

  void join_group(std::vector<Piece> group) {
    if (std::ranges::all_of(group, &Piece::is_running)) {
      running_.push_back(std::move(group.front()));
      return;
    }
    add_true_start(group);
    const Piece& best = *std::ranges::min_element(group, is_better_piece);
    const bool is_decided =
        trust_in(best) == Trust::kSlurmdbd || std::ranges::all_of(group, [&](const Piece& piece) {
          return accounts_for(best.run, piece);
        });
    const std::optional<Run> joined = is_decided ? std::nullopt : joined_slices(group);
    Run run = joined.value_or(best.run);
    const bool stays_whole = !joined && best.shift_s == 0;
    if (!stays_whole) run.digest.reset();
    run.suspension = {};
    for (const Piece& piece : group) {
      if (&piece != &best || !stays_whole) absorb(piece);
      if (&piece != &best && is_decided && may_be_one_row(run, piece.run)) take_in(run, piece.run);
      run.flags |= trust_in(best) == Trust::kSlurmdbd ? 0 : piece.run.flags & kConflict;
    }
    if (!is_decided && !joined) run.flags |= kUnsettled;
    ended_.emplace(run.start_time, std::move(run));
  }

  void absorb(Piece piece) {
    if (!piece.run.digest) return;
    piece.shift(-piece.shift_s);
    piece.run.flags &= ~kUnsettled;
    result_.absorbed_rows.push_back(std::move(piece.run));
  }

  // Slurm moves the start once nodes have booted, so any later one takes a running row's place.
  void sort_out_running() {
    const Piece* current = nullptr;
    const auto rank = [](const Piece& piece) {
      const Run& run = piece.run;
      const bool was_asked = trust_in(piece) == Trust::kSlurmdbd;
      return std::tuple(
          run.submit_time, piece.stage == JobRow::Stage::kRunning, run.start_time, was_asked,
          was_asked ? piece.arrival : 0, run.suspension.past_s, !run.suspension.after_running_s,
          std::tie(run.requested_walltime_s, run.job_id_raw, run.requested, run.job_name));
    };
    for (const Piece& piece : running_) {
      if (!has_ended(piece) && (current == nullptr || rank(piece) > rank(*current)))
        current = &piece;
    }
    for (const Piece& piece : running_) {
      const bool is_over = has_ended(piece) || piece.run.start_time < current->run.start_time;
      if (is_over && piece.stage == JobRow::Stage::kRunning &&
          std::ranges::count(needed_, piece.arrival) == 0)
        result_.spent.push_back(piece.arrival);
    }
    if (current != nullptr) result_.unended.push_back(as_still_running(current->run));
  }

  bool has_ended(const Piece& running) const {
    return !ended_.empty() && (ended_.rbegin()->first >= running.run.start_time ||
                               ended_.rbegin()->second.end_time > running.run.start_time);
  }

  const Calendar& calendar_;
  std::vector<Piece> running_;
  std::map<std::int64_t, std::size_t> first_running_;  // Its place there, by Submit.
  std::vector<std::size_t> needed_;                    // The arrivals of those that gave a start.
  std::map<std::int64_t, Run> ended_;                  // By their start.
  JoinedRuns result_;
};

}  // namespace

Run as_still_running(Run run) {
  run.end_time = run.start_time;
  run.logged_walltime_s = run.logged_cput_s = run.logged_memory_bytes = run.exit_status =
      run.launched_steps = std::nullopt;
  run.logged_energy_j.reset();
  run.used.clear();
  derive_usage(run);
  return run;
}

JoinedRuns join_pieces(std::vector<Piece> pieces, const Calendar& calendar) {
  return PieceJoiner(calendar).join(std::move(pieces));
}

}  // namespace jobmeter
