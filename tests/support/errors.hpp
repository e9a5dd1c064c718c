#pragma once

#include <gmock/gmock.h>

#include "util/error.hpp"

// Expects `statement` to throw an InputError whose message holds `text`.
#define EXPECT_REJECTED(statement, text)  \
  EXPECT_THAT([&] { (void)(statement); }, \
              ::testing::ThrowsMessage<::gpumem::InputError>(::testing::HasSubstr(text)))
