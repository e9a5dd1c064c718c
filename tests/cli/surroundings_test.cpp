// What machines do to programs: full disks, closed pipes, odd paths and little memory.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "support/program.hpp"
#include "util/units.hpp"

namespace gpumem::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

const std::string kTrace = "gpumem trace --suite copy --variant tuned --set size=4KiB ";

// Makes descriptor 3 a pipe that nobody reads.
const std::string kClosedPipe = "exec 3> >(:); wait $!; ";

class Surroundings : public ::testing::Test {
 protected:
  void expect(const std::string& script, int status, const std::string& complaint = "") {
    const Outcome outcome = shell(folder, script);
    EXPECT_EQ(outcome.status, status) << script << "\n" << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr(complaint)) << script;
  }

  Scratch folder;
};

TEST_F(Surroundings, AFullDiskIsNamedAndTheOtherOutputsAreWritten) {
  expect(kTrace + "--json /dev/full --csv r.csv", 2, "cannot write '/dev/full': No space left");
  EXPECT_THAT(folder.read("r.csv"), HasSubstr("copy,tuned"));
  for (const std::string& command :
       {kTrace, std::string("gpumem --help"), std::string("gpumem explain lane")})
    expect(command + " > /dev/full", 2, "cannot write 'standard output'");
}

TEST_F(Surroundings, AWriteThatIsCutShortLeavesOnlyTheEarlierFile) {
  folder.write("r.html", "earlier");
  expect("ulimit -f 1; " + kTrace + "--html r.html > /dev/null", 2, "File too large");
  EXPECT_EQ(shell(folder, "ls -A; cat r.html").out, "r.html\nearlier");
}

TEST_F(Surroundings, AClosedPipeChangesNoVerdict) {
  expect(kClosedPipe + kTrace + "--csv r.csv >&3", 0);
  EXPECT_THAT(folder.read("r.csv"), HasSubstr("copy,tuned"));
  expect(kClosedPipe + "gpumem explain 'lane*32' --max-excess 0 >&3 2>&3", 1);
  expect(kClosedPipe + "gpumem 2>&3", 2);
}

TEST_F(Surroundings, ALogBehindDevStdoutIsAddedTo) {
  folder.write("log", "earlier\n");
  expect(kTrace + "--csv /dev/stdout >> log", 0);
  EXPECT_THAT(folder.read("log"), StartsWith("earlier\nsuite,variant"));
}

TEST_F(Surroundings, PathsMayHoldSpacesAndAccentsInAnyEncoding) {
  for (const std::string name : {"mes résultats", "caf\xE9"}) {
    folder.write(name + "/k.ptx", ".version 7.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }\n");
    folder.write(name + "/c.json", R"({"benchmarks": {"source": "k.ptx", "grid": 1, "block": 1, "args": [],
                                                      "buffers": {}, "variants": {"kernel": "k"}}})");
    expect("d='" + name + R"('; gpumem trace --config "$d/c.json" --json "$d/r.json" &&
                                gpumem report "$d/r.json" --csv "$d/r.csv" &&
                                gpumem compare "$d/r.json" "$d/r.csv")",
           0);
  }
}

class OwnFiles : public Surroundings {
 protected:
  OwnFiles() {
    folder.write("k.cu",
                 "#include \"value.inc\"\n__global__ void k(int* out, int* in) { *out = *in + kValue; }");
    folder.write("value.inc", "constexpr int kValue = 0;");
    folder.write("in.bin", "abcd");
    folder.write("out.bin", "abcd");
    folder.write("c.json", R"({"benchmarks": {"source": "k.cu", "grid": 1, "block": 1, "args": ["out", "in"],
        "buffers": {"in": {"dtype": "i32", "count": 1, "role": "in", "init": {"file": "in.bin"}},
                    "out": {"dtype": "i32", "count": 1, "role": "out", "expected": "out.bin"}},
        "variants": {"kernel": "k"}}})");
  }
};

TEST_F(OwnFiles, NoOutputOverwritesOne) {
  expect("ln -s in.bin link", 0);
  for (const std::string file : {"in.bin", "out.bin", "link", "k.cu", "value.inc"}) {
    const std::string before = folder.read(file);
    expect("gpumem trace --config c.json --csv ./" + file, 2, file);
    EXPECT_EQ(folder.read(file), before);
  }
}

TEST_F(OwnFiles, ASignalDuringCompilationLeavesNoCompilerAndNoFile) {
  folder.write("nvcc", R"(#!/bin/bash
      [[ $1 == --version ]] && exit
      touch "$TMPDIR/intermediate"; sleep 1000 & echo $! > "$REPORT"; wait)");
  expect(R"(chmod +x nvcc; mkdir tmp
            REPORT=$PWD/pid CUDACXX=$PWD/nvcc TMPDIR=$PWD/tmp gpumem trace --config c.json &
            until [[ -s pid ]]; do kill -0 $! || exit 1; sleep 0.05; done
            kill -TERM $!; wait $!
            ! kill -0 $(<pid) && [[ -z $(ls -A tmp | tee /dev/stderr) ]])",
         0);
}

class LittleMemory : public Surroundings {
 protected:
  void expect_within_200_mb(const std::string& command, int status, const std::string& complaint) {
    expect("ulimit -v 200000; " + command, status, complaint);
  }
};

TEST_F(LittleMemory, AHugeFileIsRefusedUnread) {
  expect("truncate --size=3G huge", 0);
  expect_within_200_mb("gpumem trace --config huge", 2, "larger than the limit of 1 MiB");
  expect_within_200_mb("gpumem trace --config /dev/zero", 2, "larger than the limit of 1 MiB");
  expect_within_200_mb("gpumem report huge", 2, "larger than the limit of 2 GiB");
  expect_within_200_mb("gpumem compare huge huge", 2, "larger than the limit of 2 GiB");
}

TEST_F(LittleMemory, DeepNestingIsRefused) {
  folder.write("deep", R"({"a": )" + std::string(400'000, '[') + std::string(400'000, ']') + R"(, "b": 1})");
  for (const char* command : {"gpumem trace --config deep", "gpumem report deep", "gpumem compare deep deep"})
    expect_within_200_mb(command, 2, "nest");
}

TEST_F(LittleMemory, AHugeSweepIsRefusedUnbuilt) {
  expect_within_200_mb("n=$(seq -s, 1000); gpumem trace --suite banks --set stride=$n --set rounds=$n", 2,
                       "limit of 10000 points");
}

TEST_F(LittleMemory, ASampleOfHugeBuffersTakesOnlyWhatItTouches) {
  expect("gpumem trace --suite transpose --variant naive --set shape=65536x81920 --csv r.csv", 0);
  EXPECT_THAT(folder.read("r.csv"), HasSubstr(",671088640,5368709120,"));  // 40 GiB, and a sector a store
  rusage children{};
  getrusage(RUSAGE_CHILDREN, &children);
  EXPECT_LT(children.ru_maxrss * kKiB, 2 * kGiB);
}

TEST_F(LittleMemory, WhatDoesNotFitSaysSo) {
  expect_within_200_mb(kTrace + "--set size=1TiB,1GiB --csv r.csv", 0, "");
  EXPECT_THAT(folder.read("r.csv"), HasSubstr("and 512 GiB is free"));
  EXPECT_THAT(folder.read("r.csv"), HasSubstr("cannot allocate"));
  expect_within_200_mb("gpumem report /dev/zero", 1, "out of host memory");
}

}  // namespace
}  // namespace gpumem::testing
