#include "compile/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "compile/process.hpp"
#include "compile/unit.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace gpumem {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestModule = 256 * kMiB;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// One source's build, in a folder of its own.
class Build {
 public:
  Build(const Source& source, fs::path folder, int sm)
      : source_(source), folder_(std::move(folder)), sm_(sm) {}

  Compiled result() const {
    if (is_ptx(source_)) {
      const std::string ptx = read_file(source_.path, kLargestModule);
      return read_unit(source_, std::make_shared<Module>(source_.path, ptx, ptx), "");
    }
    if (!fs::exists(folder_ / "unit.cubin")) {
      link_include_dirs();
      if (!nvcc(true)) explain_failure();
    }
    return read_unit(source_, module(), output("log"));
  }

 private:
  fs::path link_to(size_t include_dir) const { return folder_ / fmt::format("include{}.d", include_dir); }

  void link_include_dirs() const {
    fs::create_directories(folder_);
    for (size_t i = 0; i < source_.include_dirs.size(); ++i)
      fs::create_directory_symlink(source_.include_dirs[i], link_to(i));
  }

  bool nvcc(bool with_kernels) const {
    write_output(folder_ / "unit.cu", unit_text(source_, with_kernels));
    const char* chosen = std::getenv("CUDACXX");
    std::vector<std::string> words{chosen != nullptr ? chosen : "nvcc", fmt::format("-arch=sm_{}", sm_)};
    for (size_t i = 0; i < source_.include_dirs.size(); ++i) words.push_back("-I" + link_to(i).string());
    words.insert(words.end(), source_.flags.begin(), source_.flags.end());
    words.insert(words.end(), {"-cubin", "-lineinfo", "-Xptxas=-v", "--keep", "-o", "unit.cubin", "unit.cu"});
    try {
      return run_program(words, folder_, "log") == 0;
    } catch (const std::system_error& error) {
      throw InputError(fmt::format(
          "{}. A .cu source needs the CUDA Toolkit: put nvcc on PATH, or its path in CUDACXX", error.what()));
    }
  }

  // With the user's own names for the include folders.
  std::string output(const std::string& name) const {
    std::string text = read_file(folder_ / name, kLargestModule);
    for (size_t i = 0; i < source_.include_dirs.size(); ++i)
      text = replaced(text, link_to(i), source_.include_dirs[i]);
    return text;
  }

  ModulePtr module() const {
    return std::make_shared<Module>(source_.path, read_file(folder_ / "unit.cubin", kLargestModule),
                                    output("unit.ptx"));
  }

  std::string complaints() const {
    constexpr size_t kMostLines = 30;
    std::string log = output("log");
    size_t end = 0;
    for (size_t lines = 0; lines < kMostLines && end < log.size(); ++lines)
      end = std::min(log.find('\n', end), log.size()) + 1;
    return std::string(trim(replaced(log.substr(0, end), "\"unit.cu\"", source_.path)));
  }

  // Tells a mistake in the user's file from a kernel that it does not have.
  [[noreturn]] void explain_failure() const {
    const std::string with_kernels = complaints();
    if (!nvcc(false)) throw InputError(fmt::format("{} does not compile:\n{}", source_.path, complaints()));

    std::vector<std::string> known;
    const ModulePtr plain = module();
    std::ranges::transform(plain->kernels(), std::back_inserter(known), &Kernel::name);
    const std::string text = read_file(source_.path, kLargestModule);
    for (const std::string& kernel : source_.kernels) {
      const std::string stem = kernel.substr(0, kernel.find('<'));
      const bool is_template =
          stem != kernel && text.find(stem.substr(stem.rfind(':') + 1)) != std::string::npos;
      const bool is_undefined =
          with_kernels.find(fmt::format("\"{}\" is undefined", trim(stem))) != std::string::npos;
      if (is_undefined && !is_template) {
        throw InputError(fmt::format("{}: {} (and any template, named with its arguments)", source_.path,
                                     unknown_name("kernel", kernel, known)));
      }
    }
    throw InputError(fmt::format("{} compiles, but not with the kernels {}:\n{}", source_.path,
                                 join(source_.kernels, ", "), with_kernels));
  }

  const Source& source_;
  fs::path folder_;
  int sm_;
};

}  // namespace

Compiler::Compiler(const std::set<Source>& sources) : sources_(sources.begin(), sources.end()) {
  if (sources_.size() > kMostSources) {
    throw InputError(fmt::format("the run would compile {} times, past the limit of {}; sweep fewer defines",
                                 sources_.size(), kMostSources));
  }
  if (std::ranges::all_of(sources_, is_ptx)) return;
  std::string name = fs::temp_directory_path() / "gpumem-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  folder_ = fs::canonical(name);
}

Compiler::~Compiler() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

std::map<Source, Compiled> Compiler::compile(int sm) const {
  std::vector<Compiled> compiled(sources_.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    try {
      for (size_t i = next++; i < sources_.size(); i = next++) {
        compiled[i] = Build(sources_[i], folder_ / fmt::format("sm{}-{}", sm, i), sm).result();
      }
    } catch (...) {
      next = sources_.size();  // one error is enough
      throw;
    }
  };
  std::vector<std::future<void>> threads(
      std::min<size_t>(sources_.size(), std::max(std::thread::hardware_concurrency(), 1U)));
  for (std::future<void>& thread : threads) thread = std::async(std::launch::async, work);
  for (std::future<void>& thread : threads) thread.get();

  std::map<Source, Compiled> by_source;
  for (size_t i = 0; i < sources_.size(); ++i) by_source[sources_[i]] = std::move(compiled[i]);
  return by_source;
}

}  // namespace gpumem
