#include "reconciler/store/node_record_table.h"

#include <fmt/format.h>

#include <algorithm>

namespace jobmeter {
namespace {

using NameList = std::vector<std::string>;

template <typename Record, typename Visitor>
void for_each_column(Record& record, Visitor visit) {
  visit("job_id", record.job_id);
  visit("host", record.host);
  visit("user", record.user);
  visit("opened_ms", record.opened_ms);
  visit("closed_ms", record.closed_ms);
  visit("closed_by", record.closed_by);
  visit("cpu_usec", record.cpu_usec);
  for_each_optional_field(record, visit);
}

// Each column's name, put into `pattern`.
std::string column_list(std::string_view pattern) {
  NameList items;
  const NodeRecord any;
  for_each_column(any, [&](const char* name, const auto&) {
    items.push_back(fmt::format(fmt::runtime(pattern), name));
  });
  return fmt::format("{}", fmt::join(items, ", "));
}

template <typename T>
void bind_field(Query& query, const T& field) {
  query.lend(field);
}

void bind_field(Query& query, const NameList& names) {
  names.empty() ? query.also(std::nullopt) : query.also(fmt::format("{}", fmt::join(names, ",")));
}

void bind_field(Query& query, const std::optional<NodeTimeline>& timeline) {
  timeline ? query.also(to_json(*timeline)) : query.also(std::nullopt);
}

void read_field(Query& query, std::optional<NodeTimeline>& timeline) {
  std::string_view text;
  query.read(text);
  timeline = parse_timeline(text);
}

template <typename T>
void read_field(Query& query, T& field) {
  query.read(field);
}

std::string select_records(std::string_view condition) {
  return fmt::format(
      "SELECT id, source_id, line, {} FROM node_record AS n WHERE cluster_id = ? AND job_number = "
      "? AND {}",
      node_record_columns(), condition);
}

std::vector<SpooledRecord> records_from(Query& query) {
  std::vector<SpooledRecord> records;
  while (query.next()) {
    SpooledRecord& spooled = records.emplace_back();
    query.read(spooled.id, spooled.location.source_id, spooled.location.line);
    read_node_record_columns(query, spooled.record);
  }
  return records;
}

std::string write_statement(std::string_view verb) {
  return fmt::format(
      "{} INTO node_record (cluster_id, job_number, source_id, line, {}) VALUES (?, ?, ?, ?, {})",
      verb, column_list("{}"), column_list("?"));
}

}  // namespace

void read_field(Query& query, NameList& names) {
  std::string_view list;
  query.read(list);
  names.clear();
  while (!list.empty()) {
    names.emplace_back(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(list.size(), names.back().size() + 1));
  }
}

std::string node_record_columns() { return column_list("n.{}"); }

void read_node_record_columns(Query& query, NodeRecord& record) {
  for_each_column(record, [&](const char*, auto& field) { read_field(query, field); });
}

NodeRecordTable::NodeRecordTable(const Database& database, std::int64_t cluster_id)
    : cluster_id_(cluster_id),
      find_(database, select_records("job_id = ? AND host = ? AND opened_ms = ?")),
      insert_(database, write_statement("INSERT OR IGNORE")),
      replace_(database, write_statement("REPLACE")),
      of_job_(database, select_records("1")),
      unlink_(database, "DELETE FROM run_record WHERE run_id = ?"),
      link_(database, "INSERT INTO run_record VALUES (?, ?)") {}

int NodeRecordTable::write(Query& query, const SpooledRecord& spooled) {
  const auto& [record, location, id] = spooled;
  query.with().lend(cluster_id_, job_number(record.job_id), location.source_id, location.line);
  for_each_column(record, [&](const char*, const auto& field) { bind_field(query, field); });
  return query.run();
}

bool NodeRecordTable::insert(const SpooledRecord& spooled) { return write(insert_, spooled) > 0; }

void NodeRecordTable::replace_rival(const SpooledRecord& spooled) { write(replace_, spooled); }

SpooledRecord NodeRecordTable::rival_of(const NodeRecord& record) {
  return records_from(find_.with(cluster_id_, job_number(record.job_id), record.job_id, record.host,
                                 record.opened_ms))
      .at(0);
}

std::vector<SpooledRecord> NodeRecordTable::of_job(std::string_view job_number) {
  return records_from(of_job_.with(cluster_id_, job_number));
}

void NodeRecordTable::link(std::int64_t run_id, const std::vector<const SpooledRecord*>& records) {
  unlink_.run_with(run_id);
  for (const SpooledRecord* spooled : records) link_.run_with(run_id, spooled->id);
}

}  // namespace jobmeter
