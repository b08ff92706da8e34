#pragma once

// A prepared statement that takes and gives plain C++ values. NULL is an empty optional.

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "reconciler/store/database.h"

namespace jobmeter {

class Query {
 public:
  Query(const Database& database, const std::string& sql) : statement_(database.sql(), sql) {}

  // Starts over with these parameters.
  template <typename... Values>
  Query& with(const Values&... values) {
    statement_.reset();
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
  int run() { return statement_.exec(); }

  // Steps to the next row, and reads its first columns into `targets`.
  template <typename... Targets>
  bool next(Targets&... targets) {
    next_column_ = 0;
    if (!statement_.executeStep()) return false;
    read(targets...);
    return true;
  }

  // Reads the columns that come next.
  template <typename... Targets>
  void read(Targets&... targets) {
    (assign(statement_.getColumn(next_column_++), targets), ...);
  }

  // The first column of the first row, if there is a row and that is not NULL.
  template <typename T>
  std::optional<T> single() {
    std::optional<T> value;
    next(value);
    statement_.reset();
    return value;
  }

  SQLite::Statement& statement() { return statement_; }

 private:
  template <typename T>
  void bind(const std::optional<T>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }

  template <typename T>
  void bind(const T& value) {
    if constexpr (std::is_same_v<T, std::nullopt_t>) {
      statement_.bind(next_parameter_++);
    } else if constexpr (std::is_integral_v<T>) {
      statement_.bind(next_parameter_++, static_cast<std::int64_t>(value));
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      statement_.bind(next_parameter_++, std::string(value));
    } else {
      statement_.bind(next_parameter_++, value);
    }
  }

  template <typename T>
  static void assign(const SQLite::Column& column, std::optional<T>& target) {
    column.isNull() ? target.reset() : assign(column, target.emplace());
  }

  // A string_view lasts until the next row. NULL gives an empty string, or 0.
  template <typename T>
  static void assign(const SQLite::Column& column, T& target) {
    if constexpr (std::is_integral_v<T>) {
      target = static_cast<T>(column.getInt64());
    } else if constexpr (std::is_floating_point_v<T>) {
      target = column.getDouble();
    } else {
      const auto* const bytes = static_cast<const char*>(column.getBlob());
      target = std::string_view(bytes, static_cast<std::size_t>(column.getBytes()));
    }
  }

  SQLite::Statement statement_;
  int next_parameter_ = 1;
  int next_column_ = 0;
};

}  // namespace jobmeter
