#pragma once

// Puts a backup in the place of the database.

#include <cstdint>
#include <filesystem>
#include <optional>

#include "reconciler/reading/scratch_folder.h"
#include "reconciler/schedulers/scheduler.h"
#include "reconciler/store/sqlite/file_access.h"
#include "reconciler/store/sqlite/replacement.h"

namespace jobmeter {

struct RestoreRequest {
  std::filesystem::path database;
  std::filesystem::path backup;
  std::int64_t last_invoice_number = 0;  // As the administrator knows it.
  bool is_dry_run = false;
};

// Checks a copy of the backup and brings it up to date. Throws if the backup is unusable. Except in
// a dry run, other writers wait while this object exists.
class Restore {
 public:
  Restore(RestoreRequest request, const Schedulers& schedulers);

  const Survey& present() const { return present_; }
  const Survey& restored() const { return restored_; }
  const Calendar& calendar() const { return *calendar_; }
  // False if invoice numbers may have been issued of which no record is left here.
  bool knows_last_number() const { return knows_last_number_; }

  // Returns where the present database is kept, if there was one.
  std::optional<std::filesystem::path> carry_out();

 private:
  void prepare_copy(const Schedulers& schedulers);
  void carry_numbers_over(Database& copy);

  RestoreRequest request_;
  std::optional<WriterLock> lock_;
  std::optional<ScratchFolder> folder_;
  std::filesystem::path copy_;
  Survey present_;
  Survey restored_;
  std::optional<Calendar> calendar_;
  bool knows_last_number_ = false;
};

}  // namespace jobmeter
