#pragma once

// Inserts many rows with one statement, which saves a first load of logs a tenth of its time.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/store/sqlite/query.h"

namespace jobmeter {

class RowInserter {
 public:
  // Binds the values of one row.
  using BindRow = std::function<void(Query&, std::size_t row)>;

  // What becomes of a row whose key is there already.
  enum class OnConflict : std::uint8_t { kLeaveOut, kReplace };

  // `columns` is a list in brackets, or empty for all.
  RowInserter(const Database& database, const std::string& table, std::string_view columns,
              std::size_t column_count, OnConflict on_conflict = OnConflict::kLeaveOut);

  void insert(std::size_t row_count, const BindRow& bind);

  // For rows whose `id` is bound as NULL. Returns the id that each got, or 0 where it was left out.
  std::vector<std::int64_t> insert_with_ids(std::size_t row_count, const BindRow& bind);

 private:
  // With one statement, so `count` is 1 or rows_at_once_. Returns how many were not left out.
  std::size_t insert_at_once(std::size_t first, std::size_t count, const BindRow& bind);

  const Database& database_;
  std::string table_;
  std::size_t rows_at_once_;
  Query one_;
  Query many_;
};

}  // namespace jobmeter
