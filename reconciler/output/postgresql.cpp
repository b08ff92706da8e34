#include "reconciler/output/postgresql.h"

#include <cctz/civil_time.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <ostream>

#include "parsers/text.h"
#include "reconciler/model/digest.h"

namespace jobmeter {
namespace {

// In the order of ValueType.
constexpr std::array kPostgresqlTypes = {"text",   "text",    "jsonb",       "date",  "numeric",
                                         "bigint", "boolean", "timestamptz", "float8"};

// If a COPY failed and psql went on, it would take the rows for commands. The lock makes sites
// that load at the same moment take turns, also at making the tables.
constexpr std::string_view kScriptStart = R"(-- Made by `jobmeter export`, for psql.
\set ON_ERROR_STOP on
\set QUIET on
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
BEGIN ISOLATION LEVEL READ COMMITTED;
DO $$ BEGIN PERFORM pg_advisory_xact_lock(hashtext('jobmeter export')); END $$;
)";

constexpr std::string_view kCopyNull = "\\N";

std::string sql_literal(const std::string& text) {
  return "'" + boost::replace_all_copy(text, "'", "''") + "'";
}

// One field of COPY's text format. PostgreSQL can store neither NUL nor bytes that are not UTF-8.
void append_copy_text(std::string& line, std::string_view bytes) {
  for (const char c : valid_utf8(bytes)) {
    if (c == '\0') {
      line += "\uFFFD";
    } else if (c == '\\') {
      line += "\\\\";
    } else if (static_cast<unsigned char>(c) < 0x20 || c == 0x7F) {
      line += fmt::format("\\x{:02x}", c);
    } else {
      line += c;
    }
  }
}

// An index refuses a long entry, and one user's odd account must not stop the site's export. The
// digest keeps names apart that differ only in what is lost.
void append_copy_name(std::string& line, std::string_view name) {
  constexpr std::size_t kLongestBytes = 500;
  const std::string_view kept = name.substr(0, kLongestBytes);
  append_copy_text(line, kept);
  if (valid_utf8(kept) != name || name.find('\0') != std::string_view::npos)
    line += fmt::format("#{:016x}", static_cast<std::uint64_t>(digest_of(name)));
}

// jsonb refuses an escaped NUL too.
std::string json_without_nul(std::string json) {
  for (std::size_t at = 0; (at = json.find('\\', at)) != std::string::npos; at += 2) {
    if (json.compare(at, 6, "\\u0000") == 0) json.replace(at, 6, "\\ufffd");
  }
  return json;
}

std::string copy_time(std::int64_t time) {
  const cctz::civil_second utc = cctz::civil_second() + time;
  if (utc.year() < 1 || utc.year() > 9999) return std::string(kCopyNull);
  return fmt::format("{:04}-{:02}-{:02} {:02}:{:02}:{:02}+00", utc.year(), utc.month(), utc.day(),
                     utc.hour(), utc.minute(), utc.second());
}

void append_copy_value(std::string& line, const ExportedValue& value, ValueType type) {
  const auto* const text = std::get_if<std::string_view>(&value);
  if (const auto* const integer = std::get_if<std::int64_t>(&value)) {
    line += type == ValueType::kTime ? copy_time(*integer) : std::to_string(*integer);
  } else if (const auto* const real = std::get_if<double>(&value)) {
    line += fmt::format("{}", *real);
  } else if (text == nullptr) {
    line += kCopyNull;
  } else if (type == ValueType::kName) {
    append_copy_name(line, *text);
  } else if (type == ValueType::kJson) {
    append_copy_text(line, json_without_nul(std::string(*text)));
  } else if (type == ValueType::kDate && text->starts_with("0000")) {
    line += "-infinity";  // PostgreSQL has no year 0.
  } else {
    append_copy_text(line, *text);
  }
}

std::string table_definition(const ExportedView& view, const std::vector<ExportedView>& views) {
  std::string sql = fmt::format("  CREATE TABLE {} (\n    site text,\n", view.name);
  for (const ExportedColumn& column : view.columns) {
    sql += fmt::format("    \"{}\" {},\n", column.name,
                       kPostgresqlTypes.at(static_cast<std::size_t>(column.type)));
  }
  sql += fmt::format("    PRIMARY KEY (site, {})", fmt::join(view.key, ", "));
  if (!view.whole.empty()) {
    const ExportedView& whole = *std::ranges::find(views, view.whole, &ExportedView::name);
    sql += fmt::format(",\n    FOREIGN KEY (site, {}) REFERENCES {} ON DELETE CASCADE",
                       fmt::join(whole.key, ", "), whole.name);
  }
  sql += ");\n";
  if (view.has_month() && view.key.front() != "month")
    sql += fmt::format("  CREATE INDEX ON {} (site, month);\n", view.name);
  return sql;
}

// A load makes only the tables and columns that are missing, so that other sites need not own them.
void write_tables(std::ostream& out, const std::vector<ExportedView>& views) {
  out << "DO $$ DECLARE place regclass; missing record; BEGIN\n";
  for (const ExportedView& view : views) {
    std::vector<std::string> columns;
    columns.reserve(view.columns.size());
    for (const ExportedColumn& column : view.columns) {
      columns.push_back(fmt::format("('{}', '{}')", column.name,
                                    kPostgresqlTypes.at(static_cast<std::size_t>(column.type))));
    }
    out << fmt::format(R"(place := to_regclass(quote_ident(current_schema()) || '.{}');
IF place IS NULL THEN
{}ELSE
  FOR missing IN SELECT * FROM (VALUES {}) AS wanted (name, type)
    WHERE name NOT IN (SELECT attname::text FROM pg_attribute WHERE attrelid = place)
  LOOP EXECUTE format('ALTER TABLE %s ADD COLUMN %I %s', place, missing.name, missing.type); END LOOP;
END IF;
)",
                       view.name, table_definition(view, views), fmt::join(columns, ", "));
  }
  out << "END $$;\n";
}

