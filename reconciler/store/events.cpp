#include "reconciler/store/events.h"

#include <fmt/format.h>

#include "reconciler/model/digest.h"
#include "reconciler/store/runs.h"

namespace jobmeter {
namespace {

std::int64_t event_digest(const Event& event) {
  std::string unspaced = event.text;  // Wrapping changes a record's spaces, and nothing else.
  std::erase(unspaced, ' ');
  return digest_of(unspaced);
}

}  // namespace

EventTable::EventTable(const Database& database, std::int64_t cluster_id)
    : database_(database),
      cluster_id_(cluster_id),
      mark_(database, "INSERT OR IGNORE INTO pending_job VALUES (?, ?)"),
      insert_event_(database, "INSERT OR IGNORE INTO event VALUES (?, ?, ?, ?, ?, ?)"),
      find_event_(database,
                  "SELECT rowid, source_id, line FROM event WHERE cluster_id = ? AND job_number = "
                  "? AND digest = ?"),
      events_(database,
              // In the table's order, and not in that of their digests.
              "SELECT rowid, text, source_id, line FROM event WHERE rowid IN ("
              "SELECT rowid FROM event WHERE cluster_id = ? AND job_number = ?)"),
      delete_event_(database, "DELETE FROM event WHERE rowid = ?") {}

void EventTable::mark(std::string_view job_id) { mark_.run_with(cluster_id_, job_number(job_id)); }

void EventTable::mark_all() {
  Query(database_, fmt::format(R"(
      INSERT OR IGNORE INTO pending_job
      SELECT ?1, {} FROM run WHERE cluster_id = ?1
      UNION ALL SELECT ?1, job_number FROM event WHERE cluster_id = ?1
      UNION ALL SELECT ?1, job_number FROM node_record WHERE cluster_id = ?1)",
                               kJobNumberOfRun))
      .run_with(cluster_id_);
  Query(database_, R"(
      INSERT OR IGNORE INTO pending_day
      SELECT DISTINCT ?1, end_time / 86400 FROM run WHERE cluster_id = ?1
      UNION ALL SELECT ?1, day FROM day_summary WHERE cluster_id = ?1)")
      .run_with(cluster_id_);
}

std::int64_t EventTable::pending_count() const {
  Query count(database_, "SELECT count(*) FROM pending_job WHERE cluster_id = ?");
  return *count.with(cluster_id_).single<std::int64_t>();
}

std::vector<std::string> EventTable::take_pending(int most) {
  std::vector<std::string> numbers;
  Query first(
      database_,
      "SELECT job_number FROM pending_job WHERE cluster_id = ? ORDER BY job_number LIMIT ?");
  first.with(cluster_id_, most);
  for (std::string number; first.next(number);) numbers.push_back(number);
  if (!numbers.empty()) {
    Query(database_, "DELETE FROM pending_job WHERE cluster_id = ? AND job_number <= ?")
        .run_with(cluster_id_, numbers.back());
  }
  return numbers;
}

bool EventTable::insert(const Event& event) {
  return insert_event_.run_with(cluster_id_, job_number(event.job_id), event_digest(event),
                                Blob{event.text}, event.location.source_id,
                                event.location.line) > 0;
}

FactPlace EventTable::place_of(const Event& event) {
  FactPlace place;
  find_event_.with(cluster_id_, job_number(event.job_id), event_digest(event))
      .next(place.id, place.location.source_id, place.location.line);
  find_event_.with();
  return place;
}

StoredEvents EventTable::events_of(const std::string& job_number) {
  StoredEvents stored;
  events_.with(cluster_id_, job_number);
  for (std::int64_t id = 0; events_.next(id);) {
    Event& event = stored.events.emplace_back(Event{.job_id = job_number});
    events_.read(event.text, event.location.source_id, event.location.line);
    stored.ids.push_back(id);
  }
  return stored;
}

// Of two that are then alike, this one stays, so that a file which was read again lacks none.
void EventTable::replace_text(std::int64_t id, const std::string& text) {
  Query(database_, "UPDATE OR REPLACE event SET text = ?, digest = ? WHERE rowid = ?")
      .run_with(Blob{text}, event_digest({text}), id);
}

void EventTable::remove_event(std::int64_t id) { delete_event_.run_with(id); }

}  // namespace jobmeter
