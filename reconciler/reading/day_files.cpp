#include "reconciler/reading/day_files.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "parsers/values.h"
#include "reconciler/model/calendar.h"
#include "reconciler/model/digest.h"

namespace jobmeter {
namespace {

std::uint64_t listing_digest(const FolderEntry& entry) {
  return static_cast<std::uint64_t>(digest_of(entry.name, entry.inode));
}

// A file that is added or replaced shows in the listing. One that is changed in place does not, so
// each folder's are looked at once an hour, at a minute of its own, and always until they are
// quiet.
bool is_due_for_check(const std::string& folder, const FolderNote& note) {
  constexpr std::int64_t kHourS = 3600;
  const std::int64_t shift_s = (digest_of(folder) & INT32_MAX) % kHourS;
  return note.last_modified_time > note.checked_time - kDayS / 2 ||
         (note.checked_time + shift_s) / kHourS != (reconcile_time() + shift_s) / kHourS;
}

}  // namespace

std::optional<std::int64_t> time_in_file_name(std::string_view name) {
  const std::int64_t number = parse_integer(name.substr(0, name.find('.'))).value_or(0);
  if (number < 1970'01'01 || number > 9999'12'31) return std::nullopt;
  const int digits = static_cast<int>(number);
  const auto date = std::chrono::year(digits / 10'000) / (digits / 100 % 100) / (digits % 100);
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() * kDayS;
}

std::time_t reconcile_time() {
  static const std::time_t now = std::time(nullptr);
  return now;
}

// The spare day is for zones and slow copies.
bool is_named_for_a_past_day(std::string_view name) {
  const auto time = time_in_file_name(name);
  return time && *time <= reconcile_time() - 2 * kDayS;
}

bool belongs_in_note(const FolderEntry& entry) {
  return entry.name.find(".jsonl") != entry.name.npos && is_named_for_a_past_day(entry.name);
}

void add_to_note(const FolderEntry& entry, const struct stat& status, FolderNote& note) {
  const std::array<std::int64_t, 6> state = {static_cast<std::int64_t>(status.st_ino),
                                             status.st_size,
                                             status.st_mtim.tv_sec,
                                             status.st_mtim.tv_nsec,
                                             status.st_ctim.tv_sec,
                                             status.st_ctim.tv_nsec};
  note.last_name = std::max(note.last_name, entry.name);
  note.listing_digest += listing_digest(entry);
  note.states_digest += static_cast<std::uint64_t>(
      digest_of({reinterpret_cast<const char*>(state.data()), sizeof state}));
  note.last_modified_time = std::max<std::int64_t>(note.last_modified_time, status.st_mtim.tv_sec);
  note.is_saved = false;
}

std::int64_t drop_noted_entries(const std::string& folder, int descriptor, FolderNote& note,
                                std::vector<FolderEntry>& entries) {
  const auto noted = std::partition(entries.begin(), entries.end(), [&](const FolderEntry& entry) {
    return entry.name > note.last_name || !belongs_in_note(entry);
  });
  FolderNote now;
  const bool checks = is_due_for_check(folder, note);
  for (const FolderEntry& entry : std::span(noted, entries.end())) {
    if (!checks) {
      now.listing_digest += listing_digest(entry);
    } else if (struct stat status{}; fstatat(descriptor, entry.name.c_str(), &status, 0) == 0) {
      add_to_note(entry, status, now);
    }
  }
  const bool holds = now.listing_digest == note.listing_digest &&
                     (!checks || now.states_digest == note.states_digest);
  if (!holds) {
    note = {.checked_time = reconcile_time()};
    return 0;
  }
  if (checks) note.checked_time = reconcile_time();
  if (checks) note.is_saved = false;
  const std::int64_t count = entries.end() - noted;
  entries.erase(noted, entries.end());
  return count;
}

}  // namespace jobmeter
