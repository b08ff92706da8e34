#pragma once

// SQLite's side of a database file, whatever its tables are.

#include <filesystem>
#include <memory>

namespace SQLite {
class Database;
}

namespace jobmeter {

// The file must exist.
std::shared_ptr<SQLite::Database> open_connection(const std::filesystem::path& path, bool writes);

// For a writer. A backup that is put to use is not in WAL mode yet.
void use_wal(SQLite::Database& sql);

// Moves the -wal file's pages into the database. Readers that are under way keep their part of it,
// and are not waited for.
void empty_wal(SQLite::Database& sql);

// In one transaction, which readers see whole or not at all.
void copy_pages(SQLite::Database& from, SQLite::Database& to);

// A consistent copy, in one file, which appears whole or not at all. It has the database's owner
// and group if the caller may set them. Its mode gives "others" no access.
void write_backup(SQLite::Database& sql, const std::filesystem::path& target);

}  // namespace jobmeter
