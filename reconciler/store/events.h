#pragma once

// Rows of `event`, and the marks on jobs whose runs are to be derived again.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/model/batch.h"
#include "reconciler/store/fact_places.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

struct StoredEvents {
  std::vector<Event> events;
  std::vector<std::int64_t> ids;
};

class EventTable {
 public:
  EventTable(const Database& database, std::int64_t cluster_id);

  void mark(std::string_view job_id);
  void mark_all();  // Marks every day too.
  std::int64_t pending_count() const;
  // Up to `most` job numbers, which are then no longer pending.
  std::vector<std::string> take_pending(int most);

  // False if it is there already.
  bool insert(const Event& event);
  FactPlace place_of(const Event& event);
  StoredEvents events_of(const std::string& job_number);
  // The event keeps its place in the order. Another that has that text already is removed.
  void replace_text(std::int64_t id, const std::string& text);
  void remove_event(std::int64_t id);

 private:
  const Database& database_;
  std::int64_t cluster_id_;
  Query mark_;
  Query insert_event_;
  Query find_event_;
  Query events_;
  Query delete_event_;
};

}  // namespace jobmeter