void write_copy(std::ostream& out, const ExportedRows& rows, const ExportedView& view,
                const std::string& table, const std::string& site) {
  out << "COPY " << table << " (site";
  for (const ExportedColumn& column : view.columns) out << ", \"" << column.name << '"';
  out << ") FROM stdin;\n";
  std::string line;
  rows(view, [&](const std::vector<ExportedValue>& row) {
    line.clear();
    append_copy_text(line, site);
    for (std::size_t i = 0; i < row.size(); ++i)
      append_copy_value(line += '\t', row[i], view.columns[i].type);
    out << line << '\n';
  });
  out << "\\.\n";
}

// A run whose end was corrected, or a new time zone, may have left it in another month.
void write_removal_of_moved_runs(std::ostream& out, const ExportedRows& rows,
                                 const std::string& site) {
  out << "CREATE TEMPORARY TABLE coming (site text, run_key text, month text) ON COMMIT DROP;\n";
  write_copy(out, rows, {"runs", {{"run_key", ValueType::kName}, {"month"}}}, "coming", site);
  out << "ANALYZE coming;\n"
         "DELETE FROM runs WHERE (site, run_key) IN (SELECT site, run_key FROM coming);\n";
}

}  // namespace

void write_postgresql_script(std::ostream& out, const ExportedRows& rows, const std::string& site,
                             const std::optional<std::string>& month) {
  const std::vector<ExportedView> views = exported_views();
  out << kScriptStart;
  write_tables(out, views);
  for (const ExportedView& view : views) {
    if (!view.whole.empty()) continue;  // Parts go with their whole.
    out << fmt::format("DELETE FROM {} WHERE site = {}{};\n", view.name, sql_literal(site),
                       month && view.has_month() ? " AND month = " + sql_literal(*month) : "");
  }
  if (month) write_removal_of_moved_runs(out, rows, site);
  for (const ExportedView& view : views) write_copy(out, rows, view, view.name, site);
  out << "COMMIT;\n";
}

}  // namespace jobmeter
