#pragma once

// A child process that sends messages to its parent, which can give up on it at any time.

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

namespace gpumem {

// While one exists, Ctrl-C and SIGTERM are noted instead of ending the process.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
};

class Worker {
 public:
  using Send = std::function<void(const std::string& message)>;

  enum class Event { message, ended, timed_out, interrupted };

  // Forks, and runs `body` in the child. The caller must have no other threads.
  explicit Worker(const std::function<void(const Send&)>& body);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  Event wait(std::optional<int> timeout_seconds);
  const std::string& message() const { return message_; }

  // After Event::ended: "exit status 0", "Segmentation fault".
  std::string how_it_ended();

 private:
  bool take_message();

  pid_t child_ = 0;
  int pipe_ = -1;
  std::string received_;
  std::string message_;
};

}  // namespace gpumem
