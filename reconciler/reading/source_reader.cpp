#include "reconciler/reading/source_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "reconciler/model/digest.h"
#include "reconciler/model/work_sizes.h"
#include "reconciler/reading/input.h"
#include "reconciler/reading/record_reader.h"

namespace jobmeter {
namespace {

constexpr std::int64_t kBytesPerBatch = 1 << 20;
// Whether the file still begins with the bytes that were read last time.
bool only_grew(const Source& source) {
  RunningDigest digest;
  std::int64_t missing = source.cursor->read_bytes;
  Input input(source.path, [&](std::string_view bytes) {
    bytes = bytes.substr(0, static_cast<std::size_t>(missing));
    digest.add(bytes);
    missing -= std::ssize(bytes);
  });
  input.skip_to(missing, 1);
  return missing == 0 && digest.value() == source.cursor->read_digest;
}

// A file may be rotated away between the listing of its folder and its turn.
bool has_vanished(const Source& source) {
  std::error_code error;
  return source.origin != Source::Origin::kNamed && !std::filesystem::exists(source.path, error) &&
         !error;
}

class SourceReader {
 public:
  SourceReader(const Cluster& cluster, const LogFormat& format, const HandOn& hand_on)
      : cluster_(cluster), format_(format), hand_on_(hand_on), log_(format.reader(batch_)) {}

  // It is opened by its path unless one of the others is given.
  void read(const Source& source, Input* opened, Descriptor descriptor = Descriptor()) {
    try {
      read_whole(source, opened, std::move(descriptor));
    } catch (const NotALog& error) {
      // A folder may hold other things too.
      const bool named = source.origin == Source::Origin::kNamed;
      notify(source, named ? FileRemark::Kind::kFailure : FileRemark::Kind::kPassedOver,
             error.what() + std::string(named ? "" : "; passed over"));
    } catch (const std::runtime_error& error) {
      if (!has_vanished(source)) notify(source, FileRemark::Kind::kFailure, error.what());
    }
    finished_file_bytes_ += source.size;
    // Handing on a cursor means storing every start that has met no end yet, so a long load does
    // it ever more seldom.
    if (items_since_cursors_ + batch_.size() < items_between_cursors_) return;
    hand_on_cursors();
    items_between_cursors_ =
        std::min(4 * items_between_cursors_, 8 * work_sizes().items_between_cursors);
  }

  void begin_day(std::int64_t time) {
    if (std::exchange(day_time_, time) != time) hand_on_cursors();
  }

  // Those of the files that were read to their end since the last time.
  void hand_on_cursors() {
    log_->flush();
    batch_.finished = std::exchange(finished_, {});
    hand_on(finished_file_bytes_);
    items_since_cursors_ = 0;
  }

 private:
  void read_whole(Source source, Input* opened, Descriptor descriptor) {
    RunningDigest digest;
    std::optional<Input> file;
    Input& input = opened != nullptr
                       ? *opened
                       : file.emplace(
                             source.path, [&](std::string_view bytes) { digest.add(bytes); },
                             std::move(descriptor));
    input.check_if_compressed([&] { glance_at(source, input); });
    source.is_complete = source.is_complete || input.is_compressed();
    const bool same_file = source.cursor && !source.file_state.empty() && only_grew(source);
    if (!same_file && source.origin == Source::Origin::kRemembered) return;
    const bool resumes = same_file && source.cursor->reader == kReaderVersion &&
                         source.origin != Source::Origin::kRemembered;
    if (resumes) input.skip_to(source.cursor->resume_offset, source.cursor->resume_line);
    if (!source.file_state.empty())
      (resumes ? batch_.resumed : batch_.restarted).push_back(source.id);
    handed_on_at_ = 0;
    const std::size_t findings_before = findings();
    const NextLine next_line = [&] {
      hand_on_if_due(input);
      return input.next_line();
    };
    const std::optional<OpenEnd> open_end =
        source.kind == Source::Kind::kLog
            ? log_->read(source, resumes && source.cursor->resume_offset > 0, next_line)
            : read_node_records(source, next_line);
    // A folder has a log for each quiet day too, and a log that grows was read before.
    if (source.kind == Source::Kind::kLog && source.origin == Source::Origin::kNamed &&
        !source.cursor && !source.was_asked_for && findings() == findings_before) {
      notify(source, FileRemark::Kind::kWarning,
             input.bytes_read() == 0 ? "it gives no run, as it is empty"
                                     : "it gives no run, as it tells of no job's end");
    }
    if (source.file_state.empty()) return;  // A pipe.
    const Position resume =
        open_end ? open_end->start : Position{input.next_line_number(), 1, input.bytes_read()};
    Cursor cursor{source.file_state, input.bytes_read(), digest.value(),
                  resume.offset - (resume.column - 1), resume.line};
    if (open_end && open_end->waits && !source.is_complete && source.kind == Source::Kind::kLog)
      cursor.file_state.clear();
    if (open_end && open_end->is_rejected) cursor.trouble = "its last record is cut short";
    finished_.emplace_back(source.id, std::move(cursor));
  }

