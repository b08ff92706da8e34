#pragma once

// Prepared statements that are kept for their next use. The service runs the same few for every
// caller, and to prepare one over its views takes longer than to run it.

#include <sqlite3.h>

#include <string>
#include <unordered_map>

namespace jobmeter {

class StatementCache {
 public:
  StatementCache() = default;
  StatementCache(const StatementCache&) = delete;
  StatementCache& operator=(const StatementCache&) = delete;
  ~StatementCache() { clear(); }

  // Null if it has none.
  sqlite3_stmt* take(const std::string& sql);
  void put_back(sqlite3_stmt* statement);

 private:
  void clear();

  std::unordered_multimap<std::string, sqlite3_stmt*> idle_;
};

}  // namespace jobmeter
