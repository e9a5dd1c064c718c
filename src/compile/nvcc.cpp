#include "compile/nvcc.hpp"

#include <fmt/format.h>

#include <array>
#include <iomanip>
#include <set>
#include <sstream>

#include "compile/architecture.hpp"
#include "compile/process.hpp"
#include "compile/unit.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"

namespace gpumem {
namespace {

namespace fs = std::filesystem;

// What nvcc, its profile and the host's preprocessor read from the environment.
constexpr std::array kSettings{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",      "CUDAFE_FLAGS",
                               "PTXAS_FLAGS",        "INCLUDES",          "SYSTEM_INCLUDES", "CPATH",
                               "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"};

// A program's size and time stand in for its version, which only starting it would tell.
std::string stamp_of(const fs::path& program) {
  std::error_code absent;
  const fs::path file = fs::canonical(program, absent);
  return fmt::format("{} {} {}\n", file.string(), fs::file_size(file, absent),
                     fs::last_write_time(file, absent).time_since_epoch().count());
}

// `nvcc` may be a wrapper, which is likely to start the one on PATH.
std::string stamp_of_toolchain(const std::string& nvcc) {
  std::string stamps = stamp_of(find_program("gcc")) + stamp_of(find_program("g++"));
  for (const std::string& name : {nvcc, std::string("nvcc")}) {
    std::error_code absent;
    const fs::path program = fs::canonical(find_program(name), absent);
    const fs::path folder = program.parent_path();
    stamps += stamp_of(program) + stamp_of(folder / "ptxas") + stamp_of(folder / "../nvvm/bin/cicc");
  }
  return stamps;
}

// With an option and its value apart.
std::vector<std::string> words_of_settings() {
  std::vector<std::string> words;
  for (const char* name : kSettings) {
    std::istringstream setting(replaced(replaced(environment_variable(name), "=", " "), ",", " "));
    for (std::string word; setting >> std::quoted(word);) words.push_back(word);
  }
  return words;
}

// Of a host compiler, or of a file of options, that the settings name.
std::string stamp_of_named_files() {
  std::string stamps;
  for (const std::string& word : words_of_settings()) {
    for (const fs::path& path : {find_program(word), fs::path(word) / "g++"}) {
      if (std::error_code absent; fs::is_regular_file(path, absent)) stamps += stamp_of(path);
    }
  }
  return stamps;
}

// The preprocessor marks the start of each with a line: # 1 "/a/b.h" 1. Asking nvcc for -MD would cost a
// second pass.
std::vector<std::string> files_included_in(std::string_view preprocessed) {
  constexpr std::string_view kMark = "\n# 1 \"/";
  std::set<std::string> paths;
  for (size_t at = 0; (at = preprocessed.find(kMark, at)) != std::string_view::npos;) {
    at += kMark.size() - 2;
    std::string path;
    int flag = 0;  // a #line directive gives none
    std::istringstream(std::string(preprocessed.substr(at, preprocessed.find('\n', at) - at))) >>
        std::quoted(path) >> flag;
    if (flag == 1) paths.insert(path);
  }
  return {paths.begin(), paths.end()};
}

// PTX is ASCII, and has each other byte of a path as three octal digits.
std::string as_in_ptx(const std::string& path) {
  std::string escaped;
  for (const unsigned char byte : path)
    escaped +=
        byte >= 0x80 || byte == '"' || byte == '\\' ? fmt::format("\\{:03o}", byte) : std::string(1, byte);
  return escaped;
}

// In the device code that nvcc's front end writes: static __constant__ __var_used__ float bias[4] = {(0.0F)};
std::vector<std::string> variables_initialised_in(std::string_view device_code) {
  std::vector<std::string> names;
  for (const std::string& line : split(device_code, '\n')) {
    const size_t equals = line.find(" = ");
    if (equals == std::string::npos || line.find("__var_used__") > equals) continue;
    const std::string declarator = line.substr(0, std::min(equals, line.find('[')));
    names.push_back(declarator.substr(declarator.find_last_of(" *") + 1));
  }
  return names;
}

}  // namespace

bool NvccOutput::is_repeatable() const {
  const auto says = [&](std::string_view words) { return log.contains(words); };
  const bool is_diagnosed = says("detected in the compilation of") || (says("ptxas") && says("error   :"));
  return succeeded() || (is_diagnosed && !says("atastrophic") && !included_files.empty());
}

NvccJob::NvccJob(Source source, int sm) : source_(std::move(source)) {
  const Architecture architecture = take_architecture(source_.flags, sm);
  has_machine_code_ = architecture.has_machine_code_for(sm);
  words_ = {environment_variable("CUDACXX", "nvcc"), architecture.flag()};
  words_.append_range(source_.flags);
  words_.insert(words_.end(), {"-cubin", "-lineinfo", "-Xptxas=-v", "--keep", "-o", "unit.cubin", "unit.cu"});
}

std::string NvccJob::key() const {
  std::string key = join(words_, " ") + "\n" + join(source_.include_dirs, "\n") + "\n" +
                    stamp_of_toolchain(words_[0]) + stamp_of_named_files();
  for (const char* name : kSettings) key += fmt::format("{}={}\n", name, environment_variable(name));
  return key + unit_text(source_);
}

std::vector<std::string> NvccJob::search_folders() const {
  std::vector<std::string> folders =
      split(fmt::format("{}:{}:/usr/local/include:/usr/include", environment_variable("CPATH"),
                        environment_variable("CPLUS_INCLUDE_PATH")),
            ':');
  for (const std::string& word : words_of_settings()) {
    const std::string folder = word.starts_with("-I") ? word.substr(2) : word;
    if (std::error_code absent; folder.starts_with('/') && fs::is_directory(folder, absent))
      folders.push_back(folder);
  }
  std::erase(folders, "");
  folders.push_back(fs::path(source_.path).parent_path());
  folders.append_range(source_.include_dirs);
  return folders;
}

NvccOutput NvccJob::run(const fs::path& folder) const {
  fs::remove_all(folder);
  fs::create_directories(folder);
  write_output(folder / "unit.cu", unit_text(source_));

  // The names of the user's folders never meet the shell that nvcc starts its programs with.
  std::vector<std::string> words = words_;
  const auto link_to = [&](size_t i) { return folder / fmt::format("include{}.d", i); };
  for (size_t i = 0; i < source_.include_dirs.size(); ++i) {
    fs::create_directory_symlink(source_.include_dirs[i], link_to(i));
    words.insert(words.begin() + static_cast<ptrdiff_t>(1 + i), "-I" + link_to(i).string());
  }
  const auto with_users_folders = [&](std::string text, bool is_ptx = false) {
    const auto spelled = [&](const std::string& path) { return is_ptx ? as_in_ptx(path) : path; };
    for (size_t i = 0; i < source_.include_dirs.size(); ++i)
      text = replaced(text, spelled(link_to(i)), spelled(source_.include_dirs[i]));
    return text;
  };
  const auto contents_of = [&](const char* name) {
    return fs::exists(folder / name) ? read_file(folder / name, kLargestModule) : "";
  };

  NvccOutput output;
  try {
    if (run_program(words, folder, "log") == 0) output.cubin = contents_of("unit.cubin");
  } catch (const std::system_error& error) {
    throw InputError(fmt::format(
        "{}. A .cu source needs the CUDA Toolkit: put nvcc on PATH, or its path in CUDACXX", error.what()));
  }
  output.ptx = with_users_folders(contents_of("unit.ptx"), true);
  output.log = replaced(with_users_folders(contents_of("log")), "\"unit.cu\"", source_.path);
  output.initialised_variables = variables_initialised_in(contents_of("unit.cudafe1.gpu"));
  for (const std::string& path : files_included_in(contents_of("unit.cpp1.ii"))) {
    const std::string file = with_users_folders(path);
    if (!file.starts_with(folder.string())) output.included_files.push_back(file);
  }
  fs::remove_all(folder);
  return output;
}

ModulePtr NvccJob::module_of(const NvccOutput& output) const {
  return std::make_shared<Module>(source_.path, has_machine_code_ ? output.cubin : output.ptx, output.ptx);
}

}  // namespace gpumem
