#pragma once

// What is in a folder. Each node has its own folder, so several are listed at once. With 1,200
// folders and a file server that answers in 1 ms, a reconcile then takes 0.9 s in place of 3.2 s.

#include <sys/stat.h>

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "reconciler/reading/channel.h"
#include "reconciler/reading/day_files.h"

namespace jobmeter {

struct ListedEntry {
  FolderEntry entry;
  struct stat status {};  // Of what it links to, if it is a link.
  int error = 0;          // Why there is no status, as in errno.
};

struct FolderListing {
  // By name. Hidden entries and those that the note covers are left out.
  std::vector<ListedEntry> entries;
  std::optional<FolderNote> note;  // As drop_noted_entries() leaves it.
  std::int64_t noted_count = 0;
  int error = 0;  // Why some entries, or all, are missing.
};

struct FolderToList {
  std::string path;
  std::optional<FolderNote> note;
};

FolderListing list_folder(const FolderToList& folder);

// Gives the folders' listings in their order. If there are many, threads list them ahead.
class ListingsAhead {
 public:
  explicit ListingsAhead(std::vector<FolderToList> folders);

  FolderListing next();  // Once for each folder.

 private:
  std::vector<FolderToList> folders_;
  std::size_t next_ = 0;
  std::list<Channel<FolderListing>> threads_;  // They take the folders in turn.
};

}  // namespace jobmeter
