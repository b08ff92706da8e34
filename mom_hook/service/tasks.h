#pragma once

// Puts the tasks that the scheduler spawns into their jobs, and remembers whose tasks were missed.

#include "mom_hook/runs/node.h"
#include "mom_hook/service/requests.h"

namespace jobmeter::node {

class TaskJoiner : public RequestActions {
 public:
  explicit TaskJoiner(const Node& node) : node_(node) {}

  bool join(const Peer& peer, const std::string& job_id) override;
  bool catch_up() override;

  // A starter gave up, or was turned away unheard. Any of that user's runs may have lost a task.
  void note_missed(uid_t uid) { missed_users_.insert(uid); }
  void note_outage() { was_down_ = true; }

 private:
  const Node& node_;
  std::set<uid_t> missed_users_;
  bool was_down_ = true;  // Runs that opened before the service started may have lost tasks.
};

}  // namespace jobmeter::node
