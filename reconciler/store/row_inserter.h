#pragma once

// Inserts many rows with one statement, which is several times faster than one for each.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reconciler/store/query.h"

namespace jobmeter {

class RowInserter {
 public:
  // Binds the values of one row, which must last until insert() returns.
  using BindRow = std::function<void(Query&, std::size_t row)>;
  using BindRowWithId = std::function<void(Query&, std::size_t row, std::int64_t id)>;

  // `columns` is a list in brackets, or empty for all. A row whose key is there is left out.
  RowInserter(const Database& database, const std::string& table, std::string_view columns,
              std::size_t column_count);

  // Returns how many were not left out.
  std::size_t insert(std::size_t row_count, const BindRow& bind);

  // Gives the rows the next ids, and returns each row's, or 0 where it was left out.
  std::vector<std::int64_t> insert_with_ids(std::size_t row_count, const BindRowWithId& bind);

 private:
  const Database& database_;
  std::string table_;
  std::size_t rows_at_once_;
  Query one_;
  Query many_;
};

}  // namespace jobmeter
