#pragma once

#include <gmock/gmock.h>

#include "embedded/kernels.hpp"
#include "trace/tracer.hpp"

namespace gpumem {

const EmbeddedFiles& trace_test_kernels();

namespace trace {

// A module of one kernel, "k", whose body has the address of its buffer in %buffer and threadIdx.x in %t.
inline ModulePtr ptx_module(const std::string& body) {
  const std::string ptx =
      ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 buffer) {\n"
      ".reg .b64 %buffer; .reg .b32 %t; ld.param.u64 %buffer, [buffer]; mov.u32 %t, %tid.x;\n" +
      body + "\n}\n";
  return std::make_shared<Module>("k.ptx", ptx, ptx);
}

// Runs the kernels of one file of tests/trace/kernels on buffers that a test fills and reads.
class TraceTest : public testing::Test {
 protected:
  explicit TraceTest(const std::string& file = "") {
    if (!file.empty()) module_ = embedded_module(file, trace_test_kernels());
  }

  template <class T>
  BufferId buffer(const std::vector<T>& values) {
    bindings_.push_back({next_, values.size() * sizeof(T)});
    memory_.write(next_, {reinterpret_cast<const char*>(values.data()), bindings_.back().bytes});
    next_ = round_up(bindings_.back().end() + 1, 256);
    return {bindings_.size() - 1};
  }

  template <class T>
  BufferId zeros(size_t count) {
    return buffer(std::vector<T>(count));
  }

  Region region(BufferId id) const { return bindings_[id.index]; }

  template <class T>
  std::vector<T> read(BufferId id) const {
    const auto* first = reinterpret_cast<const T*>(region(id).address);
    return {first, first + region(id).bytes / sizeof(T)};
  }

  // Whole numbers in [low, high], on which float arithmetic is exact.
  template <class T>
  std::vector<T> random(size_t count, int low = -8, int high = 8) {
    std::vector<T> values(count);
    for (T& value : values)
      value = static_cast<T>(low + static_cast<int>(hash(1, drawn_++) % (high - low + 1)));
    return values;
  }

  Execution attempt(const std::string& kernel, Dim3 grid, Dim3 block, std::vector<Argument> args,
                    uint64_t shared_bytes = 0) {
    return Tracer(options_).execute(Launch{module_, kernel, grid, block, std::move(args), shared_bytes},
                                    bindings_, needs_);
  }

  // For a kernel in which nothing should be found.
  Traffic run(const std::string& kernel, Dim3 grid, Dim3 block, std::vector<Argument> args,
              uint64_t shared_bytes = 0) {
    const Execution execution = attempt(kernel, grid, block, std::move(args), shared_bytes);
    EXPECT_EQ(execution.defect + execution.failure, "") << kernel;
    return execution.traffic;
  }

  // For a test whose blocks share their outputs, which is a race on a card, to show that each starts afresh.
  void ignore_global_races() {
    static const std::vector<Buffer> inputs(64, {.name = "data", .role = Role::in});
    needs_.buffers = inputs;
  }

  Options options_;
  Needs needs_;
  ModulePtr module_;

 private:
  HostMemory memory_{16 * kMiB};
  Address next_ = memory_.reserve(memory_.capacity());
  Bindings bindings_;
  uint64_t drawn_ = 0;
};

}  // namespace trace
}  // namespace gpumem
