#include "reconciler/store/sqlite/row_inserter.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace jobmeter {
namespace {

std::string insert_statement(std::string_view table, std::string_view columns, std::size_t rows,
                             std::size_t column_count, RowInserter::OnConflict on_conflict) {
  return fmt::format("INSERT OR {} INTO {} {} VALUES {}",
                     on_conflict == RowInserter::OnConflict::kReplace ? "REPLACE" : "IGNORE", table,
                     columns, rows_of_parameters(rows, column_count));
}

}  // namespace

// Older SQLite takes 999 parameters.
RowInserter::RowInserter(const Database& database, const std::string& table,
                         std::string_view columns, std::size_t column_count, OnConflict on_conflict)
    : database_(database),
      table_(table),
      rows_at_once_(std::min<std::size_t>(20, 999 / column_count)),
      one_(database, insert_statement(table, columns, 1, column_count, on_conflict)),
      many_(database, insert_statement(table, columns, rows_at_once_, column_count, on_conflict)) {}

std::size_t RowInserter::insert_at_once(std::size_t first, std::size_t count, const BindRow& bind) {
  Query& query = (count == 1 ? one_ : many_).with();
  for (std::size_t row = first; row < first + count; ++row) bind(query, row);
  return static_cast<std::size_t>(query.run());
}

void RowInserter::insert(std::size_t row_count, const BindRow& bind) {
  for (std::size_t row = 0, count = 0; row < row_count; row += count) {
    count = row_count - row >= rows_at_once_ ? rows_at_once_ : 1;
    insert_at_once(row, count, bind);
  }
}

// SQLite looks for the place of each row that brings its own id, but appends one that has none.
std::vector<std::int64_t> RowInserter::insert_with_ids(std::size_t row_count, const BindRow& bind) {
  std::vector<std::int64_t> ids(row_count);
  bool one_by_one = false;
  for (std::size_t row = 0; row < row_count;) {
    const bool is_many = !one_by_one && row_count - row >= rows_at_once_;
    const std::size_t count = is_many ? rows_at_once_ : 1;
    const std::size_t inserted = insert_at_once(row, count, bind);
    const std::int64_t first_id =
        database_.sql().getLastInsertRowid() - static_cast<std::int64_t>(inserted) + 1;
    if (inserted == count) {
      std::iota(&ids[row], &ids[row] + count, first_id);
    } else if (inserted > 0) {  // There is no telling which, so they are taken back.
      Query(database_, fmt::format("DELETE FROM {} WHERE id >= ?", table_)).run_with(first_id);
      one_by_one = true;
      continue;
    }
    row += count;
  }
  return ids;
}

}  // namespace jobmeter
