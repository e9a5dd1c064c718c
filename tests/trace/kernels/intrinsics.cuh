#pragma once

constexpr int kIntrinsicThreads = 512;

// The low half of the sum of digests that an H100 gives, and the expression. See intrinsics.cu.
#define FOR_EACH_INTRINSIC(X)                                                     \
  X(0x20984445, __mulhi(i.a, i.b))                                                \
  X(0x957BC5C5, __umul64hi(w.a, w.b))                                             \
  X(0xA1B0CA5A, __mul64hi(l.a, l.b))                                              \
  X(0x7447706F, __mul24(i.a, i.b))                                                \
  X(0x4C5038FF, __umul24(u.a, u.b))                                               \
  X(0x869E6FA1, __hadd(i.a, i.b))                                                 \
  X(0xE00CBB0C, __rhadd(i.a, i.b))                                                \
  X(0x9830BF88, __sad(i.a, i.b, u.c))                                             \
  X(0xD7438368, l.a / (l.b >> 20 | 2))                                            \
  X(0x908F3480, w.a % (w.b >> 9 | 1))                                             \
  X(0x3EC3E4E6, i.a % (i.b >> 9 | 2))                                             \
  X(0x3D734A5A, (unsigned long long)(((__uint128_t)w.a << 64 | w.b) / (w.c | 1))) \
  X(0x7964A0F1, __brevll(w.a))                                                    \
  X(0x5B7C6E3D, __clzll(l.a))                                                     \
  X(0x1CA123C7, __ffsll(l.a))                                                     \
  X(0x7654A5F1, __fns(u.a, u.b % 32, i.c % 5))                                    \
  X(0xF4A3B8E7, __byte_perm(u.a, u.b, u.c))                                       \
  X(0x0352561A, __funnelshift_lc(u.a, u.b, u.c % 64))                             \
  X(0x59ED9B79, __funnelshift_r(u.a, u.b, u.c))                                   \
  X(0x1D17B3C8, __dp4a(i.a, i.b, i.c))                                            \
  X(0xFA569709, __dp2a_lo(i.a, i.b, i.c))                                         \
  X(0xA65FD919, __dp2a_hi(u.a, u.b, u.c))                                         \
  X(0xCEBA9A4A, __vadd4(u.a, u.b))                                                \
  X(0xF3167351, __vaddss4(u.a, u.b))                                              \
  X(0xC221B8C6, __vsubus4(u.a, u.b))                                              \
  X(0xBECF720E, __vsubss4(u.a, u.b))                                              \
  X(0xBF71DB8B, __vsub2(u.a, u.b))                                                \
  X(0x0BD752DB, __vaddss2(u.a, u.b))                                              \
  X(0xAE44ADDA, __vabsdiffu4(u.a, u.b))                                           \
  X(0xEE05A213, __vabsdiffs2(u.a, u.b))                                           \
  X(0x5E6CF37D, __vsadu4(u.a, u.b))                                               \
  X(0x11A6D4AA, __vavgu4(u.a, u.b))                                               \
  X(0x8B797F87, __vmaxu4(u.a, u.b))                                               \
  X(0x0B540EE4, __vmins2(u.a, u.b))                                               \
  X(0x426E2782, __vcmpeq4(u.a, u.b))                                              \
  X(0x34F41431, __vcmpgts4(u.a, u.b))                                             \
  X(0x527D4D5C, __vcmpltu2(u.a, u.b))                                             \
  X(0x0293D6FE, __vimax3_s32(i.a, i.b, i.c))                                      \
  X(0x732740A6, __vimax_s32_relu(i.a, i.b))                                       \
  X(0xE4AC7CAD, __viaddmin_s16x2_relu(u.a, u.b, u.c))                             \
  X(0xA069F2AA, __vimin3_u16x2(u.a, u.b, u.c))                                    \
  X(0x15633321, __fmaf_rz(f.a, f.b, f.c))                                         \
  X(0x3B6E30A7, __fadd_rd(f.a, f.b))                                              \
  X(0x6E558807, __fmul_ru(f.a, f.b))                                              \
  X(0xFE9E5734, __fdiv_rz(f.a, f.b))                                              \
  X(0x87449039, __fsqrt_rd(f.a))                                                  \
  X(0x36E48ACE, __frcp_ru(f.a))                                                   \
  X(0xCDF9220D, __saturatef(f.a))                                                 \
  X(0xE1E71A0D, fminf(f.a, f.b))                                                  \
  X(0x49223C41, copysignf(f.a, f.b))                                              \
  X(0x3FD4DC5B, fmodf(f.a, f.b))                                                  \
  X(0x2425B015, roundf(f.a))                                                      \
  X(0x2A2F95C7, ldexpf(f.a, i.b % 200))                                           \
  X(0x17D2E2A3, nextafterf(f.a, f.b))                                             \
  X(0x014F2C34, ilogbf(f.a))                                                      \
  X(0x6B9B0FD1, __fma_rd(d.a, d.b, d.c))                                          \
  X(0xE78CF5BD, __ddiv_ru(d.a, d.b))                                              \
  X(0xD3D611EC, sqrt(d.a))                                                        \
  X(0x46756375, fmax(d.a, d.b))                                                   \
  X(0xB5CA0330, rint(d.a))                                                        \
  X(0x172F007C, fmod(d.a, d.b))                                                   \
  X(0x40E675C5, __float2int_rn(f.a))                                              \
  X(0x54ABCDDC, __float2uint_ru(f.a))                                             \
  X(0x964E922A, __float2ll_rz(f.a))                                               \
  X(0xD48F2B6E, __double2int_rd(d.a))                                             \
  X(0x2BF1E95D, __double2uint_rz(d.a))                                            \
  X(0xCC0161A1, __double2ull_rn(d.a))                                             \
  X(0x68ED6577, __double2float_rz(d.a))                                           \
  X(0x6374251C, __int2float_rd(i.a))                                              \
  X(0x9068E6A2, __ull2float_ru(w.a))                                              \
  X(0x1884942D, __ll2double_rz(l.a))                                              \
  X(0xD25FED7A, __float2half_rz(f.a))                                             \
  X(0xAC1EE204, __double2half(fmin(d.a, 1e300)))                                  \
  X(0x7664375B, __floats2half2_rn(f.a, f.b))                                      \
  X(0xBF42793D, __half2int_rn(h.a.x))                                             \
  X(0x6440D75F, __half2short_rz(h.a.x))                                           \
  X(0x9BCB176D, __int2half_rd(i.a))                                               \
  X(0xF1770EEA, __float2bfloat16_ru(f.a))                                         \
  X(0xBF7785D4, __double2bfloat16(fmin(d.a, 1e300)))                              \
  X(0xD5BB451C, __int2bfloat16_rn(i.a))                                           \
  X(0xBEABD77A, __bfloat162int_rz(g.a.x))                                         \
  X(0x78C9F12D, __hfma2(h.a, h.b, h.c))                                           \
  X(0x90A0073A, __hadd2(h.a, h.b))                                                \
  X(0x73C86444, __hfma2_relu(h.a, h.b, h.c))                                      \
  X(0x8F778A59, __hadd2_sat(h.a, h.b))                                            \
  X(0xBAD0C898, __hmax2(h.a, h.b))                                                \
  X(0x168CCA97, __hmin2_nan(h.a, h.b))                                            \
  X(0x67EF253D, __hgt2(h.a, h.b))                                                 \
  X(0x43CBBCDC, __hleu2_mask(h.a, h.b))                                           \
  X(0xE0B079EF, __hblt2(h.a, h.b))                                                \
  X(0xA268F385, h2floor(h.a))                                                     \
  X(0xDF4F63D4, __hfma2(g.a, g.b, g.c))                                           \
  X(0x28C53DCA, __hsub2(g.a, g.b))                                                \
  X(0x328005C5, __hmax2(g.a, g.b))                                                \
  X(0xD488C16D, __hne2(g.a, g.b))                                                 \
  X(0x6228F634, __nv_cvt_float_to_fp8(f.a, __NV_SATFINITE, __NV_E4M3))            \
  X(0x20A57A6A, __nv_cvt_float2_to_fp8x2({f.a, f.b}, __NV_SATFINITE, __NV_E5M2))  \
  X(0x80E70F48, __nv_cvt_halfraw2_to_fp8x2(h.a, __NV_SATFINITE, __NV_E4M3))       \
  X(0x7C8EEBA6, __nv_cvt_fp8x2_to_halfraw2(u.a, __NV_E4M3))                       \
  X(0x2F35A300, __nv_cvt_fp8x2_to_halfraw2(u.a, __NV_E5M2))                       \
  X(0x2541D229, __shfl_up_sync(~0U, d.a, 3, 8))                                   \
  X(0xF3DBF7A6, __shfl_sync(~0U, u.a, i.b, 16))                                   \
  X(0x0B022F10, __shfl_xor_sync(~0U, u.a, 9, 8))                                  \
  X(0x3C82EAB1, __match_any_sync(~0U, w.a % 5))                                   \
  X(0x3FC27D98, __reduce_min_sync(~0U, i.a))                                      \
  X(0xB7E20C6E, __syncthreads_count(i.a > 0))                                     \
  X(0x59F7DA42, left_by(u.a, [&](auto* at) { atomicInc(at, u.b); }))              \
  X(0x774808C3, left_by(u.a, [&](auto* at) { atomicDec(at, u.b); }))              \
  X(0xA1D3610F, left_by(l.a, [&](auto* at) { atomicMin(at, l.b); }))              \
  X(0x899D61CB, left_by(f.a, [&](auto* at) { atomicAdd(at, f.b); }))              \
  X(0xF84D546F, left_by(d.a, [&](auto* at) { atomicAdd(at, d.b); }))              \
  X(0x7A2E12C5, left_by(g.a.x, [&](auto* at) { atomicAdd(at, g.b.x); }))
