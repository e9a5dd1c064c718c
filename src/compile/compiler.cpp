#include "compile/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "compile/process.hpp"
#include "compile/unit.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/lists.hpp"
#include "util/parallel.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

namespace fs = std::filesystem;

// Each build reads all the headers again, but builds run side by side.
constexpr size_t kKernelsOfABatch = 16;

// Sources that differ only in their kernels, and one that has them all.
struct Batch {
  Source whole;
  std::vector<Source> members;
};

Source with_kernels(Source source, std::vector<std::string> kernels) {
  source.kernels = std::move(kernels);
  return source;
}

std::vector<Batch> batches_of(const std::set<Source>& sources) {
  std::vector<Batch> batches;
  for (const Source& source : sources) {
    if (batches.empty() || batches.back().whole.kernels.size() >= kKernelsOfABatch ||
        with_kernels(source, batches.back().whole.kernels) != batches.back().whole)
      batches.push_back({with_kernels(source, {})});
    std::vector<std::string>& kernels = batches.back().whole.kernels;
    for (const std::string& kernel : source.kernels) {
      if (!std::ranges::contains(kernels, kernel)) kernels.push_back(kernel);
    }
    batches.back().members.push_back(source);
  }
  return batches;
}

std::string complaints_in(const std::string& log) {
  constexpr size_t kMostLines = 30;
  std::vector<std::string> shown;
  std::istringstream lines(log);
  for (std::string line; shown.size() < kMostLines && std::getline(lines, line);) {
    if (!line.starts_with("ptxas info") && !line.ends_with("bytes spill loads")) shown.push_back(line);
  }
  return std::string(trim(join(shown, "\n")));
}

// For kernels that do not compile in a file that does without them, as the module `plain`.
std::string failure_of(const Source& source, const std::string& complaints, const Module& plain) {
  for (const std::string& kernel : source.kernels) {
    if (const auto instances = plain.instances_of(kernel); instances.size() > 1)
      return fmt::format("{}: {} has several instances; choose from: {}", source.path, kernel,
                         join(each_of(instances, &Kernel::unique_name), ", "));
    const std::string stem = kernel.substr(0, kernel.find('<'));
    const std::string_view last = trim(std::string_view(stem).substr(stem.rfind(':') + 1));
    const bool is_template = stem != kernel && read_file(source.path, kLargestModule).contains(last);
    const auto says = [&](const char* words) {
      return complaints.contains(fmt::format("{} \"{}\"", words, last));
    };
    if (is_template || !(says("has no") || says("has no member"))) continue;
    return fmt::format("{}: {} (and any template, named with its arguments)", source.path,
                       unknown_name("kernel", kernel, each_of(plain.kernels(), &Kernel::unique_name)));
  }
  // The first error says it all if it lies in the kernel's name. The others are about gpumem's own code.
  const size_t in_name = complaints.starts_with("kernel(") ? complaints.find("error: ") : std::string::npos;
  return fmt::format(
      "{} compiles, but not with the kernel {}:\n{}", source.path, join(source.kernels, " and "),
      in_name == std::string::npos
          ? complaints
          : complaints.substr(in_name, complaints.find('\n') - in_name) +
                "\nName a template with its arguments, and put a parameter in braces: tiled<{tile}, float>");
}

}  // namespace

Compiler::Compiler(const std::set<Source>& expected) {
  if (const size_t builds = batches_of(expected).size(); builds > kMostBuilds) {
    throw InputError(fmt::format("the run would compile {} times, past the limit of {}; sweep fewer defines",
                                 builds, kMostBuilds));
  }
  if (std::ranges::all_of(expected, is_ptx)) return;
  std::string name = fs::temp_directory_path() / "gpumem-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  folder_ = fs::canonical(name);
}

Compiler::~Compiler() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

