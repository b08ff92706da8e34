#include "reconciler/schedulers/slurm/zone_shifts.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "reconciler/schedulers/slurm/versions.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kZoneStepS = 900;
constexpr std::int64_t kWidestShiftS = 72'000;  // Twenty hours. A daily job repeats beyond it.
constexpr std::int64_t kSummerTimeS = 3600;
constexpr std::int64_t kNoGapS = INT32_MAX;

bool has_local_times(const Piece& piece) {
  return piece.run.provenance == Provenance::kFileInLocalTime;
}

// All the slices of a run share it.
std::int64_t submit_or_start(const Run& run) { return run.submit_time.value_or(run.start_time); }

// Summer time may begin or end between a run's times, in only one of the two zones.
bool is_same_run_shifted(const Run& copy, const Run& original, std::int64_t shift_s) {
  const auto follows = [&](std::int64_t from, std::int64_t to) {
    return from + shift_s == to || std::abs(from + shift_s - to) == kSummerTimeS;
  };
  return copy.start_time + shift_s == original.start_time &&
         follows(copy.end_time, original.end_time) &&
         (copy.walltime_s == original.walltime_s || !copy.logged_walltime_s ||
          !original.logged_walltime_s) &&
         (!copy.submit_time || !original.submit_time ||
          (copy.submit_time != original.submit_time &&
           follows(*copy.submit_time, *original.submit_time)));
}

bool is_slice_shifted(const Piece& copy, const Piece& original, std::int64_t shift_s) {
  if (!copy.run.submit_time || *copy.run.submit_time + shift_s != original.run.submit_time)
    return false;
  const Period one{copy.run.start_time + shift_s, copy.run.end_time + shift_s};
  const Period other{original.run.start_time, original.run.end_time};
  if (copy.stage == JobRow::Stage::kRunning || original.stage == JobRow::Stage::kRunning)
    return one.begin == other.begin;
  return one.begin <= other.end + 1 && other.begin <= one.end + 1 &&
         (one.begin == other.begin || may_be_cut_at(std::max(one.begin, other.begin))) &&
         (one.end == other.end || may_be_cut_at(std::min(one.end, other.end)) ||
          copy.is_running() || original.is_running());
}

// scrontab submits a job again as it ends, and it then waits for its hour.
bool follows_as_by_scrontab(const Run& one, const Run& other) {
  constexpr std::int64_t kRequeueTakesS = 2;
  const bool one_is_first = one.start_time < other.start_time;
  const Run& earlier = one_is_first ? one : other;
  const Run& later = one_is_first ? other : one;
  return later.submit_time >= earlier.end_time &&
         later.submit_time <= earlier.end_time + kRequeueTakesS &&
         later.submit_time < later.start_time && later.eligible_time.value_or(0) % 60 == 0 &&
         earlier.end_time > earlier.start_time;
}

// How closely the job's runs follow each other within one source.
struct Rhythm {
  std::set<std::int64_t> starts;
  std::int64_t least_gap_s = kNoGapS;
  std::int64_t repeat_s = kNoGapS;  // The least between two runs of the same length.
};

class ShiftFinder {
 public:
  explicit ShiftFinder(std::vector<Piece>& pieces) : pieces_(pieces) {
    std::set<std::pair<std::int64_t, std::int64_t>> seen;
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> last_start_by_length;
    for (const Piece& piece : pieces) {
      const Run& run = piece.run;
      const std::int64_t source = run.location.source_id;
      by_time_.emplace(run.start_time, &piece);
      if (submit_or_start(run) != run.start_time) by_time_.emplace(*run.submit_time, &piece);
      auto& [begin, end] =
          spans_.try_emplace(submit_or_start(run), run.start_time, run.end_time).first->second;
      end = std::max(end, run.end_time);
      if (!has_local_times(piece)) shifts_s_[submit_or_start(run)] = 0;
      if (piece.is_running() || !seen.emplace(source, submit_or_start(run)).second) continue;
      Rhythm& rhythm = rhythms_[source];
      if (!rhythm.starts.empty())
        rhythm.least_gap_s = std::min(rhythm.least_gap_s, run.start_time - *rhythm.starts.rbegin());
      rhythm.starts.insert(run.start_time);
      const auto [last, is_first] =
          last_start_by_length.try_emplace({source, run.walltime_s}, run.start_time);
      if (!is_first)
        rhythm.repeat_s =
            std::min(rhythm.repeat_s, run.start_time - std::exchange(last->second, run.start_time));
    }
  }

