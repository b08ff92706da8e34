#include "reconciler/store/row_inserter.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace jobmeter {
namespace {

std::string insert_statement(std::string_view table, std::string_view columns, std::size_t rows,
                             std::size_t column_count) {
  return fmt::format("INSERT OR IGNORE INTO {} {} VALUES {}", table, columns,
                     rows_of_parameters(rows, column_count));
}

}  // namespace

// Older SQLite takes 999 parameters.
RowInserter::RowInserter(const Database& database, const std::string& table,
                         std::string_view columns, std::size_t column_count)
    : database_(database),
      table_(table),
      rows_at_once_(std::min<std::size_t>(20, 999 / column_count)),
      one_(database, insert_statement(table, columns, 1, column_count)),
      many_(database, insert_statement(table, columns, rows_at_once_, column_count)) {}

std::size_t RowInserter::insert(std::size_t row_count, const BindRow& bind) {
  std::size_t inserted = 0;
  for (std::size_t row = 0; row < row_count;) {
    const bool is_many = row_count - row >= rows_at_once_;
    Query& query = (is_many ? many_ : one_).with();
    for (const std::size_t end = row + (is_many ? rows_at_once_ : 1); row < end; ++row)
      bind(query, row);
    inserted += static_cast<std::size_t>(query.run());
  }
  return inserted;
}

std::vector<std::int64_t> RowInserter::insert_with_ids(std::size_t row_count,
                                                       const BindRowWithId& bind) {
  if (row_count == 0) return {};
  const std::int64_t first =
      Query(database_, "SELECT max(id) FROM " + table_).single<std::int64_t>().value_or(0) + 1;
  std::vector<std::int64_t> ids(row_count);
  std::iota(ids.begin(), ids.end(), first);
  if (insert(row_count, [&](Query& query, std::size_t row) { bind(query, row, ids[row]); }) ==
      row_count)
    return ids;
  std::ranges::fill(ids, 0);
  Query added(database_, fmt::format("SELECT id FROM {} WHERE id >= ?", table_));
  added.with(first);
  for (std::int64_t id = 0; added.next(id);) ids[static_cast<std::size_t>(id - first)] = id;
  return ids;
}

}  // namespace jobmeter
