#include "reconciler/store/node_records.h"

#include <fmt/format.h>

#include <algorithm>

#include "reconciler/model/prefetch.h"

namespace jobmeter {
namespace {

using NameList = std::vector<std::string>;

template <typename Record, typename Visitor>
void for_each_column(Record& record, Visitor visit) {
  for_each_required_field(record, visit);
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
  query.also(field);
}

void bind_field(Query& query, const NameList& names) {
  names.empty() ? query.also(std::nullopt) : query.also(fmt::format("{}", fmt::join(names, ",")));
}

void bind_field(Query& query, const std::optional<TimelineText>& timeline) {
  timeline ? query.also(timeline->json) : query.also(std::nullopt);
}

template <typename T>
void bind_field(Query& query, const std::vector<T>& items) {
  items.empty() ? query.also(std::nullopt) : query.also(to_json_text(items));
}

template <typename T>
void read_field(Query& query, std::vector<T>& items) {
  std::string_view text;
  query.read(text);
  items.clear();
  if (!text.empty()) parse_json_text(text, items);
}

void read_field(Query& query, std::optional<TimelineText>& timeline) {
  query.read(timeline.emplace().json);
  if (timeline->json.empty()) timeline.reset();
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

std::string written_columns() {
  return fmt::format("(id, cluster_id, job_number, source_id, line, {})", column_list("{}"));
}

std::size_t written_column_count() {
  return static_cast<std::size_t>(std::ranges::count(written_columns(), ',')) + 1;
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
      new_records_(database, "node_record", written_columns(), written_column_count()),
      replace_(database, fmt::format("REPLACE INTO node_record {} VALUES {}", written_columns(),
                                     rows_of_parameters(1, written_column_count()))),
      of_job_(database, select_records("1")),
      unlink_(database, "DELETE FROM run_record WHERE run_id = ?"),
      new_links_(database, "run_record", "", 2) {}

void NodeRecordTable::bind(Query& query, const SpooledRecord& spooled) const {
  const auto& [record, location, unused] = spooled;
  query.also(std::nullopt, cluster_id_, job_number(record.job_id), location.source_id,
             location.line);
  for_each_column(record, [&](const char*, const auto& field) { bind_field(query, field); });
}

std::vector<std::int64_t> NodeRecordTable::insert(const BatchRecords& records) {
  return new_records_.insert_with_ids(records.size(), [&](Query& query, std::size_t i) {
    prefetch_beyond(records, i);
    bind(query, *records[i]);
  });
}

void NodeRecordTable::replace_rival(const SpooledRecord& spooled) {
  bind(replace_.with(), spooled);
  replace_.run();
}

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
  new_links_.insert(records.size(),
                    [&](Query& query, std::size_t i) { query.also(run_id, records[i]->id); });
}

void NodeRecordTable::add_links(std::span<const RecordLink> links) {
  new_links_.insert(links.size(), [&](Query& query, std::size_t i) {
    query.also(links[i].run_id, links[i].record_id);
  });
}

}  // namespace jobmeter
