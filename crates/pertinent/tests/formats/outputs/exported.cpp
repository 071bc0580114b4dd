// Written by `pertinent export` from a specification. Change that, and export again.
// Hypothesis, uniformity: a call that is right for the tested values of a case is right for all its values.
// Hypothesis, regularity: a class that is right on the tested sequences, of up to 2 calls, is right on all.

#include "subjects.hpp"

#include <gtest/gtest.h>

#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-result"
#endif

namespace {

// sequence of 2 calls with count
TEST(EchoTest, SequenceOf2CallsWithCount) {
    auto echo = subjects::Echo();
    ASSERT_EQ(echo.count, 0U);
}

}  // namespace