  // Throws NotALog, before a large file of some other kind is unpacked whole.
  void glance_at(const Source& source, Input& input) const {
    constexpr std::int64_t kMostLines = 20'000;
    if (source.kind != Source::Kind::kLog) return;
    Batch unused;
    format_.reader(unused)->read(source, false, [&] {
      return unused.size() == 0 && input.next_line_number() <= kMostLines ? input.next_line()
                                                                          : std::nullopt;
    });
  }

  // Returns where the last record begins, if it may not be whole yet.
  std::optional<OpenEnd> read_node_records(const Source& source, const NextLine& next_line) {
    std::optional<OpenEnd> open_end;
    std::int64_t foreign = 0;
    while (const auto line = next_line()) {
      foreign += read_node_record_line(*line, source.id, cluster_, batch_);
      if (!line->terminated) open_end = OpenEnd{{line->number, 1, line->offset}};
    }
    if (foreign > 0) {
      notify(source, FileRemark::Kind::kWarning,
             fmt::format("passed over {} of its records, which name a cluster other than '{}'",
                         foreign, cluster_.name));
    }
    return open_end;
  }

  void hand_on_if_due(const Input& input) {
    if (batch_.size() < work_sizes().items_per_batch &&
        input.bytes_read() - handed_on_at_ < kBytesPerBatch)
      return;
    handed_on_at_ = input.bytes_read();
    hand_on(finished_file_bytes_ + input.file_bytes_read());
  }

  // How much the logs have given so far, that the user sees in the end or as a message.
  std::size_t findings() const {
    return findings_handed_on_ + batch_.size() + batch_.remarks.size();
  }

  void hand_on(std::int64_t file_bytes_read) {
    findings_handed_on_ = findings();
    items_since_cursors_ += batch_.size();
    batch_.file_bytes_read = file_bytes_read;
    batch_.next_day_time = day_time_;
    hand_on_(batch_);
  }

  void notify(const Source& source, FileRemark::Kind kind, std::string text) {
    batch_.remarks.push_back({source.id, kind, std::move(text)});
  }

  const Cluster& cluster_;
  const LogFormat& format_;
  const HandOn& hand_on_;
  Batch batch_;
  std::unique_ptr<LogReader> log_;
  FinishedSources finished_;
  std::int64_t day_time_ = 0;
  std::size_t items_since_cursors_ = 0;
  std::size_t items_between_cursors_ = work_sizes().items_between_cursors;
  std::size_t findings_handed_on_ = 0;
  std::int64_t handed_on_at_ = 0;
  std::int64_t finished_file_bytes_ = 0;
};

}  // namespace

void read_logs(const std::vector<Source>& logs, Input* opened, const Cluster& cluster,
               const LogFormat& format, const HandOn& hand_on) {
  SourceReader reader(cluster, format, hand_on);
  for (const Source& source : logs) reader.read(source, opened);
  reader.hand_on_cursors();
}

void read_record_files(const RecordFiles& files, const Cluster& cluster, const LogFormat& format,
                       const HandOn& hand_on) {
  SourceReader reader(cluster, format, hand_on);
  files.for_each([&](std::int64_t day_time, const Source& source, Descriptor opened) {
    reader.begin_day(day_time);
    reader.read(source, nullptr, std::move(opened));
  });
  reader.begin_day(INT64_MAX);
  reader.hand_on_cursors();
}

}  // namespace jobmeter
