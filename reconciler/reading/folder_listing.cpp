#include "reconciler/reading/folder_listing.h"

#include <dirent.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

namespace jobmeter {

FolderListing list_folder(const FolderToList& folder) {
  FolderListing listing{.note = folder.note};
  const std::unique_ptr<DIR, int (*)(DIR*)> opened(opendir(folder.path.c_str()), closedir);
  if (!opened) {
    listing.error = errno;
    return listing;
  }
  std::vector<FolderEntry> entries;
  for (errno = 0; const dirent* const entry = readdir(opened.get()); errno = 0) {
    // Hidden files are rsync's and editors' unfinished ones.
    if (entry->d_name[0] != '.')
      entries.push_back({entry->d_name, static_cast<std::int64_t>(entry->d_ino)});
  }
  listing.error = errno;
  // Files are looked up from their open folder, as a run that finds nothing new does little else.
  const int descriptor = dirfd(opened.get());
  if (listing.note)
    listing.noted_count = drop_noted_entries(folder.path, descriptor, *listing.note, entries);
  std::ranges::sort(entries, {}, &FolderEntry::name);
  listing.entries.reserve(entries.size());
  for (FolderEntry& entry : entries) {
    ListedEntry& listed = listing.entries.emplace_back(ListedEntry{std::move(entry)});
    if (fstatat(descriptor, listed.entry.name.c_str(), &listed.status, 0) != 0)
      listed.error = errno;
  }
  return listing;
}

ListingsAhead::ListingsAhead(std::vector<FolderToList> folders) : folders_(std::move(folders)) {
  constexpr std::size_t kThreadCount = 4;
  constexpr std::size_t kListingsAhead = 8;
  if (folders_.size() < kThreadCount * kListingsAhead) return;
  for (std::size_t first = 0; first < kThreadCount; ++first) {
    threads_.emplace_back(kListingsAhead, [this, first](const auto& send) {
      for (std::size_t i = first; i < folders_.size(); i += kThreadCount) {
        FolderListing listing = list_folder(folders_[i]);
        send(listing);
      }
    });
  }
}

FolderListing ListingsAhead::next() {
  if (threads_.empty()) return list_folder(folders_.at(next_++));
  FolderListing listing = threads_.front().receive().value();
  threads_.splice(threads_.end(), threads_, threads_.begin());
  return listing;
}

}  // namespace jobmeter
