#pragma once

// Whatever a hook's work does, be it to throw, crash or hang, the scheduler sees a silent program
// that exits with 0 within two seconds, times `deadline_factor`.

#include <functional>

#include "mom_hook/runs/node.h"

namespace jobmeter::node {

// The hook forks a child to do the work, and waits. This is the child's handle on the hook.
class Hook {
 public:
  Hook(pid_t caller, pid_t hook, Descriptor done)
      : caller_(caller), hook_(hook), done_(std::move(done)) {}

  // The process that ran the hook.
  pid_t caller() const { return caller_; }

  // Whether the hook has exited, so that the caller has gone on without this work.
  bool has_returned() const { return getppid() != hook_; }

  // Lets the hook exit, and lifts the time limit from the work that remains.
  void release();

 private:
  pid_t caller_;
  pid_t hook_;
  Descriptor done_;
};

// Always returns 0.
int run_hook(const std::function<Node()>& open_node,
             const std::function<void(const Node&, Hook&)>& work);

}  // namespace jobmeter::node
