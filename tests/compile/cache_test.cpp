#include <fmt/format.h>

#include "support/own.hpp"

namespace gpumem::testing {
namespace {

namespace fs = std::filesystem;

// The kernel's stride comes from a header, so its counts show which header was compiled.
class Cache : public Own {
 protected:
  Cache() {
    scratch_.write("scale.cu", std::string("#include \"stride.h\"") + kScale);
    scratch_.write("en-têtes/stride.h", "#define STRIDE 1\n");
    install_compiler("");
  }

  void install_compiler(const std::string& comment) const {
    const std::string script =
        fmt::format("#!/bin/sh\n#{}\necho >>'{}'\nexec nvcc \"$@\"\n", comment, scratch_.write("starts", ""));
    fs::permissions(scratch_.write("nvcc", script), fs::perms::owner_all);
  }

  Report traced(std::vector<std::string> environment = {}, const std::string& more = "") const {
    environment.insert(environment.begin(),
                       {"XDG_CACHE_HOME=" + scratch_.path("cache"), "CUDACXX=" + scratch_.path("nvcc")});
    return results_of({"trace", "--config", config(R"({"include_dirs": "en-têtes")" + more + "}")},
                      environment);
  }

  double stride(const std::vector<std::string>& environment = {}) const {
    return traced(environment).rows.at(0).figures["global_load_sectors"].value() / 4;
  }

  // Since this was last asked.
  size_t starts() const {
    const size_t count = scratch_.read("starts").size();
    scratch_.write("starts", "");
    return count;
  }

  std::vector<fs::path> entries() const {
    return {fs::directory_iterator(scratch_.path("cache/gpumem")), {}};
  }
};

TEST_F(Cache, OnlyAChangeStartsTheCompiler) {
  EXPECT_EQ(stride(), 1);
  EXPECT_EQ(starts(), 1U);
  scratch_.write("en-têtes/stride.h", "#define STRIDE 1\n");
  scratch_.write("results.json", "{}");
  EXPECT_EQ(stride(), 1);
  EXPECT_EQ(starts(), 0U);

  const fs::file_time_type time = fs::last_write_time(scratch_.path("en-têtes/stride.h"));
  fs::last_write_time(scratch_.write("en-têtes/stride.h", "#define STRIDE 2\n"), time);
  EXPECT_EQ(stride(), 2);

  scratch_.write("stride.h", "#define STRIDE 4\n");  // the source's own folder is searched first
  EXPECT_EQ(stride(), 4);
  EXPECT_EQ(starts(), 2U);
}

TEST_F(Cache, AHeaderThatAMacroOrASettingNamesIsFollowedToo) {
  scratch_.write("scale.cu", std::string(R"(#define NAME "stride.h"
#define HAS(name) __has_include(name)
#include NAME
#if HAS("wide.h")
#undef STRIDE
#define STRIDE 8
#endif)") + kScale);
  scratch_.write("early/other.h", "");
  const std::string setting = fmt::format(R"(INCLUDES=-I "{}")", scratch_.path("early"));
  EXPECT_EQ(stride({setting}), 1);
  scratch_.write("stride.h", "#define STRIDE 2\n");
  EXPECT_EQ(stride({setting}), 2);
  scratch_.write("early/wide.h", "");
  EXPECT_EQ(stride({setting}), 8);
}

TEST_F(Cache, ACopyOfAHeaderThatWasSkippedCountsOnceItDiffers) {
  scratch_.write("scale.cu", std::string("#include \"a.h\"\n#include \"b.h\"") + kScale);
  fs::last_write_time(scratch_.write("b.h", "#pragma once\n"),
                      fs::last_write_time(scratch_.write("a.h", "#pragma once\n")));
  EXPECT_EQ(stride(), 1);
  scratch_.write("b.h", "#pragma once\n#define STRIDE 2\n");
  EXPECT_EQ(stride(), 2);
}

TEST_F(Cache, AHeaderThatIsReplacedWhileCompilingIsNotTakenForTheOldOne) {
  scratch_.write("next/stride.h", "#define STRIDE 2\n");
  scratch_.write(
      "nvcc",
      fmt::format(
          "#!/bin/sh\nnvcc \"$@\"\ncd '{}'\nif [ -d next ]; then mv en-têtes old; mv next en-têtes; fi\n",
          scratch_.path("")));
  EXPECT_EQ(stride(), 1);
  EXPECT_EQ(stride(), 2);
}

TEST_F(Cache, AnotherCompilerOrItsSettingsGiveAnotherEntry) {
  scratch_.write("en-têtes/stride.h", "\n");
  EXPECT_EQ(stride(), 1);
  EXPECT_EQ(stride({"NVCC_APPEND_FLAGS=-DSTRIDE=2"}), 2);
  install_compiler("a later version");
  stride();
  EXPECT_EQ(starts(), 1U);
}

TEST_F(Cache, APointThatDoesNotCompileIsKeptToo) {
  scratch_.write("en-têtes/stride.h", "static_assert(STRIDE < 2);\n");
  for (const bool is_first : {true, false}) {
    EXPECT_EQ(traced({}, R"(, "params": {"s": [1, 2]}, "defines": {"STRIDE": "s"})").count(Status::failed),
              1);
    EXPECT_EQ(starts() > 0, is_first);
  }
}

TEST_F(Cache, ADamagedEntryOrAnUnwritableFolderOnlyCostsACompilation) {
  stride();
  const fs::path entry = entries().at(0);
  std::string bytes = scratch_.read(entry);
  bytes[bytes.size() / 2] ^= 1;
  scratch_.write(entry, bytes);
  EXPECT_EQ(stride(), 1);
  EXPECT_EQ(stride({"XDG_CACHE_HOME=" + scratch_.path("scale.cu")}), 1);
  EXPECT_EQ(starts(), 3U);
}

TEST_F(Cache, TheEntryThatWasUsedLongestAgoMakesRoom) {
  stride();
  const std::string size = fmt::format("GPUMEM_CACHE_SIZE={}", fs::file_size(entries().at(0)) * 5 / 2);
  traced({size}, R"(, "defines": {"A": 1})");
  stride({size});
  traced({size}, R"(, "defines": {"A": 2})");
  EXPECT_EQ(entries().size(), 2U);
  stride({size});
  EXPECT_EQ(starts(), 3U);
  stride({"GPUMEM_CACHE_SIZE=0"});
  EXPECT_EQ(starts(), 1U);
}

TEST_F(Cache, RunsMayShareIt) {
  config(R"({"include_dirs": "en-têtes"})");
  const Outcome outcome = shell(scratch_, R"(export XDG_CACHE_HOME=$PWD/cache
      for i in 1 2 3; do gpumem trace --config config.json --csv $i.csv >/dev/null & done; wait; cmp 1.csv 2.csv && cmp 1.csv 3.csv)");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(entries().size(), 1U);
}

}  // namespace
}  // namespace gpumem::testing
