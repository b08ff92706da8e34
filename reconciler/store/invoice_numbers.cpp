#include "reconciler/store/invoice_numbers.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <system_error>

#include "reconciler/store/sqlite/file_access.h"
#include "reconciler/store/sqlite/query.h"

namespace jobmeter {
namespace {

constexpr const char* kLastNumberSql = R"(
    SELECT max(ifnull((SELECT max(number) FROM invoice_number), 0),
               ifnull((SELECT value + 0 FROM setting WHERE name = 'last_invoice_number'), 0)))";

std::int64_t last_number_in(SQLite::Database& sql) {
  return sql.execAndGet(kLastNumberSql).getInt64();
}

std::string path_of_number_note(const std::filesystem::path& database) {
  return real_path(database).string() + "-invoice-number";
}

}  // namespace

GivenNumbers given_numbers(SQLite::Database& sql) {
  if (!sql.tableExists("invoice_number")) return {};
  GivenNumbers given{.last = last_number_in(sql)};
  SQLite::Statement rows(
      sql, "SELECT number, month, payer, total_minor, void FROM invoice_number ORDER BY number");
  while (rows.executeStep()) {
    given.known.push_back({rows.getColumn(0).getInt64(), rows.getColumn(1).getString(),
                           rows.getColumn(2).getString(), rows.getColumn(3).getInt64(),
                           rows.getColumn(4).getInt() != 0});
  }
  return given;
}

void keep_numbers_taken(Database& database, const GivenNumbers& given) {
  database.transaction([&] {
    Query insert(database, "INSERT OR IGNORE INTO invoice_number VALUES (?, ?, ?, ?, 1, NULL)");
    for (const GivenNumber& one : given.known)
      insert.run_with(one.number, one.month, one.payer, one.total_minor);
    if (given.last > last_invoice_number(database))
      database.set_setting("last_invoice_number", std::to_string(given.last));
  });
}

std::int64_t last_invoice_number(const Database& database) {
  return last_number_in(database.sql());
}

void number_invoices(Database& database, const std::string& after, const std::string& through) {
  const std::string first = database.setting(kFirstNumberSetting).value_or("");
  const std::int64_t last =
      std::max(last_invoice_number(database), database.number_setting(kFirstNumberSetting) - 1);
  Query insert(database, R"(
      INSERT INTO invoice_number
      SELECT number, month, payer, total_minor, 0,
             nullif(printf('%s%0*d', ?4, ?5, number), CAST(number AS TEXT))
      FROM (SELECT ?1 + row_number() OVER (ORDER BY month, payer) AS number, month, payer, total_minor
            FROM invoice WHERE month > ?2 AND month <= ?3))");
  const int count = insert.run_with(
      last, after, through, database.setting(kInvoicePrefixSetting).value_or(""), first.size());
  // Before the commit, so that the note is never behind.
  if (count > 0) note_last_number(database.path(), last + count);
}

std::vector<std::string> void_invoice_numbers(Database& database, const std::string& from_month) {
  std::vector<std::string> numbers;
  Query standing(database,
                 "SELECT ifnull(reference, number) FROM invoice_number WHERE month >= ? AND NOT "
                 "void ORDER BY number");
  standing.with(from_month);
  for (std::string number; standing.next(number);) numbers.push_back(number);
  Query(database, "UPDATE invoice_number SET void = 1 WHERE month >= ?").run_with(from_month);
  return numbers;
}

std::optional<std::int64_t> noted_last_number(const std::filesystem::path& database) {
  std::int64_t number = 0;
  return std::ifstream(path_of_number_note(database)) >> number ? std::optional(number)
                                                                : std::nullopt;
}

void note_last_number(const std::filesystem::path& database, std::int64_t number) {
  if (number <= noted_last_number(database).value_or(0)) return;
  const std::string path = path_of_number_note(database);
  const std::string draft = path + ".new";
  const std::string text = fmt::format("{}\n", number);
  std::filesystem::remove(draft);
  const Descriptor file = make_private_file(draft);
  if (!file || write(file.get(), text.data(), text.size()) != std::ssize(text))
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  copy_access(file, database, S_IRWXU | S_IRWXG);
  rename_durably(file, draft, path);
}

std::vector<std::string> void_references_of(const Database& database, const std::string& month,
                                            const std::string& payer) {
  std::vector<std::string> references;
  Query query(database,
              "SELECT ifnull(reference, number) FROM invoice_number WHERE month = ? AND payer = ? "
              "AND void ORDER BY number");
  query.with(month, payer);
  for (std::string reference; query.next(reference);) references.push_back(reference);
  return references;
}

}  // namespace jobmeter
