#include "reconciler/schedulers/pbs/erasing.h"

#include <fmt/format.h>

#include <map>

#include "parsers/text.h"
#include "parsers/values.h"
#include "reconciler/schedulers/pbs/logged_run.h"
#include "reconciler/schedulers/pbs/reservations.h"

namespace jobmeter {
namespace {

// Parts of a text, by where they begin, with their length and what takes their place.
using Replacements = std::map<const char*, std::pair<std::size_t, std::string>>;

void replace_part(Replacements& all, std::string_view part, std::string text) {
  if (!part.empty() && part != text) all[part.data()] = {part.size(), std::move(text)};
}

// `replace` gets each of the people in such fields as owner=wren@head and authorized_users=a,b.
void for_each_person(std::string_view text, const auto& replace) {
  for (const std::string_view word : split(text, " ")) {
    const std::string_view key = word.substr(0, word.find('='));
    if (key == word || (key != "owner" && key != "requestor" && key != "authorized_users"))
      continue;
    for (const std::string_view person : split(word.substr(key.size() + 1), ",+\""))
      replace(person);
  }
}

Replacements in_record(const Record& record, const JobErasure& job) {
  const Erasures& erasures = job.erasures;
  Replacements all;
  const auto name_of_person = [](std::string_view person) {
    return person.substr(0, person.find('@'));
  };
  // The host that someone worked from goes with their name.
  const auto erase_person = [&](std::string_view person) {
    replace_part(all, person, erasures.pseudonym_of(name_of_person(person)));
  };
  const JobFields fields = parse_job_fields(record.text);
  const std::string_view user = fields[Key::kUser];
  const auto start = parse_integer(fields[Key::kStart]);
  if (is_reservation_record(record)) {
    for_each_person(record.text, [&](std::string_view person) {
      if (erasures.has_user(name_of_person(person), record.stamp - kDayS)) erase_person(person);
    });
    replace_part(all, fields[Key::kAccount],
                 erasures.erased_if_due(fields[Key::kAccount], record.stamp - kDayS));
  } else if (record.type == "a") {
    if (job.has_erased_run() || erasures.covers("", record.stamp, record.stamp) ||
        erasures.has_user_in(record.text, record.stamp - kDayS))
      replace_part(all, record.text,
                   fmt::format("Resource_List.walltime={}", fields[Key::kRequestedWalltime]));
  } else if (start && job.covers(user, *start)) {
    for_each_person(record.text, erase_person);
    for (const Key key : {Key::kUser, Key::kGroup, Key::kAccount, Key::kProject})
      replace_part(all, fields[key], erasures.unless_named_after(user, fields[key]));
    replace_part(all, fields[Key::kJobName], "");
  } else {
    for_each_person(record.text, [&](std::string_view person) {
      if (start ? erasures.has_user(name_of_person(person), *start)
                : job.has_erased_run() ||
                      erasures.covers(name_of_person(person), record.stamp - kDayS, record.stamp))
        erase_person(person);
    });
  }
  return all;
}

}  // namespace

std::string erased_pbs_event(std::string_view text, const JobErasure& job) {
  std::string erased;
  const char* copied = text.data();
  for (const auto& [begin, change] : in_record(parse_record(text).value(), job)) {
    if (begin < copied) continue;  // It lies in a job's name.
    erased.append(copied, begin).append(change.second);
    copied = begin + change.first;
  }
  return erased.append(copied, text.data() + text.size());
}

}  // namespace jobmeter
