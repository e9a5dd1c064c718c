#pragma once

// A child process that sends messages to its parent, which can give up on it at any time.

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

namespace gpumem {

// While one exists, Ctrl-C, SIGTERM, a hang-up and a batch system's warnings are noted instead of ending the
// process.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
};

// While one exists in a worker, the programs that it starts are in a process group that ends with it. At
// other times it is in its parent's, so that Ctrl-Z stops it too.
class OwnProcessGroup {
 public:
  OwnProcessGroup();
  ~OwnProcessGroup();
  OwnProcessGroup(const OwnProcessGroup&) = delete;
  OwnProcessGroup& operator=(const OwnProcessGroup&) = delete;

 private:
  pid_t former_;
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

  pid_t child_ = 0;  // zero once it has ended
  pid_t group_ = 0;  // see OwnProcessGroup
  int pipe_ = -1;
  std::string received_;
  std::string message_;
};

}  // namespace gpumem
