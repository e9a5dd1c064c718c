#pragma once

// The fields of a result file. Each fields() names those of one type once, for the writer and for the reader.

#include "results/result.hpp"

namespace gpumem {

void fields(auto& io, Device& device) {
  io("index", device.index);
  io("name", device.name);
  io("uuid", device.uuid);
  io("pci_address", device.pci_address);
  io("sm", device.sm);
  io("multiprocessors", device.multiprocessors);
  io("threads_per_multiprocessor", device.threads_per_multiprocessor);
  io("memory_bytes", device.memory_bytes);
  io("l2_bytes", device.l2_bytes);
  io("shared_bytes_per_block", device.shared_bytes_per_block);
  io("max_sm_clock_mhz", device.max_sm_clock_mhz);
  io("memory_clock_mhz", device.memory_clock_mhz);
  io("memory_bus_bits", device.memory_bus_bits);
  io("integrated", device.integrated);
  io("driver", device.driver);
  io("driver_cuda", device.driver_cuda);
  io("toolkit", device.toolkit);
}

void fields(auto& io, SourcePlace& place) {
  io("file", place.file);
  io("line", place.line);
  io("text", place.text);
}

void fields(auto& io, LineTraffic& line) {
  fields(io, static_cast<SourcePlace&>(line));
  io("space", line.space);
  io("op", line.op);
  io("requests", line.requests);
  io("actual", line.actual);
  io("ideal", line.ideal);
  io("worst_excess", line.worst_excess);
  io("step", line.step);
  io("chain", line.chain);
}

void fields(auto& io, StepRow& step) {
  io("name", step.name);
  io("timed", step.timed);
  io.figures_of(step);
}

void fields(auto& io, OutputSummary::Sketch& sketch) {
  io("exponent", sketch.exponent);
  io("sums", sketch.sums);
}

void fields(auto& io, OutputSummary& output) {
  io("buffer", output.buffer);
  io("dtype", output.dtype);
  io("count", output.count);
  io("tolerance", output.tolerance);
  io("scale", output.scale);
  io("elements", output.elements);
  io("hash", output.hash);
  io("sketch", output.sketch);
  io("written_share", output.written_share);
}

void fields(auto& io, Row& row) {
  io("suite", row.suite);
  io("variant", row.variant);
  io("params", row.params);
  io("status", row.status);
  io("note", row.note);
  io.figures_of(row);
  io("baseline", row.baseline);
  io("flags", row.flags);
  io("estimated", row.estimated);
  io("gate_passed", row.gate_passed);
  io("device", row.device);
  io("gpu", row.gpu);
  io("pci_address", row.pci_address);
  io("outputs", row.outputs);
  io("steps", row.steps);
  io("samples_us", row.samples_us);
  io("lines", row.lines);
}

void fields(auto& io, Summary& summary) {
  io("suite", summary.suite);
  io("gpu", summary.gpu);
  io("question", summary.question);
  io("finding", summary.finding);
}

void fields(auto& io, Conditions& conditions) {
  io("host", conditions.host);
  io("cache", conditions.cache);
  io("method", conditions.method);
  io("seed", conditions.seed);
  io("complete", conditions.complete);
}

void fields(auto& io, Results& results) {
  io("version", results.version);
  io("started", results.started);
  io("host", results.host);
  io("method", results.method);
  io("cache", results.cache);
  io("seed", results.seed);
  io("complete", results.complete);
  io("devices", results.devices);
  io("suites", results.summaries);
}

}  // namespace gpumem
