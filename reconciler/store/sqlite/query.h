#pragma once

// A prepared statement that takes and gives plain C++ values. NULL is an empty optional, and
// an enumeration is stored by name.
// It uses SQLite's own calls, as SQLiteCpp's cannot bind a string_view and count a reference for
// each column read.

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Exception.h>
#include <sqlite3.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "reconciler/model/names.h"
#include "reconciler/store/database.h"
#include "reconciler/store/sqlite/statement_cache.h"

namespace jobmeter {

// Bytes that are not text.
struct Blob {
  std::string_view bytes;
};

// "(?,?),(?,?)".
inline std::string rows_of_parameters(std::size_t rows, std::size_t columns) {
  std::string sql;
  for (std::size_t i = 0; i < rows * columns; ++i) sql += i % columns == 0 ? "),(?" : ",?";
  return sql.substr(2) + ')';
}

class Query {
 public:
  Query(const Database& database, const std::string& sql) {
    sqlite3* const connection = database.sql().getHandle();
    StatementCache* const cache = database.statement_cache();
    if (cache != nullptr) handle_ = cache->take(sql);
    if (handle_ == nullptr &&
        sqlite3_prepare_v2(connection, sql.c_str(), -1, &handle_, nullptr) != SQLITE_OK) {
      throw SQLite::Exception(connection);
    }
    owner_ = {handle_, Release{cache}};
  }

  // Starts over with these parameters.
  template <typename... Values>
  Query& with(const Values&... values) {
    sqlite3_reset(handle_);
    next_parameter_ = 1;
    return also(values...);
  }

  // Binds the parameters that come next.
  template <typename... Values>
  Query& also(const Values&... values) {
    (bind(values), ...);
    return *this;
  }

  // Runs a statement that returns no rows, and tells how many it changed.
  int run() {
    step();
    return sqlite3_changes(sqlite3_db_handle(handle_));
  }

  template <typename... Values>
  int run_with(const Values&... values) {
    return with(values...).run();
  }

  // Steps to the next row, and reads its first columns into `targets`.
  template <typename... Targets>
  bool next(Targets&... targets) {
    next_column_ = 0;
    if (!step()) return false;
    read(targets...);
    return true;
  }

  // Reads the columns that come next.
  template <typename... Targets>
  void read(Targets&... targets) {
    (assign(sqlite3_column_value(handle_, next_column_++), targets), ...);
  }

  // The first column of the first row, if there is a row and that is not NULL.
  template <typename T>
  std::optional<T> single() {
    std::optional<T> value;
    next(value);
    sqlite3_reset(handle_);
    return value;
  }

  // Whether the column that comes next holds text.
  bool at_text() const { return sqlite3_column_type(handle_, next_column_) == SQLITE_TEXT; }

 private:
  struct Release {
    StatementCache* cache;
    void operator()(sqlite3_stmt* statement) const {
      cache != nullptr ? cache->put_back(statement) : void(sqlite3_finalize(statement));
    }
  };

  bool step() {
    const int result = sqlite3_step(handle_);
    if (result == SQLITE_ROW || result == SQLITE_DONE) return result == SQLITE_ROW;
    throw SQLite::Exception(sqlite3_db_handle(handle_), result);
  }

  template <typename T>
  void bind(const std::optional<T>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }

  template <typename T>
  void bind(const T& value) {
    const int index = next_parameter_++;
    int result = SQLITE_OK;
    if constexpr (std::is_same_v<T, std::nullopt_t>) {
      result = sqlite3_bind_null(handle_, index);
    } else if constexpr (std::is_integral_v<T>) {
      result = sqlite3_bind_int64(handle_, index, static_cast<std::int64_t>(value));
    } else if constexpr (Named<T>) {
      result = sqlite3_bind_text(handle_, index, name_of(value), -1, SQLITE_STATIC);
    } else if constexpr (std::is_floating_point_v<T>) {
      result = sqlite3_bind_double(handle_, index, value);
    } else if constexpr (std::is_same_v<T, Blob>) {
      result = sqlite3_bind_blob64(handle_, index, not_null(value.bytes), value.bytes.size(),
                                   SQLITE_TRANSIENT);
    } else {
      const std::string_view text = value;
      result = sqlite3_bind_text64(handle_, index, not_null(text), text.size(), SQLITE_TRANSIENT,
                                   SQLITE_UTF8);
    }
    if (result != SQLITE_OK) throw SQLite::Exception(sqlite3_errstr(result), result);
  }

  static const char* not_null(std::string_view text) { return text.empty() ? "" : text.data(); }

  template <typename T>
  static void assign(sqlite3_value* value, std::optional<T>& target) {
    sqlite3_value_type(value) == SQLITE_NULL ? target.reset() : assign(value, target.emplace());
  }

  // A string_view lasts until the next row. NULL gives an empty string, 0 or the first name.
  template <typename T>
  static void assign(sqlite3_value* value, T& target) {
    if constexpr (std::is_integral_v<T>) {
      target = static_cast<T>(sqlite3_value_int64(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      target = sqlite3_value_double(value);
    } else if constexpr (Named<T>) {
      std::string_view name;
      assign(value, name);
      target = name.empty() ? T() : value_named<T>(name);
    } else {
      const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(value));
      target = std::string_view(bytes, static_cast<std::size_t>(sqlite3_value_bytes(value)));
    }
  }

  sqlite3_stmt* handle_ = nullptr;
  std::unique_ptr<sqlite3_stmt, Release> owner_;
  int next_parameter_ = 1;
  int next_column_ = 0;
};

}  // namespace jobmeter
