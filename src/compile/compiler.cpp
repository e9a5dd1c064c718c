#include "compile/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <future>
#include <sstream>
#include <thread>

#include "compile/process.hpp"
#include "compile/unit.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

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

// The preprocessor marks the start of each with a line: # 1 "/a/b.h" 1. Asking nvcc for -MD would cost a
// second pass.
std::vector<std::string> files_included_in(std::string_view preprocessed) {
  constexpr std::string_view kMark = "\n# 1 \"/";
  std::vector<std::string> paths;
  for (size_t at = 0; (at = preprocessed.find(kMark, at)) != std::string_view::npos;) {
    at += kMark.size() - 1;
    paths.emplace_back(preprocessed.substr(at, preprocessed.find('"', at) - at));
  }
  return paths;
}

// One run of nvcc, in a folder of its own. If another process has made or is making it, that one's serves.
class Build {
 public:
  Build(Source source, fs::path folder, int sm) : source_(std::move(source)), folder_(std::move(folder)) {
    const FileLock lock(folder_.string() + ".lock");
    if (fs::exists(folder_ / "done")) return;
    fs::remove_all(folder_);
    fs::create_directories(folder_);
    for (size_t i = 0; i < source_.include_dirs.size(); ++i)
      fs::create_directory_symlink(source_.include_dirs[i], link_to(i));
    if (!run_nvcc(sm)) fs::remove(folder_ / "unit.cubin");
    const std::ofstream done(folder_ / "done");
  }

  bool succeeded() const { return fs::exists(folder_ / "unit.cubin"); }

  Compiled result() const {
    Compiled compiled = read_unit(source_, module(), output("log"));
    if (fs::exists(folder_ / "unit.cudafe1.gpu"))
      find_zero_initialisers(compiled, output("unit.cudafe1.gpu"));
    return compiled;
  }

  ModulePtr module() const {
    return std::make_shared<Module>(source_.path, read_file(folder_ / "unit.cubin", kLargestModule),
                                    output("unit.ptx"));
  }

  std::vector<std::string> included_files() const {
    if (!fs::exists(folder_ / "unit.cpp1.ii")) return {};
    return files_included_in(output("unit.cpp1.ii"));
  }

  std::string complaints() const {
    constexpr size_t kMostLines = 30;
    std::string shown;
    size_t lines = 0;
    std::istringstream log(output("log"));
    for (std::string line; lines < kMostLines && std::getline(log, line);) {
      if (line.starts_with("ptxas info") || line.ends_with("bytes spill loads")) continue;
      shown += line + "\n";
      ++lines;
    }
    return std::string(trim(replaced(shown, "\"unit.cu\"", source_.path)));
  }

 private:
  fs::path link_to(size_t include_dir) const { return folder_ / fmt::format("include{}.d", include_dir); }

  bool run_nvcc(int sm) const {
    write_output(folder_ / "unit.cu", unit_text(source_));
    const char* chosen = std::getenv("CUDACXX");
    std::vector<std::string> words{chosen != nullptr ? chosen : "nvcc", fmt::format("-arch=sm_{}", sm)};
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

  Source source_;
  fs::path folder_;
};

// For a kernel that does not compile in a file that does without it, as the module `plain`.
std::string failure_of(const Source& source, const std::string& kernel, const std::string& complaints,
                       const Module& plain) {
  const std::string stem = kernel.substr(0, kernel.find('<'));
  const bool is_template =
      stem != kernel &&
      read_file(source.path, kLargestModule).find(stem.substr(stem.rfind(':') + 1)) != std::string::npos;
  if (is_template || complaints.find(fmt::format("\"{}\" is undefined", trim(stem))) == std::string::npos)
    return fmt::format("{} compiles, but not with the kernel {}:\n{}", source.path, kernel, complaints);
  std::vector<std::string> known;
  std::ranges::transform(plain.kernels(), std::back_inserter(known), &Kernel::name);
  return fmt::format("{}: {} (and any template, named with its arguments)", source.path,
                     unknown_name("kernel", kernel, known));
}

// Where the kernels do not compile together, each is tried alone, so that one's error costs the others
// nothing.
Compiled compile_source(const Source& source, const std::string& folder, int sm) {
  if (is_ptx(source)) {
    const std::string ptx = read_file(source.path, kLargestModule);
    return read_unit(source, std::make_shared<Module>(source.path, ptx, ptx), "");
  }
  const auto build_with = [&](std::vector<std::string> kernels, const std::string& suffix) {
    Source part = source;
    part.kernels = std::move(kernels);
    return Build(std::move(part), folder + suffix, sm);
  };
  const Build all = build_with(source.kernels, "");
  Compiled compiled = all.succeeded() ? all.result() : Compiled();
  compiled.included_files = all.included_files();
  if (all.succeeded()) return compiled;

  const Build plain = build_with({}, "-plain");
  for (size_t i = 0; i < source.kernels.size(); ++i) {
    const std::string& kernel = source.kernels[i];
    if (compiled.kernels.contains(kernel)) continue;
    if (!plain.succeeded()) {
      compiled.kernels[kernel].error =
          fmt::format("{} does not compile:\n{}", source.path, plain.complaints());
    } else if (const Build alone =
                   build_with({kernel}, source.kernels.size() == 1 ? "" : fmt::format("-{}", i));
               alone.succeeded()) {
      compiled.kernels.merge(alone.result().kernels);
    } else {
      compiled.kernels[kernel].error = failure_of(source, kernel, alone.complaints(), *plain.module());
    }
  }
  return compiled;
}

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
        compiled[i] = compile_source(sources_[i], folder_ / fmt::format("sm{}-{}", sm, i), sm);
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
