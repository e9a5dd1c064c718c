#include "engine/worker.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

namespace gpumem {
namespace {

constexpr std::array kInterrupts{SIGINT, SIGTERM};

// Batch systems warn of a limit with the last three. One that is ignored, as SIGHUP is under nohup, stays so.
constexpr std::array kOtherInterrupts{SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU};

volatile std::sig_atomic_t received_signal = 0;

void handle_interrupts(void (*handler)(int)) {
  for (const int signal : kInterrupts) std::signal(signal, handler);
  for (const int signal : kOtherInterrupts) {
    if (std::signal(signal, handler) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

// Waits for a killed process, or a group of them. One that is stuck in a driver may never end.
void reap(pid_t which) {
  constexpr int kLongestWaitMs = 5000;
  for (int waited_ms = 0; waited_ms < kLongestWaitMs;) {
    const pid_t ended = waitpid(which, nullptr, WNOHANG);
    if (ended < 0 || ended == which) return;
    if (ended == 0) poll(nullptr, 0, 1), ++waited_ms;
  }
}

[[noreturn]] void be_child(pid_t parent, int pipe, const std::function<void(const Worker::Send&)>& body) {
  // The parent decides when to stop, and a kernel must never outlive it.
  handle_interrupts(SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // a kernel's printf is no result

  std::FILE* out = fdopen(pipe, "wb");
  try {
    body([out](const std::string& message) {
      const uint64_t size = message.size();
      std::fwrite(&size, sizeof size, 1, out);
      std::fwrite(message.data(), 1, size, out);
      if (std::fflush(out) != 0) _exit(1);
    });
  } catch (...) {
    _exit(1);  // the parent's stack is not the child's to unwind
  }
  std::fflush(stdout);
  _exit(0);
}

}  // namespace

InterruptGuard::InterruptGuard() {
  handle_interrupts([](int signal) { received_signal = signal; });
}

InterruptGuard::~InterruptGuard() {
  handle_interrupts(SIG_DFL);
  received_signal = 0;
}

OwnProcessGroup::OwnProcessGroup() : former_(getpgrp()) { setpgid(0, 0); }

OwnProcessGroup::~OwnProcessGroup() { setpgid(0, former_); }

Worker::Worker(const std::function<void(const Send&)>& body) {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  std::fflush(nullptr);
  const pid_t parent = getpid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that the programs that a worker leaves behind can be waited for
  child_ = checked(fork(), "fork");
  close(ends[child_ == 0 ? 0 : 1]);
  if (child_ == 0) be_child(parent, ends[1], body);
  pipe_ = ends[0];
  group_ = child_;
}

Worker::~Worker() {
  if (child_ != 0) {
    kill(child_, SIGKILL);
    reap(child_);
  }
  if (kill(-group_, SIGKILL) == 0) reap(-group_);
  close(pipe_);
}

std::string Worker::how_it_ended() {
  int status = 0;
  waitpid(std::exchange(child_, 0), &status, 0);
  return WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                             : "exit status " + std::to_string(WEXITSTATUS(status));
}

bool Worker::take_message() {
  uint64_t size = 0;
  if (received_.size() < sizeof size) return false;
  std::memcpy(&size, received_.data(), sizeof size);
  if (received_.size() - sizeof size < size) return false;
  message_ = received_.substr(sizeof size, size);
  received_.erase(0, sizeof size + size);
  return true;
}

Worker::Event Worker::wait(std::optional<int> timeout_seconds) {
  // Counting short waits, not clock time, keeps a run that was suspended from timing out when it resumes.
  constexpr int kPollMs = 100;
  for (int waited_ms = 0; !take_message();) {
    const bool interrupted = received_signal != 0;
    pollfd readable{pipe_, POLLIN, 0};
    if (poll(&readable, 1, interrupted ? 0 : kPollMs) <= 0) {
      if (interrupted) return Event::interrupted;  // only now: rows already sent are not lost
      waited_ms += kPollMs;
      if (timeout_seconds && waited_ms >= *timeout_seconds * 1000) return Event::timed_out;
      continue;
    }
    std::array<char, 1 << 16> block;
    const int count = checked(static_cast<int>(read(pipe_, block.data(), block.size())), "read");
    if (count == 0) return Event::ended;
    received_.append(block.data(), count);
  }
  return Event::message;
}

}  // namespace gpumem