  SourcePairs shift_all() {
    for (Piece& piece : pieces_) {
      if (!shifts_s_.contains(submit_or_start(piece.run))) look_for_original(piece);
    }
    // A source's other runs of the job keep their distance from those that were moved.
    std::map<std::int64_t, std::int64_t> source_shifts_s;
    for (const Piece& piece : pieces_) {
      if (shift_of(piece) != 0)
        source_shifts_s.emplace(piece.run.location.source_id, shift_of(piece));
    }
    for (const Piece& piece : pieces_) {
      const auto found = source_shifts_s.find(piece.run.location.source_id);
      if (found != source_shifts_s.end())
        shifts_s_.emplace(submit_or_start(piece.run), found->second);
    }
    for (Piece& piece : pieces_) piece.shift(shift_of(piece));
    return clashes_;
  }

 private:
  std::int64_t shift_of(const Piece& piece) const {
    const auto found = shifts_s_.find(submit_or_start(piece.run));
    return found == shifts_s_.end() ? 0 : found->second;
  }

  void look_for_original(Piece& copy) {
    for (std::int64_t distance_s = kZoneStepS; distance_s <= kWidestShiftS;
         distance_s += kZoneStepS) {
      for (const std::int64_t shift_s : {-distance_s, distance_s}) {
        const Piece* const original = original_at(copy, shift_s);
        if (original == nullptr) continue;
        const Rhythm& own = rhythms_[copy.run.location.source_id];
        const Rhythm& others = rhythms_[original->run.location.source_id];
        constexpr std::int64_t kSchedulingTakesS = 60;
        if (std::min(own.repeat_s, others.repeat_s) <= distance_s + kSchedulingTakesS) {
          if (!are_crowded(own, others)) return;
        } else if (follows_as_by_scrontab(copy.run, original->run)) {
          copy.run.flags |= kUnsettled;
          return;
        }
        shifts_s_[submit_or_start(copy.run)] = shift_s + shift_of(*original);
        shifts_s_.emplace(submit_or_start(original->run), 0);
        clashes_.emplace(copy.run.location.source_id, original->run.location.source_id);
        return;
      }
    }
  }

  // Of two with local times either may be wrong, and the earlier stands.
  const Piece* original_at(const Piece& copy, std::int64_t shift_s) const {
    for (const std::int64_t time : {copy.run.start_time, submit_or_start(copy.run)}) {
      for (auto [one, end] = by_time_.equal_range(time + shift_s); one != end; ++one) {
        const Piece& other = *one->second;
        if (other.run.location.source_id == copy.run.location.source_id ||
            (has_local_times(other) && shift_s > 0) || differ_in_size(copy.run, other.run))
          continue;
        if (is_slice_shifted(copy, other, shift_s) || span_alike(copy.run, other.run, shift_s) ||
            (!copy.is_running() && !other.is_running() &&
             is_same_run_shifted(copy.run, other.run, shift_s)))
          return &other;
      }
    }
    return nullptr;
  }

  // With their other slices, wherever those were cut.
  bool span_alike(const Run& copy, const Run& original, std::int64_t shift_s) const {
    const auto [begin, end] = spans_.at(submit_or_start(copy));
    return copy.submit_time && *copy.submit_time + shift_s == original.submit_time &&
           spans_.at(submit_or_start(original)) == std::pair(begin + shift_s, end + shift_s);
  }

  // The runs of a job that repeats look like each other's copies. They are copies only if the two
  // sources together have them follow more closely than either does alone.
  bool are_crowded(const Rhythm& own, const Rhythm& others) {
    const auto [known, is_new] = crowded_.try_emplace({&own, &others});
    const std::int64_t near_s = std::min(own.least_gap_s, others.least_gap_s) * 3 / 4;
    if (is_new) {
      known->second = std::ranges::any_of(own.starts, [&](std::int64_t start) {
        const auto next = others.starts.upper_bound(start - near_s);
        return next != others.starts.end() && *next != start && *next < start + near_s;
      });
    }
    return known->second;
  }

  std::vector<Piece>& pieces_;
  std::multimap<std::int64_t, const Piece*> by_time_;                    // By Start, and by Submit.
  std::map<std::int64_t, Rhythm> rhythms_;                               // By source.
  std::map<std::int64_t, std::int64_t> shifts_s_;                        // By submit_or_start().
  std::map<std::int64_t, std::pair<std::int64_t, std::int64_t>> spans_;  // Likewise.
  std::map<std::pair<const Rhythm*, const Rhythm*>, bool> crowded_;
  SourcePairs clashes_;
};

}  // namespace

SourcePairs undo_zone_shifts(std::vector<Piece>& pieces) {
  const auto is_of_another_source = [&](const Piece& piece) {
    return piece.run.location.source_id != pieces.front().run.location.source_id;
  };
  if (std::ranges::none_of(pieces, has_local_times) ||
      std::ranges::none_of(pieces, is_of_another_source))
    return {};
  std::ranges::sort(pieces, {}, [](const Piece& piece) {
    return std::tie(piece.run.start_time, piece.run.end_time, piece.run.location.source_id);
  });
  return ShiftFinder(pieces).shift_all();
}

}  // namespace jobmeter