// If another thread or another card's process is running the same job, this waits for its output.
NvccOutput Compiler::output_of(const NvccJob& job) const {
  const std::string key = job.key();
  const fs::path workplace = folder_ / CompileCache::name_for(key);
  const FileLock lock(workplace.string() + ".lock");
  const CompileCache of_run(folder_ / "cache", UINT64_MAX);
  for (const CompileCache* cache : {&cache_, &of_run}) {
    if (std::optional<NvccOutput> output = cache->find(key)) return std::move(*output);
  }
  const CompileCache::Time started = std::chrono::system_clock::now();
  NvccOutput output = job.run(workplace);
  if (output.is_repeatable() && cache_.store(key, output, job.search_folders(), started)) {
    cache_.trim();
  } else {
    of_run.store(key, output, job.search_folders(), started);
  }
  return output;
}

// Gives nvcc's own words as the error.
Compiled Compiler::build(const Source& source, int sm) const {
  if (is_ptx(source)) {
    const std::string ptx = read_file(source.path, kLargestModule);
    return read_unit(source, std::make_shared<Module>(source.path, ptx, ptx), {});
  }
  const NvccJob job(source, sm);
  const NvccOutput output = output_of(job);
  if (output.succeeded()) return read_unit(source, job.module_of(output), output);
  const std::string complaints = complaints_in(output.log);
  return {.error = complaints.empty() ? "nvcc failed, and did not say why" : complaints,
          .included_files = output.included_files};
}

// A template that is named without arguments stands for its only instance in `plain`. If C++ cannot spell
// that, as where an argument is a lambda, its symbol serves, but then the types of its parameters stay
// unknown.
Compiled Compiler::build_instances(const Source& source, const Module& plain, int sm) const {
  Compiled compiled;
  for (const bool by_symbol : {false, true}) {
    Source spelled = source;
    for (std::string& kernel : spelled.kernels) {
      const std::vector<const Kernel*> instances = plain.instances_of(kernel);
      if (instances.size() != 1) continue;
      const std::string& symbol = instances[0]->symbol;
      kernel = by_symbol ? symbol : replaced(kernel_name(symbol), "(anonymous namespace)::", "");
    }
    compiled = build(spelled, sm);
    if (!compiled.error.empty()) continue;
    for (size_t i = 0; i < source.kernels.size(); ++i)
      compiled.kernels[source.kernels[i]] = compiled.kernels.at(spelled.kernels[i]);
    return compiled;
  }
  compiled.error = failure_of(source, compiled.error, plain);
  compiled.blames_kernel = true;
  return compiled;
}

CompiledSources Compiler::compile(const std::set<Source>& sources, int sm) const {
  struct Attempt {
    std::shared_ptr<Compiled> compiled;
    ModulePtr plain;  // where the source compiles without its kernels, but not with them all
  };
  const std::vector<Batch> batches = batches_of(sources);
  std::vector<Attempt> attempts(batches.size());
  for_each_in_parallel(batches.size(), [&](size_t i) {
    const Source& whole = batches[i].whole;
    Compiled& compiled = *(attempts[i].compiled = std::make_shared<Compiled>(build(whole, sm)));
    if (compiled.error.empty()) return;
    const Compiled plain = build(with_kernels(whole, {}), sm);
    if (plain.error.empty()) {
      compiled = build_instances(whole, *plain.module, sm);
      if (!compiled.error.empty()) attempts[i].plain = plain.module;
    } else {
      compiled.error = fmt::format("{} does not compile:\n{}", whole.path, plain.error);
    }
  });

  // The members of a batch that failed are built one by one, so that one's error costs the others nothing.
  CompiledSources results;
  std::vector<std::pair<const Source*, ModulePtr>> retries;
  for (size_t i = 0; i < batches.size(); ++i) {
    for (const Source& member : batches[i].members) {
      results[member] = attempts[i].compiled;
      if (attempts[i].plain) retries.emplace_back(&member, attempts[i].plain);
    }
  }
  for_each_in_parallel(retries.size(), [&](size_t i) {
    const auto& [source, plain] = retries[i];
    results.at(*source) = std::make_shared<Compiled>(build_instances(*source, *plain, sm));
  });
  return results;
}

}  // namespace gpumem
