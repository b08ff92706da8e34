#pragma once

#include <future>

#include "reconciler/store/database.h"

namespace jobmeter {

// For a long series of large transactions. SQLite commits to the -wal file, and later copies from
// there into the database, which is called a checkpoint. While this object lasts, another thread
// does that copying and all the waiting for the disk, which saves a first load 5 to 12%. A power
// cut may then undo the last few transactions, each as a whole.
class Checkpointer {
 public:
  explicit Checkpointer(Database& database) : database_(database) {}
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer();

  // Like Database::transaction().
  void transaction(const std::function<void()>& work);

 private:
  Database& database_;
  std::future<void> checkpoint_;
  int transactions_ = 0;
};

}  // namespace jobmeter
