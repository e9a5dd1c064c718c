#include "config/schema.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "engine/plan.hpp"
#include "support/program.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::testing {
namespace {

using nlohmann::json;

json without_comments(const std::string& path) {
  return json::parse(read_file(path, kMiB), nullptr, true, true);
}

class ConfigSchema : public ::testing::Test {
 protected:
  ConfigSchema() {
    scratch.write("row_sums.cu", "");
    scratch.write("schema.json", config_schema());
    example["benchmarks"].push_back({{"suite", "copy"}});
  }

  // Empty if gpumem takes the config.
  std::string refusal(const json& config) const try {
    const Config read = read_config(scratch.write("config.json", config.dump()));
    const Planner planner(read, nominal_device());
    return "";
  } catch (const InputError& error) {
    return error.what();
  }

  json example_with(const std::string& pointer, const json& value) const {
    json config = example;
    config[json::json_pointer(pointer)] = value;
    return config;
  }

  Scratch scratch;
  json example = without_comments(source_path("configs/own_kernel/row_sums.json"));
};

TEST_F(ConfigSchema, HasTheKeysThatTheReaderOffers) {
  const json schema = json::parse(config_schema());
  for (const auto& [place, definition] :
       std::map<std::string, std::string>{{"", ""},
                                          {"/benchmarks/0", "/definitions/own"},
                                          {"/benchmarks/0/variants/0", "/definitions/variant"},
                                          {"/benchmarks/0/buffers/sums", "/definitions/buffer"},
                                          {"/benchmarks/1", "/definitions/suite"}}) {
    const std::string message = refusal(example_with(place + "/unheard_of", 1));
    std::vector<std::string> offered = split(message.substr(message.rfind(':') + 1), ',');
    if (definition.ends_with("suite"))
      std::erase(offered, "source");  // offered as the other kind of benchmark
    std::vector<std::string> described;
    for (const auto& key : schema.at(json::json_pointer(definition + "/properties")).items())
      described.push_back(key.key());
    EXPECT_THAT(described, ::testing::UnorderedElementsAreArray(offered)) << place;
  }
}

// By python3-jsonschema, where that is installed.
class Validation : public ConfigSchema {
 protected:
  void SetUp() override {
    if (shell(scratch, "/usr/bin/python3 -c 'import jsonschema'").status != 0) GTEST_SKIP() << "no validator";
  }

  Outcome validate(const json& config) const {
    scratch.write("instance.json", config.dump());
    return shell(scratch, "/usr/bin/python3 -m jsonschema --instance instance.json schema.json");
  }
};

TEST_F(Validation, EveryConfigOfTheProjectPasses) {
  for (const char* folder : {"configs", "tests/data"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(source_path(folder))) {
      if (entry.path().extension() != ".json") continue;
      const json config = without_comments(entry.path());
      if (!config.contains("benchmarks")) continue;
      const Outcome outcome = validate(config);
      EXPECT_EQ(outcome.status, 0) << entry.path() << outcome.err;
    }
  }
}

TEST_F(Validation, TheSchemaAndTheReaderAgree) {
  const auto expect = [&](bool is_right, const std::string& pointer, const json& value) {
    EXPECT_EQ(refusal(example_with(pointer, value)).empty(), is_right) << pointer;
    EXPECT_EQ(validate(example_with(pointer, value)).status == 0, is_right) << pointer;
  };
  expect(true, "/$schema", "schema.json");
  expect(true, "/benchmarks/1/variants", "tuned");
  expect(false, "/cache", "hot");
  expect(false, "/benchmarks", json::array());
  expect(false, "/benchmarks/0/grid", {1, 1, 1, 1});
  expect(false, "/benchmarks/0/buffers/sums/role", "output");
  expect(false, "/benchmarks/1/suite", "cpy");
  expect(false, "/benchmarks/1/variants", {"tuned", "naive"});
  expect(false, "/benchmarks/1/params/shape", "8x8");
}

}  // namespace
}  // namespace gpumem::testing
