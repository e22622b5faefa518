// Element types. Device code reads this file too, so it includes nothing.
#pragma once

namespace papilio {

enum class Type : int {
  boolean = 1,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
  complex64,
  complex128,
  /// The upper half of a float32: its range, with 8 significant bits.
  bfloat16,
};

}  // namespace papilio
