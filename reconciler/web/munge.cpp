#include "reconciler/web/munge.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <munge.h>

#include <cstdlib>
#include <memory>

namespace jobmeter {
namespace {

template <typename Function>
Function* from_libmunge(const char* name) {
  static void* const library = dlopen("libmunge.so.2", RTLD_NOW);
  void* const function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw HttpError(503, "MUNGE's library, libmunge.so.2, is not installed");
  return reinterpret_cast<Function*>(function);
}

class MungeContext {
 public:
  explicit MungeContext(const std::string& socket)
      : context_(from_libmunge<decltype(munge_ctx_create)>("munge_ctx_create")(),
                 from_libmunge<decltype(munge_ctx_destroy)>("munge_ctx_destroy")) {
    if (!context_) throw std::bad_alloc();
    auto* const set = from_libmunge<decltype(munge_ctx_set)>("munge_ctx_set");
    if (!socket.empty()) set(get(), MUNGE_OPT_SOCKET, socket.c_str());
  }

  munge_ctx_t get() const { return context_.get(); }
  std::string error() const {
    const char* text = from_libmunge<decltype(munge_ctx_strerror)>("munge_ctx_strerror")(get());
    return text != nullptr ? text : "unknown error";
  }

 private:
  std::unique_ptr<munge_ctx, void (*)(munge_ctx_t)> context_;
};

using Allocated = std::unique_ptr<void, void (*)(void*)>;

}  // namespace

std::string binding_of(const HttpRequest& request, const std::string& address) {
  return fmt::format("jobmeter {} {} {}", address, request.method, request.target);
}

std::string make_credential(const std::string& socket, const std::string& binding) {
  const MungeContext context(socket);
  char* text = nullptr;
  const munge_err_t result = from_libmunge<decltype(munge_encode)>("munge_encode")(
      &text, context.get(), binding.data(), static_cast<int>(binding.size()));
  const Allocated owner(text, std::free);
  if (result != EMUNGE_SUCCESS)
    throw std::runtime_error("munged on this host gives no credential: " + context.error());
  return text;
}

Credential check_credential(const std::string& socket, const std::string& text) {
  const MungeContext context(socket);
  Credential credential;
  void* payload = nullptr;
  int size = 0;
  const munge_err_t result = from_libmunge<decltype(munge_decode)>("munge_decode")(
      text.c_str(), context.get(), &payload, &size, &credential.uid, nullptr);
  const Allocated owner(payload, std::free);
  if (result == EMUNGE_SOCKET || result == EMUNGE_TIMEOUT)
    throw HttpError(503, "the service cannot reach munged: " + context.error());
  const bool is_by_clock = result == EMUNGE_CRED_EXPIRED || result == EMUNGE_CRED_REWOUND;
  if (result != EMUNGE_SUCCESS) {
    throw HttpError(
        401, "MUNGE refuses the caller: " + context.error() +
                 (is_by_clock ? ". The two hosts' clocks may differ by over five minutes" : ""));
  }
  if (size > 0)
    credential.binding.assign(static_cast<const char*>(payload), static_cast<std::size_t>(size));
  return credential;
}

}  // namespace jobmeter
