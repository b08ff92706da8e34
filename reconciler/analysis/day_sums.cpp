#include "reconciler/analysis/day_sums.h"

#include <algorithm>

#include "reconciler/model/hosts.h"

namespace jobmeter {
namespace {

template <typename Entry, typename Key>
Entry& entry_for(std::vector<Entry>& entries, Key Entry::*field, const Key& key) {
  const auto found = std::ranges::find(entries, key, field);
  if (found != entries.end()) return *found;
  entries.emplace_back().*field = key;
  return entries.back();
}

// Takes the charges that it adds out of `rest`, so that a run's parts add up exactly.
void add_part_of_run(UsePart& sum, const UsePart& run, const Share& share,
                     std::vector<UnitAmount>& rest) {
  sum.usage.add(run.usage, share);
  for (std::size_t i = 0; i < rest.size(); ++i) {
    const Cost charged =
        share.ends ? rest[i].charged : part_of(run.amounts[i].charged, share.of_time);
    rest[i].charged -= charged;
    UnitAmount& amount = entry_for(sum.amounts, &UnitAmount::unit, rest[i].unit);
    amount.charged += charged;
    if (share.ends) amount.idle += rest[i].idle;
  }
  for (const auto& [place, core_s] : run.by_efficiency)
    entry_for(sum.by_efficiency, &CoreTimeOfClass::place, place).core_s += core_s * share.of_time;
  if (!share.ends) return;
  sum.waits.insert(sum.waits.end(), run.waits.begin(), run.waits.end());
  sum.worst_waste = std::max(sum.worst_waste, run.worst_waste);
}

}  // namespace

void note_first_start(FirstStarts& starts, std::int64_t cluster_id, std::string_view host,
                      std::int64_t time) {
  std::int64_t& first = starts[cluster_id].try_emplace(std::string(host), time).first->second;
  first = std::min(first, time);
}

void DaySums::add(const ReportedRun& run, const Charge& charge) {
  set_to_run(one_, run, charge, policy_);
  const bool began_today = day_.begin <= run.start_time && run.start_time < day_.end;
  const Period first_day = began_today ? day_ : calendar_.day_around(run.start_time);
  one_.start_time = first_day.begin;
  auto row = rows_.find({one_.user, one_.payer});
  if (row == rows_.end()) row = rows_.try_emplace({kept(one_.user), kept(one_.payer)}).first;
  Sums& sums = row->second;
  sums.run_ids.push_back(run.id);

  const auto length_s = static_cast<double>(one_.spread.length_s());
  const auto share_in = [&](Period days) {
    return static_cast<double>(one_.spread.overlap_with(days).length_s()) / length_s;
  };
  std::vector<UnitAmount> rest = one_.amounts;
  const bool began_earlier = length_s > 0 && !began_today;
  for (const Period days : {first_day, Period{first_day.end, day_.begin}}) {
    if (began_earlier && days.length_s() > 0)
      add_part_of_run(part_for(sums, days), one_, {share_in(days), share_in(days), false}, rest);
  }
  const double last = began_earlier ? share_in(day_) : 1;
  add_part_of_run(part_for(sums, {}), one_, {last, last, true}, rest);

  for (const HostCores& node : hosts_in(run.hosts))
    note_first_start(first_starts_, run.cluster_id, node.host, run.start_time);
}

std::string_view DaySums::kept(std::string_view text) {
  const auto found = texts_.find(text);
  return found != texts_.end() ? *found : *texts_.emplace(text).first;
}

UsePart& DaySums::part_for(Sums& sums, Period spread) {
  UseKey key = one_;
  if (const auto found = sums.parts.find({key, spread.begin}); found != sums.parts.end())
    return found->second;
  for (std::string_view* text :
       {&key.user, &key.payer, &key.group, &key.account, &key.queue, &key.qos, &key.charged_class})
    *text = kept(*text);
  return sums.parts[{key, spread.begin}] = {key, spread, day_.begin};
}

}  // namespace jobmeter
