#include "reconciler/schedulers/pbs/reservations.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "parsers/pbs/placement.h"
#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/model/system_accounts.h"

namespace jobmeter {
namespace {

// The word after the first `key`, such as " start=".
std::string_view word_after(std::string_view text, std::string_view key) {
  const std::size_t at = text.find(key);
  if (at == text.npos) return {};
  text.remove_prefix(at + key.size());
  return text.substr(0, text.find(' '));
}

// In a B record, the owner's name and account come before this, and the server's own fields after.
std::string servers_part_of(const Record& record) {
  return fmt::format(" queue={} ctime=", job_number(record.id));
}

void set_reserved_nodes(std::string_view vnodes, Reservation& reservation) {
  const auto chunks = parse_exec_vnode(vnodes);
  if (!chunks) return;
  std::set<std::string_view> hosts;
  std::int64_t cores = 0;
  for (const VnodeChunk& chunk : *chunks) {
    hosts.insert(chunk.first_vnode.substr(0, chunk.first_vnode.find('[')));
    cores += chunk.cores.value_or(0);
  }
  reservation.hosts = valid_utf8(fmt::to_string(fmt::join(hosts, ",")));
  reservation.node_count = std::ssize(hosts);
  if (cores <= kMostCores) reservation.core_count = cores;
}

// What a B or Y record says. Nothing if it cannot be read.
std::optional<Reservation> reservation_of(const Record& record) {
  Reservation one{.id = std::string(job_number(record.id)), .is_maintenance = record.id[0] == 'M'};
  one.name = one.id;
  std::string_view text = record.text;
  if (record.type == "B") {
    const std::string mark = servers_part_of(record);
    const std::size_t at = text.find(mark);
    if (!text.starts_with("owner=") || at == text.npos || at != text.rfind(mark))
      return std::nullopt;
    const std::string_view owner = word_after(text, "owner=");
    one.user = valid_utf8(owner.substr(0, owner.find('@')));
    constexpr std::string_view kAccount = " account=";
    if (const std::size_t key = text.substr(0, at).find(kAccount); key != text.npos) {
      const auto account = unquoted(text.substr(0, at).substr(key + kAccount.size()));
      if (!account.empty()) one.accounts = {valid_utf8(account)};
    }
    text.remove_prefix(at);
  }
  const auto start = parse_integer(word_after(text, " start="));
  const auto end = parse_integer(word_after(text, " end="));
  if (!(start > 0) || !(end >= start)) return std::nullopt;
  one.time = {*start, std::min(*end, kLatestTime)};
  set_reserved_nodes(word_after(text, " nodes="), one);
  return one;
}

// Follows one reservation through its records. A standing one begins many times.
class ReservationHistory {
 public:
  explicit ReservationHistory(const Calendar& calendar) : calendar_(calendar) {}

  void take(const Record& record, std::int64_t source_id) {
    const bool is_removal = record.type != "B" && record.type != "Y";
    const auto told = is_removal ? std::nullopt : reservation_of(record);
    if (is_removal && !stretches_.empty()) end_at(time_of(record));
    if (!told) return;
    if (!stretches_.empty() && told->time.begin < stretches_.back().time.end) {
      alter(*told, time_of(record));
    } else if (record.type == "B") {
      Reservation& begun = stretches_.emplace_back(*told);
      begun.group = primary_group_of(begun.user);
      begun.source_id = source_id;
      begin_stamp_ = record.stamp;
      begin_time_ = told->time.begin;
    }
  }

  std::vector<Reservation> stretches() && {
    std::erase_if(stretches_, [](const Reservation& one) { return one.time.length_s() == 0; });
    return std::move(stretches_);
  }

 private:
  // Stamps have no zone, but B is written at the start. Where that fits the database's zone, a
  // change of summer time is allowed for.
  std::int64_t time_of(const Record& record) const {
    constexpr std::int64_t kZoneStepS = 900;
    const std::int64_t lag_s = begin_stamp_ - calendar_.wall_clock_at(begin_time_);
    const std::int64_t shift_s =
        (lag_s + (lag_s < 0 ? -1 : 1) * kZoneStepS / 2) / kZoneStepS * kZoneStepS;
    return calendar_.time_at_wall_clock(record.stamp - shift_s, begin_time_);
  }

  void end_at(std::int64_t time) {
    Period& last = stretches_.back().time;
    last.end = std::clamp(time, last.begin, std::max(last.begin, last.end));
  }

  void alter(const Reservation& told, std::int64_t time) {
    Reservation next = stretches_.back();
    if (told.core_count && (told.hosts != next.hosts || told.core_count != next.core_count)) {
      end_at(time);
      std::tie(next.hosts, next.node_count, next.core_count) =
          std::tie(told.hosts, told.node_count, told.core_count);
      next.time.begin = stretches_.back().time.end;
      stretches_.push_back(next);
    }
    stretches_.back().time.end = told.time.end;
  }

  const Calendar& calendar_;
  std::vector<Reservation> stretches_;
  std::int64_t begin_stamp_ = 0;
  std::int64_t begin_time_ = 0;
};

}  // namespace

bool is_reservation_id(std::string_view id) {
  const std::string_view number = job_number(id);
  return number.size() > 1 && std::string_view("RSM").find(number[0]) != number.npos &&
         number.find_first_not_of("0123456789", 1) == number.npos;
}

bool is_reservation_record(const Record& record) {
  return record.type.size() == 1 &&
         std::string_view("BYKkA").find(record.type) != record.type.npos &&
         is_reservation_id(record.id);
}

std::string_view flaw_in_reservation(const Record& record) {
  return record.type != "B" || reservation_of(record)
             ? ""
             : "the reservation's owner, queue, start or end is missing, or is there twice";
}

std::vector<Reservation> reservations_in(const std::vector<Event>& events,
                                         const Calendar& calendar) {
  std::vector<std::pair<Record, std::int64_t>> records;
  for (const Event& event : events) {
    const Record record = parse_record(event.text).value();
    if (is_reservation_record(record)) records.emplace_back(record, event.location.source_id);
  }
  // Within a second: it begins, is altered, and is removed.
  std::ranges::sort(records, {}, [](const auto& one) {
    return std::tuple(one.first.stamp, std::string_view("BY").find(one.first.type), one.first.text);
  });
  ReservationHistory history(calendar);
  for (const auto& [record, source_id] : records) history.take(record, source_id);
  return std::move(history).stretches();
}

}  // namespace jobmeter
