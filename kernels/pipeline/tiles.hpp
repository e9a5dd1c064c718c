#pragma once

namespace pipeline {

constexpr int kThreads = 256;
constexpr int kTileVectors = 2 * kThreads;
constexpr int kTileBytes = 16 * kTileVectors;
constexpr int kFmasAtOnce = 8;  // the step of the arithmetic's loop

constexpr int kBulkStages = 6;
constexpr int kBulkThreads = kThreads + 32;  // one more warp, which only asks for tiles

// Of the test of shared memory's ports: half of a block's threads load and half store.
constexpr int kPortThreads = 1024;
constexpr int kPortUnroll = 32;

}  // namespace pipeline
