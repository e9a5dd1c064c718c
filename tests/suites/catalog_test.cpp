// Runs the catalog's real kernels on the CPU, and reads their PTX.

#include "suites/catalog.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "ptx/syntax.hpp"
#include "support/catalog.hpp"
#include "support/program.hpp"
#include "support/results.hpp"
#include "util/text.hpp"

namespace gpumem::testing {
namespace {

// What a variant's kernel holds and lacks, at every point that `set` leaves. An instruction is its opcode,
// any of its modifiers, and optionally the bytes that it moves for a lane: "ld.global.nc/16".
struct Claim {
  std::string suite;
  std::vector<std::string> variants, set, holds, lacks;
};

// clang-format off
const std::vector<Claim> kClaims{
    {"copy", {"uncoalesced", "chunked", "coalesced"}, {},
     {"ld.global/4", "st.global/4"}, {"ld.global/8", "ld.global/16", "st.global/8", "st.global/16", "st.shared"}},
    {"copy", {"staged"}, {}, {"ld.global/4", "st.shared/4", "bar", "ld.shared/4", "st.global/4"}, {"cp"}},
    {"copy", {"staged_async"}, {},
     {"cp.async.shared.global", "cp.async.wait_group", "ld.shared/4"}, {"ld.global/4", "st.shared"}},
    {"copy", {"tuned"}, {}, {"ld.global/16", "st.global/16"}, {"st.shared"}},

    {"transpose", {"naive", "scattered_reads"}, {"dtype=f32"}, {"ld.global/4", "st.global/4"}, {"st.shared"}},
    {"transpose", {"tiled", "padded", "swizzled"}, {"dtype=f32"}, {"st.shared/4", "bar", "ld.shared/4"}, {}},
    {"transpose", {"tiled", "padded", "swizzled"}, {"dtype=u8"}, {"st.shared/1", "ld.shared/1"}, {}},
    {"transpose", {"swizzled"}, {}, {"xor"}, {}},
    {"transpose", {"tuned"}, {"dtype=u8,f16,f32,f64"}, {"st.global"}, {"st.local"}},
    {"transpose", {"tuned"}, {"dtype=u8,f16,f32,f64", "shape=4096x4096"}, {"ld.global/16", "st.global/16"}, {}},

    {"coalescing", {"width_1"}, {"op=load"}, {"ld.global/1"}, {"ld.global/4"}},
    {"coalescing", {"width_2"}, {"op=load"}, {"ld.global/2"}, {"ld.global/4"}},
    {"coalescing", {"width_8"}, {"op=load"}, {"ld.global/8"}, {"ld.global/4"}},
    {"coalescing", {"width_16"}, {"op=load"}, {"ld.global/16"}, {"ld.global/4", "ld.global/8"}},
    {"coalescing", {"width_1"}, {"op=store"}, {"st.global/1"}, {"ld.global"}},
    {"coalescing", {"width_2"}, {"op=store"}, {"st.global/2"}, {"st.global/1"}},
    {"coalescing", {"width_8"}, {"op=store"}, {"st.global/8"}, {"st.global/4"}},
    {"coalescing", {"width_16"}, {"op=store"}, {"st.global/16"}, {"st.global/4", "st.global/8"}},
    {"coalescing", {"width_4", "strided", "misaligned", "aligned", "permuted", "in_order", "aos", "soa", "random"},
     {"op=load"}, {"ld.global/4"}, {"ld.global/1", "ld.global/16"}},
    {"coalescing", {"width_4", "strided", "misaligned", "aligned", "permuted", "in_order", "aos", "soa", "random"},
     {"op=store"}, {"st.global/4"}, {"ld.global", "st.global/16"}},

    {"banks", {"strided", "broadcast", "conflicted", "padded", "swizzled"}, {"op=load", "width=4"},
     {"ld.volatile.shared/4"}, {"ld.shared/8", "ld.shared/16"}},
    {"banks", {"strided", "broadcast"}, {"op=load", "width=8"}, {"ld.volatile.shared/8"}, {"ld.shared/4"}},
    {"banks", {"strided", "broadcast"}, {"op=load", "width=16"}, {"ld.volatile.shared/16"}, {"ld.shared/4"}},
    {"banks", {"strided", "one_address"}, {"op=store", "width=4"}, {"st.volatile.shared/4"}, {"st.shared/8"}},
    {"banks", {"strided", "one_address"}, {"op=store", "width=8"}, {"st.volatile.shared/8"}, {"st.shared/16"}},
    {"banks", {"strided", "one_address"}, {"op=store", "width=16"}, {"st.volatile.shared/16"}, {"st.shared/8"}},
    {"banks", {"strided", "conflicted"}, {"op=ldmatrix.x4"}, {"ldmatrix.x4"}, {"ld.shared"}},

    {"pipeline", {"synchronous", "ping_pong", "compute_only"}, {}, {"ld.global/16", "st.shared/16", "bar", "fma"}, {"cp"}},
    {"pipeline", {"cp_async_2", "cp_async_3", "cp_async_4", "cp_async_6", "load_only"}, {"test=tiles"},
     {"cp.async.cg", "cp.async.wait_group", "ld.shared/16"}, {"ld.global", "st.shared"}},
    {"pipeline", {"bulk"}, {}, {"cp.async.bulk", "mbarrier.try_wait"}, {"ld.global", "cp.async.cg"}},
    {"pipeline", {"loads_and_stores", "load_only", "store_only"}, {"test=ports"},
     {"ld.volatile.shared/4", "st.volatile.shared/4"}, {}},

    {"gemm", {"single_buffer", "ping_pong"}, {}, {"ld.global/4", "st.shared/4", "ld.shared/16", "fma"}, {"cp", "ld.global.nc", "mma", "st.local"}},
    {"gemm", {"cp_async", "tuned"}, {}, {"cp.async.ca", "ld.shared/16", "fma"}, {"ld.global", "st.shared", "mma", "st.local"}},

    {"adjacent", {"plain"}, {}, {"ld.global/4"}, {"ld.nc", "ld.global/16", "bar", "st.shared"}},
    {"adjacent", {"plain", "barrier"}, {"dtype=f64"}, {"ld.global/8"}, {"ld.nc"}},
    {"adjacent", {"barrier"}, {}, {"ld.global/4", "bar"}, {"ld.nc", "st.shared"}},
    {"adjacent", {"ldg"}, {}, {"ld.global.nc/4"}, {"st.shared"}},
    {"adjacent", {"texture", "texture_4", "texture_16"}, {"dtype=f32,f64"}, {"tex.1d"}, {"ld.global"}},
    {"adjacent", {"shared"}, {}, {"st.shared/4", "bar.sync", "ld.shared/4"}, {"bar.warp"}},
    {"adjacent", {"warp_shared"}, {}, {"st.shared/4", "bar.warp.sync", "ld.shared/4"}, {}},
    {"adjacent", {"shuffle"}, {"dtype=f32,f64"}, {"shfl.sync"}, {"st.shared", "bar"}},
    {"adjacent", {"vector"}, {"dtype=f32,f64"}, {"ld.global/16", "st.global/16"}, {"st.shared", "st.local"}},
    {"adjacent", {"one_load", "two_loads", "sixteen_loads", "plain_4"}, {},
     {"ld.global/4"}, {"ld.nc", "ld.cg", "ld.global/8", "ld.global/16"}},
    {"adjacent", {"sixteen_from_l2"}, {}, {"ld.global.cg/4"}, {"ld.global/8", "ld.global/16"}},
    {"adjacent", {"plain_16"}, {}, {"ld.global/16"}, {"ld.nc", "ld.global/4"}},
    {"adjacent", {"ldg_4"}, {}, {"ld.global.nc/4"}, {"ld.global/16"}},
    {"adjacent", {"ldg_16"}, {}, {"ld.global.nc/16"}, {"ld.global/4"}},

    {"scratch", {"local"}, {"arrays=2,5,8", "levels=1,16,32,72,144"}, {"st.local", "ld.local"}, {"st.shared"}},
    {"scratch", {"global_by_level", "global_by_column"}, {"arrays=2,5,8"}, {"st.global"}, {"st.local", "st.shared"}},
    {"scratch", {"shared_by_thread", "shared_by_level", "shared_windows"}, {"arrays=2,5,8"},
     {"st.shared", "ld.shared"}, {"st.local"}},
    {"scratch", {"registers"}, {"arrays=2,5,8", "levels=16,32,72"}, {"fma"}, {"st.local", "st.shared"}},
    {"scratch", {"input_global"}, {}, {"ld.global/4"}, {"ld.nc", "st.shared"}},
    {"scratch", {"input_ldg"}, {}, {"ld.global.nc/4"}, {"st.shared"}},
    {"scratch", {"input_shared"}, {}, {"st.shared/4", "ld.shared/4"}, {"ld.nc"}},

    {"hierarchy", {"chase"}, {}, {"ld.global/4"}, {"ld.nc", "ld.shared"}},
    {"hierarchy", {"shared_chase"}, {}, {"ld.shared/4"}, {}},
    {"hierarchy", {"read"}, {}, {"ld.global/16"}, {"ld.nc", "ld.global/4", "ld.shared"}},
    {"hierarchy", {"read"}, {"size=256KiB"}, {"ld.global/16"}, {"ld.cg"}},
    {"hierarchy", {"read"}, {"size=1MiB"}, {"ld.global.cg/16"}, {}},
    {"hierarchy", {"write"}, {}, {"st.global/16"}, {"ld.global", "st.global/4"}},
    {"hierarchy", {"shared_read"}, {}, {"ld.shared/16"}, {"ld.shared/4"}},
    {"hierarchy", {"shared_write"}, {}, {"st.shared/16"}, {"st.shared/4"}},
};
// clang-format on

bool matches(const ptx::Statement& statement, const std::string& instruction) {
  const std::vector<std::string> name_and_width = split(instruction, '/');
  const std::vector<std::string> words = split(name_and_width[0], '.');
  const uint32_t elements = statement.has("v8") ? 8 : statement.has("v4") ? 4 : statement.has("v2") ? 2 : 1;
  const uint32_t width = elements * statement.find(ptx::type_named).value_or(ptx::Type{}).bytes();
  return statement.opcode == words[0] &&
         std::all_of(words.begin() + 1, words.end(), [&](const auto& word) { return statement.has(word); }) &&
         (name_and_width.size() == 1 || name_and_width[1] == std::to_string(width));
}

void expect_true_of(const Claim& claim, const Launch& launch) {
  static std::map<ModulePtr, ptx::Module> parsed;
  if (!parsed.contains(launch.module)) parsed[launch.module] = ptx::parse_module(launch.module->ptx());
  const ptx::Module& module = parsed.at(launch.module);
  const ptx::Body body = parse_body(module, module.functions.at(launch.module->kernel(launch.kernel).symbol));
  const auto holds = [&](const std::string& instruction) {
    return std::ranges::any_of(body.statements,
                               [&](const auto& found) { return matches(found, instruction); });
  };
  for (const std::string& wanted : claim.holds)
    EXPECT_TRUE(holds(wanted)) << launch.kernel << " lacks " << wanted;
  for (const std::string& banned : claim.lacks)
    EXPECT_FALSE(holds(banned)) << launch.kernel << " holds " << banned;
}

TEST(TracedCatalog, KernelsHoldTheInstructionsThatTheyClaim) {
  for (const Claim& claim : kClaims) {
    std::set<std::string> met;
    for (const Experiment& experiment : traced_plan(claim.suite, claim.set)) {
      for (const Variant& variant : experiment.variants) {
        if (!std::ranges::contains(claim.variants, variant.name)) continue;
        expect_true_of(claim, *variant.work.launches().at(0));
        met.insert(variant.name);
      }
    }
    EXPECT_THAT(met, ::testing::UnorderedElementsAreArray(claim.variants)) << claim.suite;
  }
}

TEST(TracedCatalog, EveryVariantMakesAClaim) {
  std::set<std::string> silent;
  for (const SuitePtr& suite : catalog()) {
    for (const Experiment& experiment : traced_plan(suite->name)) {
      for (const Variant& variant : experiment.variants) {
        const auto is_its = [&](const Claim& claim) {
          return claim.suite == suite->name && std::ranges::contains(claim.variants, variant.name);
        };
        if (!variant.work.launches().empty() && std::ranges::none_of(kClaims, is_its))
          silent.insert(suite->name + " " + variant.name);
      }
    }
  }
  EXPECT_THAT(silent, ::testing::IsEmpty()) << "add these to kClaims";
}

void expect_traceable_rows_ok(const std::vector<std::string>& arguments) {
  Report report = results_of(arguments);
  std::erase_if(report.rows, [](const Row& row) { return row.note == "a library call has no PTX to trace"; });
  expect_all_ok(report);
}

TEST(TracedCatalog, EveryVariantIsRightAtItsDefaults) { expect_traceable_rows_ok({"trace"}); }

TEST(TracedCatalog, EveryVariantIsRightAtRaggedSizes) {
  expect_traceable_rows_ok({"trace", "--config", source_path("tests/data/ragged.json")});
}

// Each side is spread evenly over the powers of two, so that narrow shapes come up as often as square ones.
TEST(TracedCatalog, TheTunedTransposeIsRightAtRandomShapes) {
  constexpr int kMostElementsLog2 = 16;
  std::vector<std::string> shapes;
  for (uint64_t i = 0; i < 60; ++i) {
    const uint64_t rows_log2 = hash(1, i) % kMostElementsLog2;
    const uint64_t multiple = i % 3 == 0 ? 16 : 1;
    const auto side = [&](uint64_t log2, uint64_t stream) {
      return round_up(1 + hash(stream, i) % (2 << log2), multiple);
    };
    shapes.push_back(fmt::format("{}x{}", side(rows_log2, 2), side(kMostElementsLog2 - 1 - rows_log2, 3)));
  }
  shapes.insert(shapes.end(), {"301x150", "150x301", "288x272", "259x263", "224x371", "391x201", "257x497"});
  expect_right_on(card_of_one_sm(), "transpose", {"tuned"},
                  {"dtype=u8,f16,f32,f64", "shape=" + join(shapes, ",")});
}

}  // namespace
}  // namespace gpumem::testing
