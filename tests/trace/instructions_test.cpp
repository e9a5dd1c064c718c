// Forms of instructions that the host has no twin for, with results worked out from the PTX manual.

#include "trace/fixture.hpp"

namespace gpumem::trace {
namespace {

struct TraceInstructions : TraceTest {
  // Each piece of code leaves its result in d.
  void expect(std::initializer_list<std::pair<std::string, uint32_t>> cases) {
    for (const auto& [code, expected] : cases) {
      module_ = ptx_module(".reg .b32 d, r; .reg .b16 h, i; .reg .b64 w; .reg .pred p, q;\n" + code +
                           "; st.global.u32 [%buffer], d;");
      const BufferId out = zeros<uint32_t>(2);
      run("k", {1}, {1}, {out});
      EXPECT_EQ(read<uint32_t>(out)[0], expected) << code;
    }
  }
};

TEST_F(TraceInstructions, Integers) {
  expect({{"div.u32 d, 7, 0", ~0U},
          {"div.s32 d, 0x80000000, -1", 0x80000000},
          {"add.sat.s32 d, 0x7ffffffe, 5", 0x7FFFFFFF},
          {"mul.hi.s32 d, -2, 3", ~0U},
          {"mul.hi.s16 h, -32768, 4; cvt.s32.s16 d, h", -2},
          {"mul24.lo.s32 d, 0x12ffffff, 5", -5},
          {"mad.lo.cc.u32 r, 0xffffffff, 1, 1; madc.hi.u32 d, 0x80000000, 4, 10", 13},
          {"sub.cc.u32 r, 0, 1; subc.u32 d, 5, 1", 3},
          {"sad.s32 d, -3, 4, 10", 17},
          {"abs.s16 h, 0xfffe; cvt.u32.u16 d, h", 2},
          {"dp4a.s32.u32 d, 0xff010203, 0xff000001, 1000", 748}});
}

TEST_F(TraceInstructions, Bits) {
  expect({{"shl.b32 d, 1, 32", 0},
          {"shr.s32 d, -8, 99", ~0U},
          {"shf.l.wrap.b32 d, 0x80000000, 1, 33", 3},
          {"shf.r.clamp.b32 d, 5, 7, 33", 7},
          {"bfe.s32 d, 0x0a0, 4, 4", -6},
          {"bfe.u32 d, 0xf0000000, 30, 8", 3},
          {"bfi.b32 d, 0xff, 0x1001, 4, 4", 0x10F1},
          {"bmsk.clamp.b32 d, 28, 40", 0xF0000000},
          {"bfind.s32 d, -16", 3},
          {"bfind.shiftamt.u32 d, 1", 31},
          {"clz.b64 d, 1", 63},
          {"brev.b32 d, 3", 0xC0000000},
          {"fns.b32 d, 0xaaaaaaaa, 3, 2", 5},
          {"prmt.b32 d, 0x83020100, 0x07060504, 0xb741", 0xFF070401},
          {"lop3.b32 d, 0xf0, 0xcc, 0xaa, 0x96", 0x96},
          {"mov.b32 {h, i}, 0x11112222; mov.b32 d, {i, h}", 0x22221111}});
}

TEST_F(TraceInstructions, Floats) {
  expect({{"add.rp.f32 d, 1.0, 1e-10", 0x3F800001},
          {"fma.rm.f32 r, 1.0, 1.0, -1e-10; add.f32 d, r, 1e-10", 0x3F7FFFFF},
          {"mul.ftz.f32 d, 0f80000001, 1.0", 0x80000000},
          {"add.sat.f32 d, 0f7FC00000, 1.0", 0},
          {"min.f32 d, 0f7FC00000, 2.0", 0x40000000},
          {"min.f32 d, 0.0, -0.0", 0x80000000},
          {"max.f32 d, 1.0, 2.0, 4.0", 0x40800000},
          {"max.NaN.f32 r, 1.0, 0f7FC00000; testp.notanumber.f32 p, r; selp.b32 d, 1, 2, p", 1},
          {"fma.rn.relu.f16x2 d, 0x4000bc00, 0x40004000, 0", 0x44000000}});
}

TEST_F(TraceInstructions, Conversions) {
  expect({{"cvt.rni.s32.f32 d, 2.5", 2},
          {"cvt.rzi.s32.f32 d, -1e20", 0x80000000},
          {"cvt.rzi.u32.f64 d, -5.0", 0},
          {"cvt.rzi.s32.f32 d, 0f7FC00000", 0},
          {"cvt.sat.u8.s32 d, 300", 255},
          {"cvt.sat.s8.s32 d, -300", -128},
          {"cvt.rz.f32.u32 d, 0xffffffff", 0x4F7FFFFF},
          {"cvt.rz.f16x2.f32 d, 1e9, 0f3F803FFF", 0x7BFF3C01},
          {"cvt.rn.satfinite.bf16x2.f32 d, 0f7F800000, 1.0", 0x7F7F3F80},
          {"cvt.rn.f16.f64 h, 0d3FF0020000000001; cvt.u32.u16 d, h", 0x3C01},  // a tie, once it is an f32
          {"cvt.rna.tf32.f32 d, 0f3F801000", 0x3F802000}});
}

TEST_F(TraceInstructions, Predicates) {
  expect(
      {{"setp.lt.u32 p|q, -1, 1; selp.b32 r, 1, 0, p; selp.b32 d, 2, r, q", 2},
       {"mov.pred q, 1; setp.neu.and.f32 p, 0f7FC00000, 1.0, !q; selp.b32 d, 1, 2, p", 2},
       {"set.gt.f32.s32 d, 1, -1", 0x3F800000},
       {"mov.pred p, 1; mov.pred q, 0; @p setp.eq.s32 p|q, 1, 2; selp.b32 d, 1, 2, q", 1},
       {"mov.b32 r, 1; targets: .branchtargets a, b; brx.idx r, targets; a: trap; b: mov.b32 d, 7", 7},
       {"mov.b32 d, 0; { .reg .b32 d; mov.b32 d, 5; bra x; x: } { bra x; trap; x: add.u32 d, d, 1; }", 1}});
}

TEST_F(TraceInstructions, Memory) {
  expect({{"st.global.u8 [%buffer+4], 0x80; ld.global.s8 w, [%buffer+4]; mov.b64 {r, d}, w", ~0U},
          {"red.global.dec.u32 [%buffer], 9; atom.global.inc.u32 d, [%buffer], 9", 9},
          {"red.global.min.s32 [%buffer], -4; ld.u32 d, [%buffer]", -4},
          {"red.add.noftz.f16x2 [%buffer], 0x3c004000; ld.u32 d, [%buffer]", 0x3C004000},
          {".shared .b32 s; cvta.shared.u64 w, s; isspacep.shared p, w; selp.b32 d, 1, 2, p", 1},
          {"elect.sync _|p, -1; redux.sync.add.s32 r, 5, -1; selp.b32 d, r, 0, p", 5}});
}

}  // namespace
}  // namespace gpumem::trace
